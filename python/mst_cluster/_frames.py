"""Data frames, and other things with columns, which the library reads as it does a file's."""

from typing import Any

import numpy as np

from . import _arrays, _columns, _native
from ._columns import Block, Columns, Stream
from ._devices import place_of
from ._naming import Naming

OF_VALUES = ("missing", "min_present", "packed_bits")
OF_COLUMNS = (
    "source_column",
    "target_column",
    "weight_column",
    "columns",
    "name_column",
    "ignore_columns",
)
CHOICES = (*OF_COLUMNS, *OF_VALUES, "decimal_comma")


def is_frame(data: object) -> bool:
    """pandas', Polars', or a table of any library that speaks Arrow."""
    return hasattr(data, "columns") and (
        hasattr(data, "dtypes") or hasattr(data, "__arrow_c_stream__")
    )


def materialised(frame: Any) -> Any:
    """Another library's table, or DuckDB's query, becomes pyarrow's."""
    if hasattr(frame, "iloc") or hasattr(frame, "get_columns"):
        return frame
    import pyarrow

    return pyarrow.table(frame)


def read(frame: Any, job: _native.Job, reading: dict[str, Any]) -> tuple[_native.Table, Naming]:
    frame, is_pandas = materialised(frame), hasattr(frame, "iloc")
    columns, index = columns_of(frame), frame.index if is_pandas else None
    check_choices(columns.headings, reading)
    table = _native.read_frame(columns, False, job, reading)
    named = [column_at(frame, it) for it in table.naming_columns]
    if table.are_points:
        return table, Naming(named[0] if named else index, index)
    originals = _columns.originals(*named) if is_pandas and "are names" in table.read_as else None
    return table, Naming(edge_index=index, originals=originals)


def columns_of(frame: Any) -> Columns:
    if hasattr(frame, "column_names"):
        return Columns(frame.column_names, [Stream(frame.__arrow_c_stream__())], len(frame))
    headings = list(map(str, frame.columns))
    if not headings:
        raise ValueError("the data frame has no columns")
    if not hasattr(frame, "iloc"):
        return Columns(headings, list(map(_columns.of_column, frame.get_columns())), len(frame))
    blocks: list[Block]
    dtypes, index = set(frame.dtypes), frame.index
    if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
        blocks = _columns.of_matrix(frame.to_numpy())
    else:
        blocks = [_columns.of_column(column) for _, column in frame.items()]
    only_counts = (getattr(index, "start", None), getattr(index, "step", None)) == (0, 1)
    levels = range(0 if only_counts and index.name is None else index.nlevels)
    headings += ["index" if index.names[it] is None else str(index.names[it]) for it in levels]
    blocks += [_columns.of_column(index.get_level_values(it)) for it in levels]
    return Columns(headings, blocks, len(frame), len(levels))


def column_at(frame: Any, place: int) -> Any:
    if hasattr(frame, "column_names"):
        return frame.column(place)
    if (level := place - len(frame.columns)) >= 0:
        return frame.index.get_level_values(level)
    return frame.iloc[:, place] if hasattr(frame, "iloc") else frame.to_series(place)


def check_choices(headings: list[str], reading: dict[str, Any]) -> None:
    """In a file a number is a column's position, and in pandas it is a column's label."""
    for key in reading.keys() & OF_COLUMNS:
        for choice in set(map(str, np.atleast_1d(reading[key]))).intersection(headings):
            if choice.isdecimal() and headings[int(choice) :][:1] not in ([], [choice]):
                raise ValueError(
                    f"in `{key}`, {choice} is one column's label and another's position; "
                    "rename the columns, such as with add_prefix"
                )


def read_named_edges(
    columns: tuple[Any, ...], job: _native.Job, reading: dict[str, Any]
) -> tuple[_native.Table, Naming]:
    """The vertices are those that appear, as in a table."""
    if len({len(it) for it in columns}) > 1:
        raise ValueError(f"u, v and the weights differ in length: {[len(it) for it in columns]}")
    blocks = list(map(_columns.of_column, columns))
    frame = Columns(["u", "v", "weight"][: len(columns)], blocks, len(columns[0]))
    table = _native.read_frame(frame, False, job, reading)
    return table, Naming(originals=_columns.originals(*columns[:2]))


def read_array(
    data: Any, job: _native.Job, reading: dict[str, Any]
) -> _arrays.Arrays | _native.Table:
    """Points. Hamming's may be cells of any kind, which are read as a table's are."""
    if (
        job.metric == "hamming"
        and not place_of(data)
        and (
            np.ma.is_masked(data)
            or isinstance(data, list)
            or np.asarray(data).dtype.kind not in "biuf"
        )
    ):
        # As objects, since NumPy would write a list's None and NaN as text.
        cells = np.array(data.tolist() if np.ma.is_masked(data) else data, object)
        if cells.ndim == 2 and cells.size:
            frame = Columns(
                list(map(str, range(cells.shape[1]))), _columns.of_matrix(cells), len(cells)
            )
            return _native.read_frame(frame, True, job, reading | {"columns": frame.headings})
    return _arrays.points(data)


def headings_of(data: Any) -> list[Any] | None:
    """None unless it is a frame."""
    if not is_frame(data):
        return None
    return list(data.column_names if hasattr(data, "column_names") else data.columns)


def in_order_of(headings: list[Any] | None, queries: Any) -> Any:
    """If both the points and the queries are frames, their columns are matched by name."""
    if headings is None or not is_frame(queries):
        return queries
    queries = materialised(queries)
    theirs = set(headings_of(queries) or ())
    if missing := [name for name in headings if name not in theirs]:
        raise ValueError(f"the queries lack the points' column {missing[0]!r}")
    return queries.select(headings) if hasattr(queries, "column_names") else queries[headings]
