"""What the calls return."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Earlier, Edges, edges, laid_out, vector
from ._devices import Place, on_host, place_of
from ._naming import Naming
from ._options import Options


class VertexValues(np.ndarray[tuple[int, ...], np.dtype[Any]]):
    """A NumPy array with a value for each vertex or point, which knows their names.

    The names survive pickling and `deepcopy`. Whatever NumPy makes from it has none.
    """

    _naming: Naming | None = None
    _heading: str | list[str] = ""
    is_assigned: NDArray[np.bool_] | None = None
    """For labels that were spread: whether each point got its own that way, and is no member."""
    cluster_names: list[str] | None = None
    """What a file of seeds calls each label, if that is text."""

    @property
    def names(self) -> NDArray[Any]:
        """Each vertex's name in the input."""
        return self._known_naming().of_vertices(len(self))

    def to_pandas(self) -> Any:
        """A series, indexed as the input's frame of points was, or else by the names.

        Several cuts give a frame.
        """
        import pandas

        index = self._known_naming().index(len(self))
        if self.ndim > 1:
            return pandas.DataFrame(np.asarray(self), index, self._heading)
        if self.cluster_names is not None:
            named = pandas.Categorical.from_codes(np.asarray(self), self.cluster_names)
            return pandas.Series(named, index, name=self._heading)
        return pandas.Series(np.asarray(self), index, name=self._heading)

    def _known_naming(self) -> Naming:
        if self._naming is None:
            raise AttributeError("only the array that a call returned knows the names")
        return self._naming

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __iter__(self) -> Any:
        return iter(np.asarray(self))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    # Not `copy` itself, which NumPy calls before it sorts.
    def __deepcopy__(self, memo: Any) -> "VertexValues":
        return vertex_values(np.array(self), *self._description())

    def __reduce__(self) -> Any:
        return vertex_values, (np.asarray(self), *self._description())

    def _description(self) -> tuple[Any, ...]:
        return self._naming, self._heading, self.is_assigned, self.cluster_names

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def vertex_values(
    values: NDArray[Any],
    naming: Naming | None,
    heading: str | list[str],
    is_assigned: Any = None,
    cluster_names: list[str] | None = None,
) -> VertexValues:
    named = values.view(VertexValues)
    named._naming, named._heading = naming, heading
    named.is_assigned, named.cluster_names = is_assigned, cluster_names
    return named


def summary_on_demand() -> Any:
    """It would take a quarter of a small call's time."""
    return cached_property(lambda owner: owner._provenance.summary())


@dataclass(frozen=True, eq=False)
class Forest:
    """A spanning forest. `edge` is each edge's position in the input, ascending.

    The forest of arrays on a GPU has its arrays there.
    """

    u: NDArray[np.uint32]
    v: NDArray[np.uint32]
    weight: NDArray[Any]
    edge: NDArray[np.uint64]
    components: VertexValues
    summary: dict[str, Any] = field(init=False, repr=False, default=summary_on_demand())
    _naming: Naming = field(repr=False)
    _cores: NDArray[np.float64] | None = field(repr=False)
    _provenance: _native.Provenance | str = field(repr=False)
    _is_part: bool = field(repr=False, default=False)

    @property
    def total_weight(self) -> int | float:
        """Exact for integer weights, and correctly rounded for others."""
        if "total_weight" not in self.summary:
            self.summary["total_weight"] = _native.total_of(vector(self.weight, "weights"))
        total: int | float | str = self.summary["total_weight"]
        return float(total.replace("undefined", "nan")) if isinstance(total, str) else total

    @property
    def names(self) -> NDArray[Any]:
        """Each vertex's name in the input, so that `names[u]` are the sources' names."""
        return self._naming.of_vertices(len(self.components))

    def on_host(self) -> "Forest":
        """The same forest with NumPy arrays."""
        if place_of(self.u) is None:
            return self
        u, v, components = (
            on_host(it).astype(np.uint32) for it in (self.u, self.v, self.components)
        )
        return replace(
            self,
            u=u,
            v=v,
            weight=on_host(self.weight),
            edge=on_host(self.edge).astype(np.uint64),
            components=vertex_values(components, self._naming, "component"),
            _provenance=self._origin(),
        )

    def to_scipy(self) -> Any:
        """A `scipy.sparse.csr_array` with each edge once. A weight of 0 is a stored zero."""
        from scipy.sparse import csr_array

        own = self.on_host()
        return csr_array((own.weight, (own.u, own.v)), shape=(len(own.components),) * 2)

    def to_pandas(self) -> Any:
        """A frame of `source`, `target` and `weight`, indexed as the input's rows were."""
        import pandas

        own = self.on_host()
        names, rows = own._naming.as_index(len(own.components)).array, own._naming.edge_index
        columns = {"source": names[own.u], "target": names[own.v], "weight": own.weight}
        edge = own.edge.astype(np.int64)
        return pandas.DataFrame(
            columns, pandas.Index(edge, name="edge") if rows is None else rows[edge]
        )

    def _earlier(self) -> Earlier:
        columns = self.u, self.v, vector(self.weight, "weights"), self.edge, self.components
        # Arrays that were unpickled need not be aligned.
        columns_in_line = tuple(laid_out(it, it.dtype) for it in columns)
        return Earlier(columns_in_line, self._cores, self._origin())

    def _earlier_in_place(self) -> Edges:
        columns = edges((self.u, self.v, self.weight), len(self.components), needs_weights=True)
        return columns._replace(provenance=self._origin())

    def _origin(self) -> _native.Provenance:
        """Forests that earlier releases pickled have it as text."""
        stored = self._provenance
        return _native.Provenance(stored) if isinstance(stored, str) else stored


