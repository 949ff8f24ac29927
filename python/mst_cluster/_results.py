"""What the calls return."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Forest:
    """A spanning forest. `edge` is each edge's position in the input, ascending."""

    u: NDArray[np.uint32]
    v: NDArray[np.uint32]
    weight: NDArray[Any]
    edge: NDArray[np.uint64]
    components: NDArray[np.uint32]
    summary: dict[str, Any] = field(repr=False)
    _names: NDArray[Any] | int = field(repr=False)

    @property
    def total_weight(self) -> int | float:
        """Exact for integer weights, and correctly rounded for others."""
        total: int | float | str = self.summary["total_weight"]
        return float(total.replace("undefined", "nan")) if isinstance(total, str) else total

    @property
    def names(self) -> NDArray[Any]:
        """Each vertex's name in the input, so that `names[u]` are the sources' names."""
        return names_of(self._names, len(self.components))

    def to_scipy(self) -> Any:
        """A `scipy.sparse.csr_array` with each edge once. A weight of 0 is a stored zero."""
        from scipy.sparse import csr_array

        return csr_array((self.weight, (self.u, self.v)), shape=(len(self.components),) * 2)


class Neighbours(NamedTuple):
    """Each point's nearest others, nearest first, as two n x k arrays."""

    indices: NDArray[np.uint32]
    distances: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Result:
    """Everything in a result; what it does not have is None."""

    forest: Forest | None
    color: NDArray[np.uint32] | None
    part: NDArray[np.uint32] | None
    knn: Neighbours | None
    linkage: NDArray[np.float64] | None
    cluster: NDArray[np.int64] | None
    probability: NDArray[np.float64] | None
    outlier_score: NDArray[np.float64] | None
    core_distance: NDArray[np.float64] | None
    summary: dict[str, Any]
    _names: NDArray[Any] | int = field(repr=False)

    @property
    def names(self) -> NDArray[Any]:
        """Each vertex's name in the input."""
        return names_of(self._names, self.summary["vertices"])


def names_of(names: NDArray[Any] | int, vertices: int) -> NDArray[Any]:
    return np.arange(names, names + vertices) if isinstance(names, int) else names


def result_of(datasets: dict[str, Any], summary_text: str) -> Result:
    summary = json.loads(summary_text)
    arrays: dict[str, Any] = {
        name: np.asarray(values, dtype=object if isinstance(values, list) else None)
        for name, values in datasets.items()
    }
    names: Any = datasets.get("first_id", arrays.get("vertices/label"))
    forest = knn = None
    if "components" in arrays:
        u, v, weight, edge = (arrays[f"forest/{name}"] for name in ("u", "v", "weight", "edge"))
        forest = Forest(u, v, weight, edge, arrays["components"], summary, names)
    if "knn/index" in arrays:
        knn = Neighbours(arrays["knn/index"], arrays["knn/distance"])
    return Result(
        forest=forest,
        color=arrays.get("coloring/color"),
        part=arrays.get("partition/part"),
        knn=knn,
        linkage=arrays.get("linkage"),
        cluster=arrays.get("clusters/label"),
        probability=arrays.get("clusters/probability"),
        outlier_score=arrays.get("clusters/outlier_score"),
        core_distance=arrays.get("core_distance"),
        summary=summary,
        _names=names,
    )
