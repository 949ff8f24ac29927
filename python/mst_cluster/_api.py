"""The package's functions. Each makes the config of a job, as the command line does."""

# `help` then shows the names of the types, not all that they stand for.
from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _frames, _inputs, _native, _resident
from ._inputs import Graph, Input, Points
from ._naming import Naming
from ._options import Common, Options, Path, Reading, plain
from ._results import Forest, Neighbours, Result, VertexValues, result_of

T = TypeVar("T")
Metric = Literal[
    "euclidean",
    "l2",
    "manhattan",
    "cityblock",
    "l1",
    "chebyshev",
    "cosine",
    "pearson",
    "correlation",
    "spearman",
    "haversine",
    "hamming",
    "jaccard",
    "tanimoto",
    "precomputed",
]
Unit = Literal["radians", "km", "m", "share"]
Box = float | Sequence[float]
Problem = Literal["vertices", "distance-2", "columns", "rows"]
Effort = Literal["fast", "default", "exact", "best"]
Method = Literal["single", "mst-knn", "hdbscan"]


def solve(
    tasks: list[str], data: Any, options: Any, queries: Any = None, **keywords: Any
) -> Result:
    if unknown := set(options).difference(Options.__annotations__):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    keywords = plain(keywords | options)
    if place := _resident.common_place(data, queries):
        on_host = partial(solve_on_host, tasks, keywords)
        return _resident.solve(place, tasks, data, queries, keywords, on_host)
    return result_of(*solve_on_host(tasks, keywords, data, queries))


def solve_on_host(
    tasks: list[str], keywords: dict[str, Any], data: Any, queries: Any
) -> tuple[dict[str, Any], str, Naming, Naming]:
    given = _inputs.read(data, tasks, keywords, keywords.pop("vertices", None))
    others = Input(None)
    if given.arrays is None:
        keywords["path"] = os.fspath(data)
    if queries is not None:
        others = _inputs.read(_frames.in_order_of(data, queries), tasks, keywords, None)
        if others.arrays is None:
            keywords["queries"] = os.fspath(queries)
    if unused := (keywords.keys() & Reading.__annotations__) - {*given.choices, *others.choices}:
        raise TypeError(f"`{min(unused)}` goes with a file, not with this input")
    inputs = (it.for_native(is_written="output" in keywords) for it in (given, others))
    return *_native.solve(tasks, keywords, *inputs), given.naming, others.naming


def arguments(given: dict[str, Any], data: str) -> dict[str, Any]:
    """A function's `locals()` as those of `solve`, so that its signature alone names a setting."""
    return {"data" if name == data else name: value for name, value in given.items()}


def present(value: T | None) -> T:
    assert value is not None, "a task always gives its result"
    return value


def minimum_spanning_tree(
    data: Graph | Points,
    *,
    maximum: bool = False,
    points: bool = False,
    metric: Metric | None = None,
    unit: Unit | None = None,
    box: Box | None = None,
    k: int | None = None,
    approximate: bool = False,
    **options: Unpack[Options],
) -> Forest:
    """The minimum spanning forest of a graph, or the tree of a point set.

    Ties go to the earlier edge, so the forest is the same on every device.

    data: A graph; with `points=True` or a `metric`, points.
    maximum: Find the heaviest forest of a graph instead.
    metric: The distance between points. The default is "euclidean".
    unit: "km" or "m" for "haversine"; "share" divides "hamming" by the number of columns.
    box: The side of a periodic box, or one side for each axis.
    approximate: Stop at the forest of the `k` nearest neighbours, which may not be the minimum.
    options: The command line's flags, such as `gpus=[0, 1]`, `cpu=True` or `output="out.h5"`.
    """
    is_points = points or any(it is not None for it in (metric, unit, box))
    if not is_points and (k is not None or approximate):
        raise TypeError("`k` and `approximate` go with points=True")
    tasks = ["mst", "points"] if is_points else ["mst"]
    settings = {
        "metric": metric,
        "unit": unit,
        "box": box,
        "k": k,
        "approximate": approximate or None,
    }
    return present(solve(tasks, data, options, maximum=maximum, **settings).forest)


