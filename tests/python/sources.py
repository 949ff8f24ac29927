"""One table through every source that can hold it, and the advice of its errors pasted back."""

import ast
import csv
import re
from dataclasses import dataclass

import mst_cluster
import networkx as nx
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


def table_of(text):
    """From `a,b / 1,x`, where ` / ` ends a row. A column is typed as pandas or a spreadsheet would type it."""
    headings, *rows = csv.reader(text.split(" / "))
    columns = zip(*(row + [""] * (len(headings) - len(row)) for row in rows), strict=True)
    return dict(zip(headings, map(typed, columns), strict=True))


def typed(cells):
    for kind in (int, float, {"True": True, "False": False}.__getitem__):
        try:
            values = [kind(it) if it else None for it in cells]
        except (ValueError, KeyError):
            continue
        if kind is bool or not any(re.match(r"0\d", it) for it in cells):
            return values
    return [it or None for it in cells]


def as_texts(table):
    return {
        name: [None if it is None else str(it) for it in cells] for name, cells in table.items()
    }


def rows_of(table):
    return [list(table), *map(list, zip(*table.values(), strict=True))]


def text_file(name, **dialect):
    def write(table, folder):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file, **dialect).writerows(rows_of(table))
        return folder / name

    return write


def parquet_file(table, folder):
    pq.write_table(pa.table(table), folder / "in.parquet", row_group_size=3)
    return folder / "in.parquet"


def workbook_file(table, folder):
    book = openpyxl.Workbook()
    for row in rows_of(table):
        book.active.append([str(it) if isinstance(it, list) else it for it in row])
    book.save(folder / "in.xlsx")
    return folder / "in.xlsx"


def networkx_graph(table, _):
    """The first two columns are the ends."""
    (_, _, *keys), *rows = rows_of(table)
    graph = nx.MultiDiGraph()
    for u, v, *cells in rows:
        graph.add_edge(u, v, **{k: it for k, it in zip(keys, cells, strict=True) if it is not None})
    return graph


def graphml_file(table, folder):
    nx.write_graphml(networkx_graph(table, folder), folder / "in.graphml")
    return folder / "in.graphml"


def nullable_frame(table, _):
    return pd.DataFrame(
        {
            name: pd.array(cells, object if isinstance(cells[0], list) else None)
            for name, cells in table.items()
        }
    )


TABLES = {
    "csv": text_file("in.csv"),
    "tsv": text_file("in.tsv", delimiter="\t"),
    "parquet": parquet_file,
    "parquet of texts": lambda table, folder: parquet_file(as_texts(table), folder),
    "workbook": workbook_file,
    "workbook of texts": lambda table, folder: workbook_file(as_texts(table), folder),
    "pandas": lambda table, _: pd.DataFrame(table),
    "pandas of objects": lambda table, _: pd.DataFrame(table, dtype=object),
    "pandas of nullables": nullable_frame,
    "pandas of categories": lambda table, _: pd.DataFrame(as_texts(table), dtype="category"),
    "polars": lambda table, _: pl.DataFrame(table),
    "pyarrow": lambda table, _: pa.table(table),
}
GRAPHS = {
    "networkx": networkx_graph,
    "networkx of texts": lambda table, folder: networkx_graph(as_texts(table), folder),
    "graphml": graphml_file,
}

SETTING = r"""(\w+)=("(?:[^"\\]|\\.)*"|\[.*?\](?=[ ,;]|$)|[\w.]+)"""


def advice_of(message):
    """The keywords of each alternative that needs no choice."""
    alternatives = re.split(r", or (?=\w+=|`|give|leave)", message.partition("; give ")[2])
    found = [
        {key: ast.literal_eval(it) for key, it in re.findall(SETTING, text)}
        for text in alternatives
    ]
    return [it for it in found if it]


def cause_of(message):
    return message.partition("; give ")[0]


@dataclass
class Stop:
    message: str
    pasted: list
    """Each advice, with the answer or the further stop that it leads to."""


def total(data, **settings):
    return mst_cluster.minimum_spanning_tree(data, cpu=True, **settings).total_weight


def outcome(call, data, settings, depth=3):
    """The answer, or else the stop. Its advice is pasted, and must never lead to the same cause."""
    try:
        return call(data, **settings)
    except ValueError as error:
        message = str(error)
    assert not re.search("does not apply|leave out `", message), f"{settings}: {message}"
    pasted = [
        (it, outcome(call, data, settings | it, depth - 1)) for it in advice_of(message) if depth
    ]
    for advice, after in pasted:
        assert not isinstance(after, Stop) or cause_of(after.message) != cause_of(message), advice
    return Stop(message, pasted)
