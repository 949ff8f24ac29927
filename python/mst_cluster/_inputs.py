"""Telling the kinds of input apart."""

import os
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, runtime_checkable

from numpy.typing import ArrayLike

from . import _arrays, _columns, _frames
from ._arrays import Sparse
from ._naming import Naming
from ._options import Path, Reading
from ._results import Forest, Result


class Frame(Protocol):
    @property
    def dtypes(self) -> Any: ...


@runtime_checkable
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


def read(data: Any, tasks: list[str], keywords: dict[str, Any], vertices: int | None) -> Input:
    is_points, needs_weights = "points" in tasks or "metric" in keywords, tasks != ["color"]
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
    if _frames.is_frame(data):
        return Input(*_frames.read(data, tasks, keywords), _frames.CHOICES)
    if not isinstance(data, tuple | Sparse | NetworkX | Forest | Result):
        if is_points or tasks == ["cluster"]:
            return Input(_arrays.points(data))
    elif is_points and not (isinstance(data, Sparse) and keywords.get("metric") == "precomputed"):
        raise TypeError(
            "points are a path, a frame or a dense array with one point a row, and a graph takes "
            'no `metric`; for a sparse matrix of distances, give metric="precomputed"'
        )
    elif isinstance(data, Sparse):
        return Input(_arrays.edges_of_matrix(data, needs_weights))
    elif isinstance(data, Forest):
        columns = data.u, data.v, data.weight
        naming = Naming(data._naming.names, data._naming.point_index)
        return Input(_arrays.edges(columns, len(data.components), needs_weights), naming)
    elif isinstance(data, NetworkX):
        return of_networkx(data, keywords.get("weight_column"), needs_weights)
    elif isinstance(data, tuple) and len(data) in (2, 3):
        if has_names(data):
            weight = data[2] if len(data) == 3 and needs_weights else None
            return Input(_columns.edges(data[0], data[1], weight))
        return Input(_arrays.edges(data, vertices, needs_weights))
    raise TypeError(
        "a graph is a path, a sparse matrix, a frame of edges, a NetworkX graph or a tuple "
        "(u, v[, weight]); for the tree of an array of points, give points=True"
    )


def has_names(columns: tuple[Any, ...]) -> bool:
    return any(map(_columns.holds_text, columns[:2]))


def ends_in(graph: Any, edges: list[tuple[Any, ...]]) -> tuple[list[int], list[int]]:
    """The places of these edges' ends among a NetworkX graph's nodes."""
    places = {node: place for place, node in enumerate(graph)}
    return [places[edge[0]] for edge in edges], [places[edge[1]] for edge in edges]


def of_networkx(graph: Any, attribute: str | int | None, needs_weights: bool) -> Input:
    name = "weight" if attribute is None else attribute
    edges = list(graph.edges(data=name))
    columns: tuple[list[Any], ...] = ends_in(graph, edges)
    if needs_weights and attribute != "none":
        weights = [edge[2] for edge in edges]
        missing = weights.count(None)
        if missing == 0:
            columns += (weights,)
        elif missing < len(edges) or attribute is not None:
            raise ValueError(
                f"the edge {edges[weights.index(None)][:2]} has no {name!r}; "
                'give weight_column="none" for weights of 1'
            )
    arrays = _arrays.edges(columns, len(graph), needs_weights)
    return Input(arrays, Naming(list(graph)), "NetworkX graph", ("weight_column",))
