"""From a matrix's colours to seed vectors, and from its products with them back to the matrix."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays

Problem = Literal["columns", "rows"]


def checked(colors: ArrayLike, problem: Problem) -> tuple[NDArray[Any], int]:
    """The colours, and how many different ones there may be."""
    if problem not in ("columns", "rows"):
        raise ValueError(f'`problem` is "columns" or "rows", not {problem!r}')
    array = np.asarray(colors)
    if array.ndim != 1 or array.dtype.kind not in "iu" or array.min(initial=0) < 0:
        raise ValueError("colours are a vector of integers from 0, as `color` returns them")
    return array, int(array.max()) + 1 if array.size else 0


def compress(colors: ArrayLike, *, problem: Problem = "columns") -> NDArray[np.float64]:
    """A seed vector for each colour, which is 1 at that colour's columns and otherwise 0.

    The seeds are the columns of the result, ready for `jacobian @ seeds`. With `problem="rows"` they
    are its rows, ready for `seeds @ jacobian`.
    """
    array, count = checked(colors, problem)
    seeds = np.zeros((count, len(array)))
    seeds[array, np.arange(len(array))] = 1
    return seeds.T if problem == "columns" else seeds


def decompress(
    products: ArrayLike, pattern: _arrays.Sparse, colors: ArrayLike, *, problem: Problem = "columns"
) -> Any:
    """The sparse matrix that has these products with the seeds of `compress`, as a SciPy CSR array.

    `pattern` is the matrix that `color` was given. Its values play no part.
    """
    from scipy import sparse

    (array, count), values = checked(colors, problem), np.asarray(products)
    stored = _arrays.entries(pattern)
    rows, columns = stored.shape
    colored, shape = (columns, (rows, count)) if problem == "columns" else (rows, (count, columns))
    if len(array) != colored:
        raise ValueError(f"there are {len(array)} colours for {colored} {problem}")
    if values.shape != shape:
        raise ValueError(f"the products must have the shape {shape}, not {values.shape}")
    # An entry that is stored twice is still one entry.
    places = sparse.csr_array((np.ones(stored.nnz, bool), (stored.row, stored.col)), stored.shape)
    row, column = np.repeat(np.arange(rows), np.diff(places.indptr)), places.indices
    sources = (row, array[column]) if problem == "columns" else (array[row], column)
    is_used = np.zeros(shape, bool)
    is_used[sources] = True
    if np.count_nonzero(is_used) < places.nnz:
        raise ValueError(f"these colours are not those of this pattern's {problem}")
    return sparse.csr_array((values[sources], column, places.indptr), stored.shape)
