"""Arrays in the types that the library takes, copied only if they are not already so."""

from typing import Any, NamedTuple, Protocol, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


def asks_for_points(tasks: list[str], keywords: dict[str, Any]) -> bool:
    return "points" in tasks or bool(keywords.keys() & {"metric", "unit", "box"})


class Sparse(Protocol):
    def tocoo(self, copy: bool = ...) -> Any: ...


def is_sparse(data: object) -> TypeGuard[Sparse]:
    return hasattr(data, "tocoo")


class Edges(NamedTuple):
    u: NDArray[Any]
    v: NDArray[Any]
    weight: NDArray[Any] | None
    vertices: int | None


class Entries(NamedTuple):
    row: NDArray[Any]
    column: NDArray[Any]
    shape: tuple[int, int]


class Points(NamedTuple):
    coordinates: NDArray[Any]
    width: int


class Earlier(NamedTuple):
    """A forest to cut again."""

    columns: tuple[NDArray[Any], ...]
    cores: NDArray[np.float64] | None
    provenance: str


Arrays = Edges | Entries | Points | Earlier


def numbers(values: ArrayLike, what: str) -> NDArray[Any]:
    if np.ma.is_masked(values):
        raise ValueError(f"{what} have masked values; fill them in, or leave them out")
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


def edges(columns: tuple[Any, ...], vertices: int | None, needs_weights: bool) -> Edges:
    if vertices is not None and not 0 <= vertices < 2**32 - 1:
        raise ValueError("a graph has from 0 to 2**32 - 2 vertices")
    u, v = ends(columns[0]), ends(columns[1])
    if not needs_weights:
        # Zeros take no memory until they are read.
        return Edges(u, v, np.zeros(len(u), np.uint32), vertices)
    return Edges(u, v, vector(columns[2], "weights") if len(columns) == 3 else None, vertices)


def edges_of_matrix(data: Sparse, needs_weights: bool) -> Edges:
    matrix = data.tocoo(copy=False)
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a graph's matrix is square, and this one is {matrix.shape}")
    # As a loop, which joins nothing, padding keeps the other entries' positions.
    columns = np.where(matrix.data == 0, matrix.row, matrix.col) if is_padded(data) else matrix.col
    return edges((matrix.row, columns, matrix.data), matrix.shape[0], needs_weights)


def is_padded(data: object) -> bool:
    """Whether a sparse matrix fills whole blocks or diagonals, so that a stored 0 is no entry."""
    layout = getattr(data, "format", None) if is_sparse(data) else None
    return layout == "dia" or (layout == "bsr" and getattr(data, "blocksize", None) != (1, 1))


def entries(data: object) -> Any:
    """A sparse matrix in coordinate form."""
    if not is_sparse(data):
        raise TypeError(
            "columns and rows are those of a SciPy sparse matrix, or of a file with one"
        )
    matrix = data.tocoo(copy=False)
    if len(matrix.shape) != 2 or max(matrix.shape) >= 2**32 - 1:
        raise ValueError(f"a matrix has up to 2**32 - 2 rows and columns, not {matrix.shape}")
    return matrix


def matrix(data: object) -> Entries:
    stored = entries(data)
    return Entries(ends(stored.row), ends(stored.col), stored.shape)


def floats(data: Any) -> NDArray[Any]:
    array = numbers(data, "coordinates")
    if array.dtype.kind in "iu" and array.size and max(int(array.max()), -int(array.min())) > 2**53:
        raise ValueError(
            "integer coordinates beyond 2**53 cannot be held exactly; make them floats"
        )
    is_single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    return laid_out(array, np.float32 if is_single else np.float64)


def points(data: Any) -> Points:
    array = floats(data)
    if array.ndim != 2:
        raise ValueError(
            f"points are a matrix with one point a row, and this array has {array.ndim} "
            "dimensions; for values on a line use reshape(-1, 1), and for SciPy's condensed "
            'distances use squareform with metric="precomputed"'
        )
    return Points(array, array.shape[1])