def color(
    graph: Graph,
    *,
    problem: Problem = "vertices",
    balance: bool = False,
    effort: Effort = "default",
    theta: int | Literal["cep", "aep"] | None = None,
    bumping: bool | None = None,
    adaptive_decrement: bool | None = None,
    passes: int | None = None,
    **options: Unpack[Options],
) -> VertexValues:
    """A colour for each vertex, from 0, that none of its neighbours has.

    problem: "vertices"; "distance-2", where vertices with a common neighbour differ too; or the
        "columns" or "rows" of a sparse matrix, for `compress`.
    balance: Even out the sizes of the classes, without adding a colour.
    effort: "fast", "default", "exact" (smallest-last) or "best".
    theta, bumping, adaptive_decrement, passes: Details of the efforts; see docs/coloring.md.
    options: The command line's flags, such as `gpus=[0, 1]`, `cpu=True` or `output="out.h5"`.
    """
    return present(solve(["color"], **arguments(locals(), "graph")).color)


def partition(graph: Graph, parts: int, **options: Unpack[Common]) -> VertexValues:
    """A part for each vertex, such that the parts need equal memory and few edges are cut."""
    return present(solve(["partition"], graph, options, parts=parts).part)


def knn(
    points: Points,
    k: int,
    *,
    queries: Points | None = None,
    metric: Metric | None = None,
    unit: Unit | None = None,
    box: Box | None = None,
    **options: Unpack[Options],
) -> Neighbours:
    """Each point's exact `k` nearest others, or each of the `queries`' `k` nearest points.

    Ties go to the lower index.
    """
    return present(solve(["knn", "points"], **arguments(locals(), "points")).knn)


def linkage(
    data: Graph | Points | Result,
    *,
    metric: Metric | None = None,
    unit: Unit | None = None,
    box: Box | None = None,
    **options: Unpack[Options],
) -> NDArray[np.float64]:
    """The single linkage of points, a graph, a `Forest` or a `Result`, in SciPy's layout.

    The heights of an HDBSCAN result's tree are mutual reachabilities.
    """
    return present(solve(["cluster"], method="single", height=0.0, **locals()).linkage)


def cluster(
    data: Graph | Points | Result,
    *,
    method: Method | None = None,
    clusters: int | None = None,
    height: float | None = None,
    min_cluster_size: int | None = None,
    min_samples: int | None = None,
    selection: Literal["eom", "leaf"] | None = None,
    epsilon: float | None = None,
    allow_single_cluster: bool | None = None,
    max_cluster_size: int | None = None,
    metric: Metric | None = None,
    unit: Unit | None = None,
    box: Box | None = None,
    **options: Unpack[Options],
) -> VertexValues:
    """A label for each point or vertex, from 0; noise is -1.

    data: Points or a graph. A `Forest`, a `Result` or a result's path is cut again, and no distance
        is computed.
    method: "hdbscan", "single" or "mst-knn". The default is "single" if `clusters` or `height` is
        given, and otherwise a result's own method, or "hdbscan".
    clusters: Cut the single linkage into this many clusters.
    height: Make all merges of the single linkage up to and including this distance.
    min_cluster_size: Smaller clusters are noise. The default is 5 for HDBSCAN, and 1 with `height`.
    min_samples: The points within a point's core distance, itself included. The default is
        `min_cluster_size`.
    selection: "eom" takes the most stable clusters, and "leaf" the smallest.
    epsilon: Report clusters as one if they part at a smaller distance.
    allow_single_cluster: Let the whole set be one cluster.
    max_cluster_size: The largest cluster that "eom" takes.
    metric: The distance between points. The default is "euclidean".
    unit: "km" or "m" for "haversine"; "share" divides "hamming" by the number of columns.
    box: The side of a periodic box, or one side for each axis.
    options: The command line's flags, such as `gpus=[0, 1]`, `cpu=True` or `output="out.h5"`.
    """
    return present(solve(["cluster"], only_labels=True, **locals()).cluster)


def load(path: Path) -> Result:
    """Everything in an `.h5` result."""
    return result_of(*_native.load(path), Naming(), Naming())
