"""Telling the kinds of input apart."""

import os
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from . import _arrays, _columns, _frames, _native
from ._adjacency import Adjacency
from ._arrays import Sparse
from ._naming import Naming
from ._options import Path, Reading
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
    arrays: _arrays.Arrays | _native.Table | None
    """None for a file."""
    naming: Naming = field(default_factory=Naming)
    read_as: str = "arrays"
    choices: tuple[str, ...] = ()
    """The keywords for reading that apply to it."""

    def for_native(self, is_written: bool) -> tuple[Any, Any, str] | None:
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
    if _frames.is_frame(data):
        table, naming = _frames.read(data, tasks, keywords)
        return Input(table, naming, table.read_as, _frames.CHOICES)
    is_points = _arrays.asks_for_points(tasks, keywords)
    is_graph = _arrays.is_sparse(data) or is_networkx(data) or isinstance(data, tuple | Forest)
    if not is_graph and (is_points or tasks == ["cluster"]):
        points = _frames.read_array(data, tasks, keywords)
        return Input(
            points, read_as=getattr(points, "read_as", "arrays"), choices=_frames.OF_VALUES
        )
    if is_points and not (_arrays.is_sparse(data) and keywords.get("metric") == "precomputed"):
        raise TypeError(
            "points are a path, a frame or a dense array with one point a row, and a graph takes "
            'no `metric`; for a sparse matrix of distances, give metric="precomputed"'
        )
    return read_graph(data, tasks, keywords, vertices)


def read_graph(
    data: Any, tasks: list[str], keywords: dict[str, Any], vertices: int | None
) -> Input:
    needs_weights = tasks != ["color"]
    if _arrays.is_sparse(data):
        return Input(_arrays.edges_of_matrix(data, needs_weights))
    if isinstance(data, Forest):
        columns = data.u, data.v, data.weight
        naming = Naming(data._naming.names, data._naming.point_index)
        return Input(_arrays.edges(columns, len(data.components), needs_weights), naming)
    if is_networkx(data):
        graph = Adjacency(data)
        arrays, read_as = graph.arrays(tasks, keywords)
        return Input(arrays, Naming(graph.nodes), read_as, ("weight_column", "decimal_comma"))
    if isinstance(data, tuple) and len(data) in (2, 3):
        if has_names(data):
            return Input(*_frames.read_named_edges(data, tasks, keywords), choices=("missing",))
        return Input(_arrays.edges(data, vertices, needs_weights))
    raise TypeError(
        "a graph is a path, a sparse matrix, a frame of edges, a NetworkX graph or a tuple "
        "(u, v[, weight]); for the tree of an array of points, give points=True"
    )


def is_networkx(data: object) -> bool:
    return hasattr(data, "is_multigraph")


def has_names(columns: tuple[Any, ...]) -> bool:
    return any(map(_columns.holds_text, columns[:2]))
