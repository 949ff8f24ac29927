"""Where a matrix has its entries."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays
from ._devices import on_host

Pattern: TypeAlias = _arrays.Sparse | tuple[ArrayLike, ArrayLike] | ArrayLike
Shape: TypeAlias = tuple[int, int]


class Places(NamedTuple):
    row: NDArray[Any]
    column: NDArray[Any]
    shape: Shape


def places(pattern: Any, shape: Shape | None) -> Places:
    """Of a sparse matrix's stored entries, of a dense one's nonzeros, or as a pair of index arrays."""
    if isinstance(pattern, tuple):
        found = of_indices(pattern, shape)
    elif _arrays.is_sparse(pattern):
        stored = pattern.tocoo(copy=False)
        check_is_matrix(stored.shape)
        found = Places(on_host(stored.row), on_host(stored.col), stored.shape)
    else:
        # Any library can compare its own numbers, complex ones too.
        dense = pattern if hasattr(pattern, "__dlpack__") else np.asarray(pattern)
        if getattr(dense.dtype, "kind", "f") not in "biufc" or may_hold_indices(pattern):
            raise TypeError(
                "a pattern is a sparse matrix, a dense array of numbers, or a tuple of two index arrays"
            )
        check_is_matrix(dense.shape)
        row, column = np.nonzero(np.asarray(on_host(dense != 0)))
        found = Places(row, column, (dense.shape[0], dense.shape[1]))
    if shape is not None and tuple(shape) != found.shape:
        raise ValueError(f"the pattern has the shape {found.shape}, not {shape}")
    return found


def may_hold_indices(pattern: object) -> bool:
    """A frame or a list of two arrays would pass for a dense matrix."""
    if isinstance(pattern, list):
        return len(pattern) == 2 and not isinstance(pattern[0], list)
    return hasattr(pattern, "columns")


def check_is_matrix(shape: Any) -> None:
    if len(shape) != 2 or not all(0 <= side < 2**32 - 1 for side in shape):
        raise ValueError(f"a matrix has up to 2**32 - 2 rows and columns, not the shape {shape}")


def of_indices(pair: tuple[Any, ...], shape: Shape | None) -> Places:
    arrays = [np.asarray(on_host(it)) for it in pair]
    if len(arrays) != 2 or any(it.shape != (arrays[0].size,) for it in arrays):
        raise ValueError("a pattern's indices are a pair of vectors of one length: (row, column)")
    if any(it.size and (it.dtype.kind not in "iu" or it.min() < 0) for it in arrays):
        raise ValueError("a pattern's indices are integers from 0")
    rows, columns = (int(it.max()) + 1 if it.size else 0 for it in arrays)
    check_is_matrix(shape := shape or (rows, columns))
    if rows > shape[0] or columns > shape[1]:
        raise ValueError(f"the indices need the shape {rows, columns}, which exceeds {shape}")
    row, column = (it if it.size else np.zeros(0, int) for it in arrays)
    return Places(row, column, (shape[0], shape[1]))


def entries(pattern: Any, shape: Shape | None) -> _arrays.Entries:
    row, column, shape = places(pattern, shape)
    return _arrays.Entries(_arrays.vector(row, "rows"), _arrays.vector(column, "columns"), shape)


def check_is_square(shape: Shape) -> None:
    if shape[0] != shape[1]:
        raise ValueError(f"a Hessian is square, and this pattern is {shape}")


def distinct(row: NDArray[Any], column: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each place once, by row and then by column."""
    keys = row.astype(np.uint64) << np.uint64(32) | column.astype(np.uint64)
    if (keys[1:] <= keys[:-1]).any():
        keys.sort()
        keys = keys[np.append(True, keys[1:] != keys[:-1])]
    return (keys >> np.uint64(32)).view(np.int64), (keys & np.uint64(2**32 - 1)).view(np.int64)
