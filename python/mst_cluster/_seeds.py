"""A caller's own labels, in the order of the vertices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import laid_out
from ._devices import on_host
from ._naming import Naming

NO_LABEL = -1


def seeded(job: _native.Job, seeds: Any, naming: Naming) -> _native.Job:
    if seeds is None:
        return job
    return job.seeded(by_index(seeds, naming) if hasattr(seeds, "iloc") else integers(seeds))


def integers(seeds: Any) -> NDArray[np.int64]:
    labels = np.asarray(on_host(seeds))
    if labels.ndim != 1 or labels.dtype.kind not in "iu":
        raise TypeError("`seeds` is a path, or an integer for each vertex, with -1 for no label")
    laid: NDArray[np.int64] = laid_out(labels, np.int64)
    return np.where(seeds.mask, NO_LABEL, laid) if np.ma.is_masked(seeds) else laid


def by_index(series: Any, naming: Naming) -> NDArray[np.int64]:
    """A series lines up with the input by its index, as in pandas."""
    is_there = series.notna().to_numpy()
    labels = np.full(len(series), NO_LABEL, np.int64)
    labels[is_there] = integers(series.dropna().convert_dtypes().to_numpy())
    if naming.point_index is None and isinstance(naming.names, int | None):
        if np.array_equal(series.index, range(len(series))):
            return labels
        raise ValueError(
            "the seeds have an index, and this input has none to match it with; give "
            "`seeds.to_numpy()` if they are in the vertices' order, or else the path of a table of "
            "names and labels"
        )
    index = naming.index(0)
    if series.index.equals(index):
        return labels
    if not (index.is_unique and series.index.is_unique):
        raise ValueError("the seeds cannot be matched by an index that has repeats")
    places = index.get_indexer(series.index)
    if (places < 0).any():
        raise ValueError(f"the input's index lacks the seeds' {series.index[places.argmin()]!r}")
    ordered = np.full(len(index), NO_LABEL, np.int64)
    ordered[places] = labels
    return ordered
