"""Columns of pandas, Polars, NumPy or plain Python, and edges between the ids or names in them."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays
from ._naming import Naming


def is_pandas(data: object) -> bool:
    return hasattr(data, "iloc")


def is_polars(column: object) -> bool:
    return hasattr(column, "null_count") and hasattr(column, "to_physical")


def complete(column: Any, what: str) -> Any:
    """Refuses a series with a missing value."""
    if is_pandas(column):
        column, missing = column.infer_objects(), column.isna()
    elif is_polars(column):
        missing = column.is_null()
    else:
        return column
    if missing.any():
        raise ValueError(f"{what} lack a value in row {np.asarray(missing).argmax()} (from 0)")
    return column


def holds_text(column: Any) -> bool:
    if is_pandas(column) or is_polars(column):
        column = column.infer_objects() if is_pandas(column) else column
        return np.asarray(column.head(1)).dtype.kind in "OU"
    if hasattr(column, "dtype") and np.ndim(column) == 1:
        kind = np.asarray(column[:1]).dtype.kind
        if kind != "O":
            return kind in "UT"
    elif not isinstance(column, list | tuple):
        return False
    return any(issubclass(it, str) for it in set(map(type, column)))


def factorised(*columns: Any) -> tuple[NDArray[np.uint32], list[Any]]:
    """Each cell's position among the distinct names, column after column, and those names."""
    if all(map(is_pandas, columns)):
        import pandas

        codes, names = pandas.concat(columns, ignore_index=True).factorize()
        names = names.tolist()
    elif all(map(is_polars, columns)):
        import polars

        texts = polars.concat(column.cast(polars.String) for column in columns)
        names = texts.unique()
        codes, names = texts.cast(polars.Enum(names)).to_physical(), names.to_list()
    else:
        cells = chain(*(it.tolist() if isinstance(it, np.ndarray) else it for it in columns))
        positions: dict[Any, int] = {}
        codes, names = [positions.setdefault(it, len(positions)) for it in cells], list(positions)
    return _arrays.laid_out(np.asarray(codes), np.uint32), names


def is_arrow_text(column: Any) -> bool:
    """As pandas 3 holds strings, if pyarrow is installed."""
    return is_pandas(column) and column.dtype == "string" and column.dtype.storage == "pyarrow"


def chunks_of(column: Any) -> list[tuple[NDArray[np.int64], NDArray[np.uint8]]]:
    def buffers(chunk: Any) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        _, offsets, text = chunk.cast("large_string").buffers()
        own = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
        return _arrays.laid_out(own, np.int64), np.frombuffer(text or b"", np.uint8)

    return [buffers(chunk) for chunk in column.array.__arrow_array__().chunks if len(chunk)]


def is_missing(cell: Any) -> bool:
    is_nan = isinstance(cell, float | np.floating) and bool(np.isnan(cell))
    return cell is None or type(cell).__name__ == "NAType" or is_nan


def as_text(name: Any) -> str:
    is_float = isinstance(name, float | np.floating)
    if is_missing(name):
        raise ValueError("the name of an end is missing")
    return str(int(name) if is_float and name.is_integer() else name)


def ids(column: Any) -> NDArray[np.int64]:
    array = _arrays.vector(column, "vertex ids")
    # pandas leaves integers as floats once they have stood beside a missing value.
    if array.dtype.kind == "f" and not ((array == array.round()) & (abs(array) < 2**53)).all():
        raise ValueError("the ends of an edge are whole numbers or names")
    return _arrays.laid_out(array, np.int64)


def edges(source: Any, target: Any, weight: Any) -> tuple[_arrays.Arrays, Naming]:
    """The vertices are those that appear, as in a table."""
    source, target = complete(source, "the sources"), complete(target, "the targets")
    if weight is None:
        weights: NDArray[Any] = np.ones(len(source), np.uint32)
    else:
        weights = _arrays.vector(complete(weight, "the weights"), "weights")
    if is_arrow_text(source) and is_arrow_text(target):
        return _arrays.EdgesByText(chunks_of(source), chunks_of(target), weights), Naming()
    if not (holds_text(source) or holds_text(target)):
        return _arrays.EdgesById(ids(source), ids(target), weights), Naming()
    (ends, names), originals = factorised(source, target), None
    if set(map(type, names)) - {str}:
        texts = list(map(as_text, names))
        names, originals = texts, dict(zip(texts, names, strict=True))
    arrays = _arrays.EdgesByName(names, ends[: len(source)], ends[len(source) :], weights)
    return arrays, Naming(originals=originals)
