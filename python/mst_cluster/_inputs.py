"""Arrays in the types that the library takes, copied only if they are not already so."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._options import Path
from ._results import Forest


@runtime_checkable
class Sparse(Protocol):
    def tocoo(self, copy: bool = ...) -> Any: ...


Graph = Path | Sparse | tuple[ArrayLike, ArrayLike] | tuple[ArrayLike, ArrayLike, ArrayLike]
Points = Path | ArrayLike


def is_graph(data: object) -> bool:
    return isinstance(data, Sparse | tuple)


def numbers(values: ArrayLike, what: str) -> NDArray[Any]:
    if np.ma.is_masked(values):
        raise ValueError(f"{what} have masked values; fill them in, or leave them out")
    if isinstance(values, Forest):
        raise TypeError("a Forest is not an input; give its to_scipy()")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
        raise TypeError(f"{what} must be real numbers of up to 64 bits, not {array.dtype}")
    if isinstance(values, list | tuple) and array.dtype.kind == "f":
        # NumPy rounds a list's large integers to make floats of them.
        large = np.abs(array) >= 2.0**53
        if large.any() and (np.asarray(values, object)[large] != array[large].astype(object)).any():
            raise ValueError(f"{what} mix floats with integers that no 64-bit float holds exactly")
    return array


def laid_out(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def vector(values: ArrayLike, what: str) -> NDArray[Any]:
    array = numbers(values, what)
    if array.ndim != 1:
        raise ValueError(f"{what} must have one dimension, not {array.ndim}")
    if array.dtype.kind == "f":
        return laid_out(array, np.float32 if array.dtype.itemsize <= 4 else np.float64)
    if array.dtype == np.int32 and array.min(initial=0) >= 0:
        return laid_out(array, np.int32).view(np.uint32)
    if array.dtype.kind == "u" and array.dtype.itemsize == 8 and array.max(initial=0) >= 2**63:
        raise ValueError(f"{what} must be below 2**63")
    return laid_out(array, np.uint32 if np.can_cast(array.dtype, np.uint32) else np.int64)


def ends(values: ArrayLike) -> NDArray[Any]:
    array = vector(values, "vertex indices")
    if array.dtype.kind == "f" and array.size:
        raise TypeError("vertex indices must be integers")
    return array if array.size else array.astype(np.uint32)


def graph(data: object, vertices: int | None, needs_weights: bool = True) -> tuple[Any, ...]:
    if isinstance(data, Sparse):
        matrix = data.tocoo(copy=False)
        if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"a graph's matrix is square, and this one is {matrix.shape}")
        data, vertices = (matrix.row, matrix.col, matrix.data), matrix.shape[0]
    if not isinstance(data, tuple) or len(data) not in (2, 3):
        raise TypeError(
            "a graph is a path, a sparse matrix or a tuple (u, v[, weight]); "
            "for the tree of an array of points, give points=True"
        )
    if vertices is not None and not 0 <= vertices < 2**32 - 1:
        raise ValueError("a graph has from 0 to 2**32 - 2 vertices")
    u, v = ends(data[0]), ends(data[1])
    if not needs_weights:
        # Zeros take no memory until they are read.
        return u, v, np.zeros(len(u), np.uint32), vertices
    return u, v, vector(data[2], "weights") if len(data) == 3 else None, vertices


def entries(data: object) -> Any:
    """A sparse matrix in coordinate form."""
    if not isinstance(data, Sparse):
        raise TypeError(
            "columns and rows are those of a SciPy sparse matrix, or of a file with one"
        )
    matrix = data.tocoo(copy=False)
    if len(matrix.shape) != 2 or max(matrix.shape) >= 2**32 - 1:
        raise ValueError(f"a matrix has up to 2**32 - 2 rows and columns, not {matrix.shape}")
    return matrix


def matrix(data: object) -> tuple[Any, ...]:
    stored = entries(data)
    return ends(stored.row), ends(stored.col), stored.shape


def floats(data: Any) -> NDArray[Any]:
    array = numbers(data, "coordinates")
    if array.dtype.kind in "iu" and array.size and max(int(array.max()), -int(array.min())) > 2**53:
        raise ValueError(
            "integer coordinates beyond 2**53 cannot be held exactly; make them floats"
        )
    is_single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    return laid_out(array, np.float32 if is_single else np.float64)


def points(data: Any) -> tuple[Any, ...]:
    if is_graph(data):
        raise TypeError("points are a path, or a dense array with one point a row")
    array = floats(data)
    if array.ndim != 2:
        raise ValueError(
            f"points are a matrix with one point a row, and this array has {array.ndim} "
            "dimensions; for values on a line use reshape(-1, 1), and for SciPy's condensed "
            'distances use squareform with metric="precomputed"'
        )
    return array, array.shape[1]
