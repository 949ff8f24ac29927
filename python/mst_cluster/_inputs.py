"""Telling the kinds of input apart."""

import os
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from . import _arrays, _columns, _frames, _native, _patterns
from ._adjacency import Adjacency
from ._arrays import Sparse
from ._devices import place_of
from ._naming import Naming
from ._options import Groups, Path, Reading
from ._results import Forest, Result


class Frame(Protocol):
    @property
    def columns(self) -> Any: ...


class NetworkX(Protocol):
    def is_multigraph(self) -> bool: ...


Columns: TypeAlias = tuple[ArrayLike, ArrayLike] | tuple[ArrayLike, ArrayLike, ArrayLike]
Graph: TypeAlias = Path | Sparse | Columns | Frame | NetworkX | Forest
Points: TypeAlias = Path | ArrayLike | Frame | Sparse


@dataclass(frozen=True)
class Input:
    arrays: _arrays.Arrays | _native.Table | str
    """Or the path of a file."""
    naming: Naming = field(default_factory=Naming)
    read_as: str = "arrays"
    choices: tuple[str, ...] = ()
    """The keywords for reading that apply to it."""

    def for_native(self, is_written: bool) -> "_native.Named":
        return self.arrays, self.naming.for_files() if is_written else None, self.read_as


def read(data: Any, job: _native.Job, groups: Groups, vertices: int | None) -> Input:
    reading = groups.reading
    if vertices is not None and (not isinstance(data, tuple) or has_names(data)):
        raise TypeError("`vertices` goes with a graph given as (u, v[, weight]) of indices")
    if isinstance(data, str | os.PathLike):
        return Input(os.fsdecode(data), choices=tuple(Reading.__annotations__))
    if job.needs_matrix:
        is_read = isinstance(data, _arrays.Entries)
        return Input(data if is_read else _patterns.entries(data, None))
    if isinstance(data, Result | Forest) and job.is_clustering:
        if (forest := data.forest if isinstance(data, Result) else data) is None:
            raise ValueError("this result holds no forest to cut")
        if forest._is_part:
            raise ValueError(
                "this rank has only some of the forest's edges; give the rows to "
                "`distributed.cluster`, or cut the .h5 file that `output=` writes"
            )
        if place_of(forest.u) and not groups.running:
            return Input(forest._earlier_in_place())
        return Input(forest.on_host()._earlier(), forest._naming)
    if isinstance(data, Result):
        raise TypeError("only `cluster` and `linkage` take a Result; give its `forest`")
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        raise TypeError("a lazy frame holds no data yet; give its collect()")
    if _frames.is_frame(data):
        table, naming = _frames.read(data, job, reading)
        return Input(table, naming, table.read_as, _frames.CHOICES)
    if holds_sparse_points(data, job):
        return Input(_arrays.sparse_rows(data), read_as="sparse rows")
    is_graph = _arrays.is_sparse(data) or is_networkx(data) or isinstance(data, tuple | Forest)
    if not is_graph and (job.needs_points or job.is_clustering):
        points = _frames.read_array(data, job, reading)
        return Input(
            points, read_as=getattr(points, "read_as", "arrays"), choices=_frames.OF_VALUES
        )
    if job.needs_points and not (_arrays.is_sparse(data) and job.metric == "precomputed"):
        raise TypeError(
            "points are a path, a frame, or an array or sparse matrix with one point a row, and a "
            'graph takes no `metric`; for a sparse matrix of distances, give metric="precomputed"'
        )
    return read_graph(data, job, reading, vertices)


def read_graph(data: Any, job: _native.Job, reading: dict[str, Any], vertices: int | None) -> Input:
    needs_weights = job.needs_weights
    if _arrays.is_sparse(data):
        return Input(_arrays.edges_of_matrix(data, needs_weights))
    if isinstance(data, Forest):
        columns = data.u, data.v, data.weight
        naming = Naming(data._naming.names, data._naming.point_index)
        return Input(_arrays.edges(columns, len(data.components), needs_weights), naming)
    if is_networkx(data):
        graph = Adjacency(data)
        arrays, read_as = graph.arrays(job, reading)
        return Input(arrays, Naming(graph.nodes), read_as, ("weight_column", "decimal_comma"))
    if isinstance(data, tuple) and len(data) in (2, 3):
        if has_names(data):
            return Input(*_frames.read_named_edges(data, job, reading), choices=("missing",))
        return Input(_arrays.edges(data, vertices, needs_weights))
    raise TypeError(
        "a graph is a path, a sparse matrix, a frame of edges, a NetworkX graph or a tuple "
        "(u, v[, weight]); for the tree of an array of points, give points=True"
    )


def holds_sparse_points(data: Any, job: _native.Job) -> bool:
    """Without a metric, a square matrix is a graph's."""
    if not _arrays.is_sparse(data) or job.metric == "precomputed":
        return False
    is_oblong = len(set(getattr(data, "shape", ()))) > 1
    return (job.needs_points and job.metric is not None) or (
        is_oblong and (job.needs_points or job.is_clustering)
    )


def is_matrix(data: object) -> bool:
    """Whether it is a sparse or a dense one."""
    is_dense = hasattr(data, "__dlpack__") or isinstance(data, list)
    return _arrays.is_sparse(data) or (is_dense and not _frames.is_frame(data))


def is_networkx(data: object) -> bool:
    return hasattr(data, "is_multigraph")


def has_names(columns: tuple[Any, ...]) -> bool:
    return any(not place_of(it) and _columns.holds_text(it) for it in columns[:2])