class NeighbourArrays(NamedTuple):
    indices: NDArray[np.uint32]
    distances: NDArray[np.float64]


class Neighbours(NeighbourArrays):
    """Each point's nearest others, nearest first, as the two n x k arrays `(indices, distances)`."""

    summary: dict[str, Any] = summary_on_demand()
    _provenance: _native.Provenance
    _points: tuple[Naming, int]
    _queries: Naming

    def to_pandas(self) -> Any:
        """A frame with a row for each neighbour: `source`, `target`, `distance` and `rank`."""
        import pandas

        (naming, points), (count, k) = self._points, self.indices.shape
        columns = {
            "source": self._queries.as_index(count).array.repeat(k),
            "target": naming.as_index(points).array[on_host(self.indices).ravel()],
            "distance": on_host(self.distances).ravel(),
            "rank": np.tile(np.arange(1, k + 1), count),
        }
        return pandas.DataFrame(columns)


class PairArrays(NamedTuple):
    u: NDArray[np.uint32]
    v: NDArray[np.uint32]
    distance: NDArray[np.float64]


class Pairs(PairArrays):
    """The pairs within a radius, as the arrays `(u, v, distance)`. They are sorted, and u < v."""

    summary: dict[str, Any] = summary_on_demand()
    _provenance: _native.Provenance
    _points: tuple[Naming, int]

    def to_pandas(self) -> Any:
        """A frame with a row for each pair: `source`, `target` and `distance`."""
        import pandas

        (naming, points), (u, v, distance) = self._points, map(on_host, self)
        names = naming.as_index(points).array
        return pandas.DataFrame({"source": names[u], "target": names[v], "distance": distance})

    def to_scipy(self) -> Any:
        """A `scipy.sparse.csr_array` with each pair once. A distance of 0 is a stored zero."""
        from scipy.sparse import csr_array

        u, v, distance = map(on_host, self)
        return csr_array((distance, (u, v)), shape=(self._points[1],) * 2)


