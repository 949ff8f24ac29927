"""From a matrix's colours to seed vectors, and from its products with them back to the matrix."""

import sys
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _patterns
from ._devices import on_host
from ._patterns import Pattern, Shape

Problem = Literal["columns", "rows", "hessian", "both"]
Colors: TypeAlias = ArrayLike | tuple[ArrayLike, ArrayLike]
Indices: TypeAlias = NDArray[np.int64]


class Seeds:
    """The seed of each column or row, or -1 if it is in none."""

    def __init__(self, colors: Any, *, is_zero_none: bool = False) -> None:
        array = np.asarray(on_host(colors))
        if array.ndim != 1 or array.dtype.kind not in "iu" or array.min(initial=0) < 0:
            raise ValueError("colours are a vector of integers from 0, as `color` returns them")
        self.of: Indices = array.astype(np.int64)
        if is_zero_none:
            self.of = np.unique(np.append(0, self.of), return_inverse=True)[1][1:] - 1
        self.count = int(self.of.max(initial=-1)) + 1

    def as_rows(self) -> NDArray[np.float64]:
        seeds, (seeded,) = np.zeros((self.count, len(self.of))), np.nonzero(self.of >= 0)
        seeds[self.of[seeded], seeded] = 1
        return seeds

    def read(self, line: Indices, member: Indices) -> tuple[Indices, NDArray[np.bool_]]:
        """Each entry's place in products that have a row for each line, and whether it is alone there."""
        seed = self.of[member]
        place = np.where(seed >= 0, line * self.count + seed, -1)
        return place, (np.bincount(place + 1)[place + 1] == 1) & (seed >= 0)


def seeds_of(colors: Any, problem: Problem) -> tuple[Seeds | None, Seeds | None]:
    """Those of the columns, and those of the rows."""
    if problem == "both":
        if not isinstance(colors, tuple | list) or len(colors) != 2:
            raise ValueError("these colours are a pair, of the columns' and of the rows'")
        return Seeds(colors[0], is_zero_none=True), Seeds(colors[1], is_zero_none=True)
    if problem not in ("columns", "rows", "hessian"):
        raise ValueError(f'`problem` is "columns", "rows", "hessian" or "both", not {problem!r}')
    return (None, Seeds(colors)) if problem == "rows" else (Seeds(colors), None)


def compress(colors: Colors, *, problem: Problem = "columns") -> Any:
    """A seed vector for each colour, which is 1 at that colour's columns and otherwise 0.

    The seeds are the columns of the result, ready for `matrix @ seeds`. With `problem="rows"` they
    are its rows, ready for `seeds @ matrix`. With `problem="both"` the result is a pair of those.
    """
    columns, rows = seeds_of(colors, problem)
    seeds = ([columns.as_rows().T] if columns else []) + ([rows.as_rows()] if rows else [])
    return tuple(seeds) if problem == "both" else seeds[0]


