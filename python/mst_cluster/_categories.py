"""Cells of any kind for Hamming's distance, which only compares them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _columns


def of_array(data: Any, missing: list[str]) -> _arrays.Points | _arrays.Categories:
    # As objects, since NumPy would write a list's None and NaN as text.
    array = np.asarray(data, object if isinstance(data, list) else None)
    if array.ndim != 2 or (array.dtype.kind in "biuf" and not missing):
        return _arrays.points(data)
    return of_columns(
        list(np.ma.filled(data, np.nan).T if np.ma.is_masked(data) else array.T), missing
    )


def of_columns(columns: list[Any], missing: list[str]) -> _arrays.Categories:
    texts: dict[str, int] = {}

    def values(column: Any) -> NDArray[np.float64]:
        array = np.asarray(column)
        if array.dtype.kind in "biuf":
            cells = array.astype(np.float64)
            if (np.isnan(cells) | ((cells == cells.round()) & (abs(cells) < 2**53))).all():
                return cells
        codes, names = factorised(column if _columns.is_pandas(column) else as_list(column))
        numbers = [texts.setdefault(as_text(name), len(texts)) for name in names]
        # As the library has texts: halfway between two negative integers.
        return np.asarray(np.take(-0.5 - np.array(numbers, np.float64), codes))

    cells = np.stack([values(column) for column in columns], axis=1)
    return _arrays.Categories(
        _arrays.laid_out(cells, np.float64), len(columns), list(texts), missing
    )


def as_list(column: Any) -> list[Any]:
    """Polars would give NumPy floats for large integers beside a null."""
    cells: list[Any] = column.to_list() if _columns.is_polars(column) else column.tolist()
    return cells


def factorised(column: Any) -> tuple[Any, list[Any]]:
    if not _columns.is_pandas(column):
        return _columns.factorised(column)
    # A missing value's code is -1.
    codes, names = column.factorize()
    return codes, [*names.tolist(), None]


def as_text(cell: Any) -> str:
    if _columns.is_missing(cell):
        return ""
    if isinstance(cell, bytes):
        return cell.decode("latin-1")
    return _columns.as_text(int(cell) if isinstance(cell, bool | np.bool_) else cell)
