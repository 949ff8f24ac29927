"""Data frames, whose columns have the roles that they would have in a file."""

import csv
import io
from dataclasses import replace
from typing import Any

import numpy as np

from . import _arrays, _categories, _columns, _native
from ._naming import Naming

CHOICES = (
    "source_column",
    "target_column",
    "weight_column",
    "columns",
    "name_column",
    "ignore_columns",
)
SAMPLED_CELLS = 20_000
LEAST_SAMPLED_ROWS = 30
# As many as are sampled of a file.
SAMPLED_ROWS = 100


def is_frame(data: object) -> bool:
    """pandas' or Polars'."""
    return hasattr(data, "columns") and hasattr(data, "dtypes")


def read(frame: Any, tasks: list[str], keywords: dict[str, Any]) -> tuple[Any, Naming, str]:
    """Its arrays, its names and how it was read."""
    cells = getattr(frame, "iloc", frame)
    index = frame.index if _columns.is_pandas(frame) else None
    check_choices(frame, keywords)
    roles = _native.roles_in_frame(sample(frame), tasks, keywords)
    if "ends" in roles:
        columns = [None if it is None else cells[:, it] for it in (*roles["ends"], roles["weight"])]
        arrays, naming = _columns.edges(*columns)
        return arrays, replace(naming, edge_index=index), roles["read_as"]
    names = index if roles["name"] is None else cells[:, roles["name"]]
    if keywords.get("metric") == "hamming":
        columns = [cells[:, it] for it in roles["coordinates"]]
        arrays = _categories.of_columns(columns, keywords.get("missing", []))
        return arrays, Naming(names, index), roles["read_as"]
    return points(frame, roles["coordinates"]), Naming(names, index), roles["read_as"]


def distances(frame: Any) -> tuple[_arrays.Points, Naming]:
    """The names are in a first column of text, or the index, or else the headings."""
    index, headings = frame.index if _columns.is_pandas(frame) else None, list(frame.columns)
    names, chosen = headings if index is None else index, list(range(len(headings)))
    if headings and _columns.holds_text(first := getattr(frame, "iloc", frame)[:, 0]):
        names, chosen = first, chosen[1:]
    places = {headings[it]: it for it in chosen}
    # Headings that only count the columns say nothing of their order.
    if headings != chosen and len(places) == len(names) and places.keys() == set(names):
        chosen = [places[name] for name in names]
    return points(frame, chosen), Naming(names, index)


def check_choices(frame: Any, keywords: dict[str, Any]) -> None:
    """In a file a number is a column's position, and in pandas it is a column's label."""
    headings = list(map(str, frame.columns))
    if not headings:
        raise ValueError("the data frame has no columns")
    for key in keywords.keys() & CHOICES:
        for choice in set(map(str, np.atleast_1d(keywords[key]))).intersection(headings):
            if choice.isdecimal() and headings[int(choice) :][:1] not in ([], [choice]):
                raise ValueError(
                    f"in `{key}`, {choice} is one column's label and another's position; "
                    "rename the columns, such as with add_prefix"
                )


def points(frame: Any, chosen: list[int]) -> _arrays.Points:
    is_whole = chosen == list(range(len(frame.columns))) and len(set(frame.dtypes)) <= 1
    is_whole = is_whole and len(chosen) > 1
    if not is_whole or (values := np.asarray(frame)).dtype == object:
        # One by one, since NumPy would round large integers that stand beside floats.
        cells = getattr(frame, "iloc", frame)
        columns = [_columns.complete(cells[:, it], "the coordinates") for it in chosen]
        values = np.column_stack([_arrays.floats(unpacked(column)) for column in columns])
    return _arrays.points(values)


def unpacked(column: Any) -> Any:
    """A column of lists, such as embeddings, as a matrix."""
    if not any(isinstance(it, list | np.ndarray) for it in column.head(1).to_list()):
        return column
    rows = column.to_list()
    if len(set(map(np.shape, rows))) > 1:
        raise ValueError(f"the lists in {column.name!r} differ in length")
    return rows


def sample(frame: Any) -> str:
    """The headings and the first rows, as CSV."""
    rows = min(max(SAMPLED_CELLS // max(len(frame.columns), 1), LEAST_SAMPLED_ROWS), SAMPLED_ROWS)
    head, text = frame.head(rows), io.StringIO()
    if _columns.is_pandas(head):
        cells = head.to_numpy(object, na_value=None).tolist()
    else:
        cells = head.rows()
    if any(isinstance(it, bool | np.bool_ | list | np.ndarray) for row in cells[:1] for it in row):
        cells = [list(map(as_cell, row)) for row in cells]
    csv.writer(text).writerows([frame.columns, *cells])
    return text.getvalue()


def in_order_of(points: Any, queries: Any) -> Any:
    """If both are frames, their columns are matched by name."""
    if not (is_frame(points) and is_frame(queries)):
        return queries
    if missing := [name for name in points.columns if name not in queries.columns]:
        raise ValueError(f"the queries lack the points' column {missing[0]!r}")
    return queries[list(points.columns)]


def as_cell(value: Any) -> Any:
    if isinstance(value, list | np.ndarray):
        return "a list" if any(isinstance(it, str) for it in value[:1]) else 0.5
    return int(value) if isinstance(value, bool | np.bool_) else value
