"""A caller's arrays as the native module takes them. It checks and converts their values."""

from typing import Any, NamedTuple, Protocol, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._devices import capsule_of, place_of

# A NumPy array, or the DLPack capsule of an array with a place.
Lent = Any


class Sparse(Protocol):
    def tocoo(self, copy: bool = ...) -> Any: ...


def is_sparse(data: object) -> TypeGuard[Sparse]:
    return hasattr(data, "tocoo")


class Edges(NamedTuple):
    u: Lent
    v: Lent
    weight: Lent | None
    vertices: int | None
    provenance: _native.Provenance | None = None
    """That of the job which found them, if they are a forest with a place to cut again."""


class Entries(NamedTuple):
    row: Lent
    column: Lent
    shape: tuple[int, int]


class Points(NamedTuple):
    rows: Lent


class SparseRows(NamedTuple):
    indptr: Lent
    indices: Lent
    data: Lent
    columns: int


class Earlier(NamedTuple):
    """A forest to cut again."""

    columns: tuple[NDArray[Any], ...]
    cores: NDArray[np.float64] | None
    provenance: _native.Provenance


Arrays = Edges | Entries | Points | SparseRows | Earlier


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


def lent(values: Any, what: str) -> tuple[Lent, int]:
    """Also its number of dimensions."""
    if place_of(values):
        return capsule_of(values), len(values.shape)
    array = numbers(values, what)
    if not (array.dtype.isnative and array.flags.aligned):
        array = laid_out(array, array.dtype.newbyteorder("="))
    return array, array.ndim


def vector(values: Any, what: str) -> Lent:
    array, dimensions = lent(values, what)
    if dimensions != 1:
        raise ValueError(f"{what} must have one dimension, not {dimensions}")
    return array


def edges(columns: tuple[Any, ...], vertices: int | None, needs_weights: bool) -> Edges:
    if vertices is not None and not 0 <= vertices < 2**32 - 1:
        raise ValueError("a graph has from 0 to 2**32 - 2 vertices")
    u, v = vector(columns[0], "vertex indices"), vector(columns[1], "vertex indices")
    has_weights = needs_weights and len(columns) == 3
    return Edges(u, v, vector(columns[2], "weights") if has_weights else None, vertices)


def edges_of_matrix(data: Any, needs_weights: bool) -> Edges:
    shape = data.shape
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"a graph's matrix is square, and this one is {shape}")
    if is_small_csr(data):
        starts = data.indptr
        rows = np.arange(shape[0], dtype=data.indices.dtype).repeat(starts[1:] - starts[:-1])
        return edges((rows, data.indices, data.data), shape[0], needs_weights)
    matrix = data.tocoo(copy=False)
    # As a loop, which joins nothing, padding keeps the other entries' positions.
    columns = np.where(matrix.data == 0, matrix.row, matrix.col) if is_padded(data) else matrix.col
    return edges((matrix.row, columns, matrix.data), matrix.shape[0], needs_weights)


def is_small_csr(data: Any) -> bool:
    """For one of these, SciPy's `tocoo` takes as long as the forest."""
    is_csr = getattr(data, "format", None) == "csr" and isinstance(data.indptr, np.ndarray)
    return is_csr and len(data.indices) == data.indptr[-1] <= 4096


def is_padded(data: object) -> bool:
    """Whether a sparse matrix fills whole blocks or diagonals, so that a stored 0 is no entry."""
    layout = getattr(data, "format", None) if is_sparse(data) else None
    return layout == "dia" or (layout == "bsr" and getattr(data, "blocksize", None) != (1, 1))


def points(data: Any) -> Points:
    array, dimensions = lent(data, "coordinates")
    if dimensions != 2:
        raise ValueError(
            f"points are a matrix with one point a row, and this array has {dimensions} "
            "dimensions; for values on a line use reshape(-1, 1), and for SciPy's condensed "
            'distances use squareform with metric="precomputed"'
        )
    return Points(array)


def sparse_rows(data: Any) -> SparseRows:
    if len(data.shape) != 2:
        raise ValueError(f"points are a matrix with one point a row, and this one is {data.shape}")
    rows = data.tocsr()
    indptr, indices = vector(rows.indptr, "row starts"), vector(rows.indices, "columns")
    return SparseRows(indptr, indices, vector(rows.data, "coordinates"), rows.shape[1])
