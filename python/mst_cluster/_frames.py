"""Data frames of points, whose columns have the roles that they would have in a file."""

import csv
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _inputs, _native

CHOICES = ("columns", "name_column", "ignore_columns")
SAMPLED_CELLS = 20_000
LEAST_SAMPLED_ROWS = 30


def is_frame(data: object) -> bool:
    """pandas' or Polars'."""
    return hasattr(data, "columns") and hasattr(data, "dtypes")


def coordinates(frame: Any, reading: dict[str, Any], metric: str | None) -> NDArray[Any]:
    """`reading` may have keywords that choose the columns."""
    cells, width = getattr(frame, "iloc", frame), len(frame.columns)
    head = cells[: max(SAMPLED_CELLS // max(width, 1), LEAST_SAMPLED_ROWS)]
    rows = head.itertuples(index=False) if hasattr(head, "iloc") else head.iter_rows()
    sample = io.StringIO()
    csv.writer(sample).writerows([frame.columns, *([as_cell(it) for it in row] for row in rows)])
    choices = {key: reading[key] for key in CHOICES if key in reading}
    chosen = _native.coordinates_of_frame(
        sample.getvalue(), choices | ({"metric": metric} if metric else {})
    )
    if len(chosen) == width and len(set(frame.dtypes)) == 1 and chosen == sorted(chosen):
        return np.asarray(frame)
    # One by one, since NumPy would round large integers that stand beside floats.
    return np.column_stack([_inputs.floats(cells[:, column]) for column in chosen])


def in_order_of(points: Any, queries: Any) -> Any:
    """If both are frames, their columns are matched by name."""
    if not (is_frame(points) and is_frame(queries)):
        return queries
    if missing := [name for name in points.columns if name not in queries.columns]:
        raise ValueError(f"the queries lack the points' column {missing[0]!r}")
    return queries[list(points.columns)]


def as_cell(value: Any) -> Any:
    return int(value) if isinstance(value, bool | np.bool_) else value
