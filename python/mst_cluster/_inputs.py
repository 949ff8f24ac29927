"""Telling the kinds of input apart."""

import os
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from . import _arrays, _categories, _columns, _frames
from ._adjacency import Adjacency
from ._arrays import Sparse
from ._naming import Naming
from ._options import Path, Reading
from ._results import Forest, Result


class Frame(Protocol):
    @property
    def dtypes(self) -> Any: ...


class NetworkX(Protocol):
    def is_multigraph(self) -> bool: ...


Columns: TypeAlias = tuple[ArrayLike, ArrayLike] | tuple[ArrayLike, ArrayLike, ArrayLike]
Graph: TypeAlias = Path | Sparse | Columns | Frame | NetworkX | Forest
Points: TypeAlias = Path | ArrayLike | Frame | Sparse


@dataclass(frozen=True)
class Input:
    arrays: _arrays.Arrays | None
    """None for a file."""
    naming: Naming = field(default_factory=Naming)
    read_as: str = "arrays"
    choices: tuple[str, ...] = ()
    """The keywords for reading that apply to it."""

    def for_native(self, is_written: bool) -> tuple[_arrays.Arrays, Any, str] | None:
        if self.arrays is None:
            return None
        return self.arrays, self.naming.for_files() if is_written else None, self.read_as


def read(data: Any, tasks: list[str], keywords: dict[str, Any], vertices: int | None) -> Input:
    if vertices is not None and (not isinstance(data, tuple) or has_names(data)):
        raise TypeError("`vertices` goes with a graph given as (u, v[, weight]) of indices")
    if isinstance(data, str | os.PathLike):
        return Input(None, choices=tuple(Reading.__annotations__))
    if keywords.get("problem") in ("columns", "rows"):
        return Input(_arrays.matrix(data))
    if isinstance(data, Result | Forest) and tasks == ["cluster"]:
        if (forest := data.forest if isinstance(data, Result) else data) is None:
            raise ValueError("this result holds no forest to cut")
        return Input(forest._earlier(), forest._naming)
    if isinstance(data, Result):
        raise TypeError("only `cluster` and `linkage` take a Result; give its `forest`")
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        raise TypeError("a lazy frame holds no data yet; give its collect()")
    if _frames.is_frame(data) and keywords.get("metric") == "precomputed":
        return Input(*_frames.distances(data), "data frame: distances")
    if _frames.is_frame(data):
        return Input(*_frames.read(data, tasks, keywords), (*_frames.CHOICES, "missing"))
    is_points = _arrays.asks_for_points(tasks, keywords)
    is_graph = _arrays.is_sparse(data) or is_networkx(data) or isinstance(data, tuple | Forest)
    if not is_graph and (is_points or tasks == ["cluster"]):
        if keywords.get("metric") == "hamming":
            cells = _categories.of_array(data, keywords.get("missing", []))
            return Input(cells, choices=("missing",))
        return Input(_arrays.points(data))
    if is_points and not (_arrays.is_sparse(data) and keywords.get("metric") == "precomputed"):
        raise TypeError(
            "points are a path, a frame or a dense array with one point a row, and a graph takes "
            'no `metric`; for a sparse matrix of distances, give metric="precomputed"'
        )
    return read_graph(data, keywords, vertices, needs_weights=tasks != ["color"])


def read_graph(
    data: Any, keywords: dict[str, Any], vertices: int | None, needs_weights: bool
) -> Input:
    if _arrays.is_sparse(data):
        return Input(_arrays.edges_of_matrix(data, needs_weights))
    if isinstance(data, Forest):
        columns = data.u, data.v, data.weight
        naming = Naming(data._naming.names, data._naming.point_index)
        return Input(_arrays.edges(columns, len(data.components), needs_weights), naming)
    if is_networkx(data):
        graph = Adjacency(data)
        arrays = graph.arrays(keywords.get("weight_column"), needs_weights)
        return Input(arrays, Naming(graph.nodes), "NetworkX graph", ("weight_column",))
    if isinstance(data, tuple) and len(data) in (2, 3):
        if has_names(data):
            weight = data[2] if len(data) == 3 and needs_weights else None
            return Input(*_columns.edges(data[0], data[1], weight))
        return Input(_arrays.edges(data, vertices, needs_weights))
    raise TypeError(
        "a graph is a path, a sparse matrix, a frame of edges, a NetworkX graph or a tuple "
        "(u, v[, weight]); for the tree of an array of points, give points=True"
    )


def is_networkx(data: object) -> bool:
    return hasattr(data, "is_multigraph")


def has_names(columns: tuple[Any, ...]) -> bool:
    return any(map(_columns.holds_text, columns[:2]))
