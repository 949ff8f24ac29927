"""Data frames, whose columns have the roles that they would have in a file."""

import csv
import io
from typing import Any

import numpy as np

from . import _arrays, _columns, _native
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
    if keywords.get("metric") == "precomputed":
        if index is not None and index.is_unique and set(index) == set(frame.columns):
            frame = frame[index]
        names = frame.columns if index is None else index
        return _arrays.points(frame), Naming(names, index), "data frame: distances"

    roles = _native.roles_in_frame(sample(frame), tasks, keywords)
    if "ends" in roles:
        columns = [None if it is None else cells[:, it] for it in (*roles["ends"], roles["weight"])]
        return _columns.edges(*columns), Naming(edge_index=index), roles["read_as"]

    chosen, width = roles["coordinates"], len(frame.columns)
    is_whole = chosen == list(range(width)) and len(set(frame.dtypes)) == 1
    if not is_whole or (values := np.asarray(frame)).dtype == object:
        # One by one, since NumPy would round large integers that stand beside floats.
        columns = [_columns.complete(cells[:, it], "the coordinates") for it in chosen]
        values = np.column_stack([_arrays.floats(column) for column in columns])
    names = index if roles["name"] is None else cells[:, roles["name"]]
    return _arrays.points(values), Naming(names, index), roles["read_as"]


def sample(frame: Any) -> str:
    """The headings and the first rows, as CSV."""
    rows = min(max(SAMPLED_CELLS // max(len(frame.columns), 1), LEAST_SAMPLED_ROWS), SAMPLED_ROWS)
    head, text = frame.head(rows), io.StringIO()
    if _columns.is_pandas(head):
        cells = head.to_numpy(object, na_value=None).tolist()
    else:
        cells = head.rows()
    if any(isinstance(it, bool | np.bool_) for row in cells[:1] for it in row):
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
    return int(value) if isinstance(value, bool | np.bool_) else value