class Recovery:
    """Reads a matrix's entries from its products with the seeds of `compress`, by one fixed gather.

    Prepare it once, and call it with each set of products. It takes the arrays of NumPy, PyTorch and
    JAX, under `jax.jit` too, and returns one of the same kind: the values at `row` and `column`.

    pattern: What `color` was given. One triangle of a Hessian stands for both.
    shape: That of a pattern which is a pair of index arrays. The default is the least that holds them.
    hermitian: Whether a complex Hessian's triangles are conjugates, and not equal.
    """

    row: Indices
    column: Indices
    """The entries, each once, by row and then by column."""
    shape: Shape

    def __init__(
        self,
        pattern: Pattern,
        colors: Colors,
        *,
        problem: Problem = "columns",
        shape: Shape | None = None,
        hermitian: bool | None = None,
    ) -> None:
        of_columns, of_rows = seeds_of(colors, problem)
        if problem == "hessian" and of_columns and isinstance(pattern, tuple):
            shape = shape or (len(of_columns.of), len(of_columns.of))
        row, column, self.shape = _patterns.places(pattern, shape)
        if problem == "hessian":
            _patterns.check_is_square(self.shape)
            row, column = np.append(row, column), np.append(column, row)
        self.row, self.column = row, column = _patterns.distinct(row, column)
        rows, columns = self.shape
        for seeds, count, name in (of_columns, columns, "columns"), (of_rows, rows, "rows"):
            if seeds and len(seeds.of) != count:
                raise ValueError(f"there are {len(seeds.of)} colours for {count} {name}")

        # The sources count through all the products, as if each were flat and followed the one before.
        self._shapes: list[Shape] = []
        sources, is_read = np.zeros(len(row), np.int64), np.zeros(len(row), bool)
        if of_columns:
            sources, is_read = of_columns.read(row, column)
            self._shapes.append((rows, of_columns.count))
        before = rows * of_columns.count if of_columns else 0
        if of_rows:
            _, is_alone = of_rows.read(column, row)
            sources = np.where(is_read, sources, before + of_rows.of[row] * columns + column)
            is_read |= is_alone
            self._shapes.append((of_rows.count, columns))
        if problem == "hessian" and of_columns:
            # An entry and its mirror image have one source, so that the result is symmetric.
            mirrored, is_alone = of_columns.read(column, row)
            is_mirrored = is_alone & (~is_read | (row > column))
            sources = np.where(is_mirrored, mirrored + (before if hermitian else 0), sources)
            is_read |= is_alone
        if not is_read.all():
            raise ValueError(f"these colours are not those of this pattern for {problem=}")
        self._sources, self._hermitian = sources, hermitian if problem == "hessian" else False
        self._on_devices: dict[Any, Any] = {}

    def __call__(self, products: Any) -> Any:
        """With `problem="both"`, the products are a pair: the columns', and then the rows'."""
        is_pair = len(self._shapes) == 2
        if is_pair and (not isinstance(products, tuple | list) or len(products) != 2):
            raise ValueError("the products are a pair, of the columns' and of the rows'")
        parts = [
            it if hasattr(it, "reshape") and not isinstance(it, np.matrix) else np.asarray(it)
            for it in (products if is_pair else [products])
        ]
        for part, shape in zip(parts, self._shapes, strict=True):
            if tuple(part.shape) != shape:
                raise ValueError(f"the products must have the shape {shape}, not {part.shape}")
        if self._hermitian is None and "complex" in str(parts[0].dtype):
            raise ValueError(
                "a complex Hessian needs `hermitian`: True, or False if it is symmetric"
            )
        parts = [it.reshape(-1) for it in parts]
        if self._hermitian:
            parts.append(parts[0].conj())

        torch = sys.modules.get("torch")
        if torch and torch.is_tensor(first := parts[0]):
            if first.device not in self._on_devices:
                self._on_devices[first.device] = torch.as_tensor(self._sources, device=first.device)
            return torch.cat(parts)[self._on_devices[first.device]]
        if len(parts) == 1:
            return parts[0][self._sources]
        library = getattr(parts[0], "__array_namespace__", lambda: np)()
        return library.concatenate(parts)[self._sources]


def decompress(
    products: Any,
    pattern: Pattern,
    colors: Colors,
    *,
    problem: Problem = "columns",
    shape: Shape | None = None,
    hermitian: bool | None = None,
) -> Any:
    """The sparse matrix that has these products with the seeds of `compress`, as a SciPy CSR array.

    The arguments are those of `Recovery`, which serves many sets of products and keeps their library.
    """
    from scipy import sparse

    recovery = Recovery(pattern, colors, problem=problem, shape=shape, hermitian=hermitian)
    starts = np.searchsorted(recovery.row, np.arange(recovery.shape[0] + 1))
    values = np.asarray(on_host(recovery(products)))
    return sparse.csr_array((values, recovery.column, starts), recovery.shape)
