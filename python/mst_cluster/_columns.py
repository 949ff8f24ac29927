"""Columns of pandas, Polars, Arrow, NumPy or plain Python, in the forms that the library reads."""

import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Numbers(NamedTuple):
    """A matrix with any strides. Booleans and times are viewed as the integers that they are."""

    values: NDArray[Any]
    kind: str


class Objects(NamedTuple):
    """A column whose rows from a start to a stop are converted only when they are needed."""

    cells: Callable[[int, int], list[Any] | Numbers]


class Stream(NamedTuple):
    """Columns in Arrow's C stream interface."""

    capsule: Any


Block = Numbers | Objects | Stream


class Columns(NamedTuple):
    headings: list[str]
    blocks: list[Block]
    rows: int
    index_levels: int = 0
    """So many of the last columns are a pandas index."""


def of_matrix(values: NDArray[Any]) -> list[Block]:
    kind, size = values.dtype.kind, values.dtype.itemsize
    if kind in "mM":
        unit = "ns" if np.datetime_data(values.dtype)[0] == "ns" else "us"
        values = values.astype(f"{kind}8[{unit}]", copy=False)
        return [Numbers(values.view(np.int64), values.dtype.name)]
    if kind not in "biuf" or size > 8:
        return [of_objects(column) for column in values.T]
    return [numbers(values)]


def numbers(values: NDArray[Any]) -> Numbers:
    kind, size = values.dtype.kind, values.dtype.itemsize
    values = np.require(values, np.dtype(f"{kind}{max(size, 4) if kind == 'f' else size}"), "A")
    return Numbers(values.view(np.uint8) if kind == "b" else values, values.dtype.name)


def of_objects(column: Sequence[Any] | NDArray[Any]) -> Objects:
    has_lists = len(column) > 0 and isinstance(column[0], list | np.ndarray)
    is_single = has_lists and all(getattr(it, "dtype", None) == np.float32 for it in column)

    def cells(start: int, stop: int) -> list[Any] | Numbers:
        some = column[start:stop]
        listed: list[Any] = some.tolist() if isinstance(some, np.ndarray) else list(some)
        if has_lists and len({np.shape(it) for it in listed}) == 1:
            values = np.array(listed).reshape(-1, 1)
            if values.size and values.dtype.kind in "biuf":
                values = (
                    values.astype(float) if values.dtype.kind == "f" and not is_single else values
                )
                return numbers(values)
        return listed

    return Objects(cells)


def of_column(column: Any) -> Block:
    """A pandas series or index, a Polars series, an array or a list."""
    if isinstance(column, list | tuple):
        return of_objects(column)
    if hasattr(column, "to_physical"):
        # Arrow has neither Polars' objects nor its widest integers.
        is_arrow = hasattr(column, "__arrow_c_stream__") and str(column.dtype) not in NOT_ARROW
        return (
            Stream(column.to_frame().__arrow_c_stream__())
            if is_arrow
            else of_objects(column.to_list())
        )
    if np.ma.is_masked(column):
        return of_objects(column.tolist())
    if hasattr(column, "isna") and not isinstance(column.dtype, np.dtype):
        pyarrow, dtype = sys.modules.get("pyarrow"), column.dtype
        is_arrow = getattr(dtype, "storage", None) == "pyarrow" or hasattr(dtype, "numpy_dtype")
        if pyarrow and (is_arrow or dtype == "category" and dtype.categories.dtype != object):
            return Stream(
                pyarrow.table(
                    {"": pyarrow.array(getattr(column, "array", column))}
                ).__arrow_c_stream__()
            )
        if hasattr(dtype, "subtype") or hasattr(dtype, "numpy_dtype") and not column.isna().any():
            column = column.to_numpy(getattr(dtype, "numpy_dtype", None))
        else:
            return of_objects(column.to_numpy(object, na_value=None))
    return of_matrix(np.asarray(column).reshape(len(column), 1))[0]


NOT_ARROW = ("Object", "Int128", "UInt128")


def plain_cell(cell: Any) -> str | int | float | None:
    """For an object that is none of these already."""
    if isinstance(cell, np.generic) and cell.dtype.kind in "biuf" and cell.itemsize <= 8:
        cell = cell.item()
        return str(cell) if isinstance(cell, int) and cell >= 2**63 else cell
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, bytes):
        return cell.decode("latin-1")
    if type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def holds_text(column: Any) -> bool:
    if hasattr(column, "head"):
        column = column.infer_objects() if hasattr(column, "iloc") else column
        return np.asarray(column.head(1)).dtype.kind in "OU"
    if hasattr(column, "dtype") and np.ndim(column) == 1:
        kind = np.asarray(column[:1]).dtype.kind
        if kind != "O":
            return kind in "UT"
    elif not isinstance(column, list | tuple):
        return False
    return any(issubclass(it, str) for it in set(map(type, column)))


def originals(*columns: Any) -> dict[str, Any] | None:
    """The objects in these columns that the library knows by their text, if any are no strings."""
    kinds = [getattr(it, "dtype", object) for it in columns]
    if all(
        str(it) in ("str", "string", "String") or getattr(it, "kind", "") == "U" for it in kinds
    ):
        return None
    distinct = (it.unique() if hasattr(it, "unique") else set(it) for it in columns)
    objects = [it for cells in distinct for it in cells if type(it) is not str]
    return {str(plain_cell(it)).removesuffix(".0"): it for it in objects} or None