@dataclass(frozen=True, eq=False)
class Result:
    """Everything in a result; what it does not have is None."""

    forest: Forest | None
    color: VertexValues | None
    part: VertexValues | None
    knn: Neighbours | None
    linkage: NDArray[np.float64] | None
    cluster: VertexValues | None
    probability: VertexValues | None
    outlier_score: VertexValues | None
    core_distance: VertexValues | None
    summary: dict[str, Any] = field(init=False, default=summary_on_demand())
    _naming: Naming = field(repr=False)
    _provenance: _native.Provenance = field(repr=False)
    pairs: Pairs | None = None
    is_core: VertexValues | None = None
    is_assigned: VertexValues | None = None
    cuts: VertexValues | None = None
    """A column for each of several cuts, of which `cluster` is the first."""
    _path: str | None = field(repr=False, default=None)

    @property
    def names(self) -> NDArray[Any]:
        """Each vertex's name in the input."""
        return self._naming.of_vertices(self.summary["vertices"])

    def to_pandas(self) -> Any:
        """A frame with a row for each vertex, and a column for each value that it has."""
        import pandas

        values = [self.forest and self.forest.components, *vars(self).values()]
        columns = [it.to_pandas() for it in values if isinstance(it, VertexValues)]
        index = self._naming.index(self.summary["vertices"])
        return pandas.concat(columns, axis=1) if columns else pandas.DataFrame(index=index)

    def cluster_summary(self, points: Any = None) -> Any:
        """A frame with a row for each cluster: its size, exemplar, persistence and centre.

        points: The points that were clustered, for the centres. By default their file is read again.
        """
        from ._clustered import Clustered

        return Clustered(self, {}).summary(points)

    def predict(self, new: Any, *, points: Any = None, **options: Unpack[Options]) -> VertexValues:
        """The cluster that each new point would have joined. The clusters stay as they are.

        points: The points that were clustered. By default their file is read again.
        options: Those for devices, and for reading the new points if they differ from the old.
        """
        from ._clustered import Clustered

        return Clustered(self, dict(options)).predict(new, points)


def labels_of(result: Result) -> VertexValues:
    labels = result.cluster if result.cuts is None else result.cuts
    assert labels is not None, "a clustering always gives labels"
    return labels


def result_of(
    found: "_native.Found",
    naming: Naming,
    query_naming: Naming,
    place: Place | None = None,
    is_part: bool = False,
) -> Result:
    """With a `place`, the datasets become arrays of its library.

    If it `is_part` of a result, `naming` names only a rank's own points, which are the queries.
    """
    datasets, vertices, provenance = found

    def array_of(values: Any) -> Any:
        if place is None:
            return np.asarray(values)
        is_there = isinstance(values, _native.DeviceArray)
        return place.adopt(values) if is_there else place.receive(np.asarray(values))

    arrays: dict[str, Any] = {
        name: values if isinstance(values, int | list) else array_of(values)
        for name, values in datasets.items()
    }
    if is_part and "queries" in arrays:
        whole, naming = Naming(arrays["vertices"]), naming.completed(arrays["queries"])
    else:
        whole = naming = naming.completed(arrays["vertices"])

    def named(dataset: str, heading: str | list[str], *details: Any, by: Naming = naming) -> Any:
        values = arrays.get(dataset)
        return values if place or values is None else vertex_values(values, by, heading, *details)

    cuts = None
    if arrays["cuts"]:
        names, labels, flags = zip(*arrays["cuts"], strict=True)
        arrays["cuts"] = array_of(np.column_stack(labels))
        are_assigned = None if flags[0] is None else np.column_stack(flags)
        cuts = named("cuts", [f"cluster_{name}" for name in names], are_assigned)
    spreading = arrays.get("clusters/is_assigned"), arrays.get("clusters/name")

    forest = knn = pairs = None
    if "components" in arrays:
        u, v, weight, edge = (arrays[f"forest/{name}"] for name in ("u", "v", "weight", "edge"))
        components, cores = named("components", "component", by=whole), arrays.get("core_distance")
        forest = Forest(u, v, weight, edge, components, whole, cores, provenance, is_part)
    if "knn/index" in arrays:
        knn = Neighbours(arrays["knn/index"], arrays["knn/distance"])
        query_naming = query_naming.completed(arrays["queries"]) if "queries" in arrays else naming
        knn._points, knn._queries = (whole, vertices), query_naming
        knn._provenance = provenance
    if "pairs/u" in arrays:
        pairs = Pairs(arrays["pairs/u"], arrays["pairs/v"], arrays["pairs/distance"])
        pairs._points, pairs._provenance = (whole, vertices), provenance
    return Result(
        forest=forest,
        color=named("coloring/color", "color"),
        part=named("partition/part", "part"),
        knn=knn,
        pairs=pairs,
        linkage=arrays.get("linkage"),
        cluster=named("clusters/label", "cluster", *spreading),
        is_assigned=named("clusters/is_assigned", "is_assigned"),
        cuts=cuts,
        is_core=named("clusters/is_core", "is_core"),
        probability=named("clusters/probability", "probability"),
        outlier_score=named("clusters/outlier_score", "outlier_score"),
        core_distance=named("core_distance", "core_distance"),
        _naming=naming,
        _provenance=provenance,
    )
