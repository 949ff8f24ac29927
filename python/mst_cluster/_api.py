"""The package's functions. Each makes the config of a job, as the command line does."""

import logging
import os
from typing import Any, Literal, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _frames, _inputs, _native
from ._inputs import Graph, Points
from ._options import Common, Options, Path, Reading, plain
from ._results import Forest, Neighbours, Result, result_of

T = TypeVar("T")
Metric = Literal[
    "euclidean", "manhattan", "cosine", "pearson", "spearman", "haversine", "precomputed"
]

log = logging.getLogger("mst_cluster")


def points_of(data: Any, reading: dict[str, Any], keywords: dict[str, Any]) -> Any:
    if _frames.is_frame(data) and keywords.get("metric") != "precomputed":
        data = _frames.coordinates(data, reading, keywords.get("metric"))
    return _inputs.points(data)


def solve(
    tasks: list[str], data: Any, options: Any, queries: Any = None, **keywords: Any
) -> Result:
    if unknown := set(options).difference(Options.__annotations__):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    keywords, arrays = plain(keywords | options), None
    vertices = keywords.pop("vertices", None)
    reading = {key: keywords[key] for key in Reading.__annotations__ if key in keywords}
    if vertices is not None and not isinstance(data, tuple):
        raise TypeError("`vertices` goes with a graph given as (u, v[, weight])")
    if _inputs.is_graph(data) and "metric" in keywords:
        raise TypeError("`metric` goes with points; a graph has its own weights")
    if isinstance(data, str | os.PathLike):
        keywords["path"] = os.fspath(data)
    elif "points" in tasks or (tasks == ["cluster"] and not _inputs.is_graph(data)):
        arrays = points_of(data, reading, keywords)
    elif keywords.get("problem") in ("columns", "rows"):
        arrays = _inputs.matrix(data)
    else:
        arrays = _inputs.graph(data, vertices, needs_weights=tasks != ["color"])
    if isinstance(queries, str | os.PathLike):
        keywords["queries"], queries = os.fspath(queries), None
    elif queries is not None:
        queries = points_of(_frames.in_order_of(data, queries), reading, keywords)
    is_of_files = "path" in keywords or "queries" in keywords
    choices = _frames.CHOICES if _frames.is_frame(data) else ()
    if not is_of_files and (unused := set(reading).difference(choices)):
        raise TypeError(f"`{min(unused)}` goes with a file, not with arrays")
    datasets, summary, notices = _native.solve(tasks, keywords, arrays, queries)
    for notice in notices:
        log.warning(notice)
    return result_of(datasets, summary)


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
    k: int | None = None,
    approximate: bool = False,
    **options: Unpack[Options],
) -> Forest:
    """The minimum spanning forest of a graph or, with `points` or `metric`, the tree of a point set.

    Ties go to the earlier edge, so the forest is the same on every device. `approximate` stops at
    the forest of the `k` nearest neighbours.
    """
    is_points = points or metric is not None
    if not is_points and (k is not None or approximate):
        raise TypeError("`k` and `approximate` go with points=True")
    tasks = ["mst", "points"] if is_points else ["mst"]
    settings = {"metric": metric, "k": k, "approximate": approximate or None}
    return present(solve(tasks, data, options, maximum=maximum, **settings).forest)


def color(
    graph: Graph,
    *,
    problem: Literal["vertices", "distance-2", "columns", "rows"] = "vertices",
    balance: bool = False,
    effort: Literal["fast", "default", "exact", "best"] = "default",
    theta: int | Literal["cep", "aep"] | None = None,
    bumping: bool | None = None,
    adaptive_decrement: bool | None = None,
    passes: int | None = None,
    **options: Unpack[Options],
) -> NDArray[np.uint32]:
    """A colour for each vertex, from 0, that none of its neighbours has.

    With `problem="columns"`, a colour for each column of a sparse matrix, such that no row has entries
    in two columns of one colour; see `compress`. `balance` evens out the classes.
    """
    return present(solve(["color"], **arguments(locals(), "graph")).color)


def partition(graph: Graph, parts: int, **options: Unpack[Common]) -> NDArray[np.uint32]:
    """A part for each vertex, such that the parts need equal memory and few edges are cut."""
    return present(solve(["partition"], graph, options, parts=parts).part)


def knn(
    points: Points,
    k: int,
    *,
    queries: Points | None = None,
    metric: Metric | None = None,
    **options: Unpack[Options],
) -> Neighbours:
    """Each point's exact `k` nearest others, or each of the `queries`' `k` nearest points.

    Ties go to the lower index.
    """
    return present(solve(["knn", "points"], **arguments(locals(), "points")).knn)


def linkage(
    data: Graph | Points, *, metric: Metric | None = None, **options: Unpack[Options]
) -> NDArray[np.float64]:
    """The single linkage of points, a graph or a saved result, in SciPy's layout."""
    return present(solve(["cluster"], method="single", height=0.0, **locals()).linkage)


def cluster(
    data: Graph | Points,
    *,
    method: Literal["single", "mst-knn", "hdbscan"] | None = None,
    clusters: int | None = None,
    height: float | None = None,
    min_cluster_size: int | None = None,
    min_samples: int | None = None,
    selection: Literal["eom", "leaf"] | None = None,
    epsilon: float | None = None,
    allow_single_cluster: bool | None = None,
    max_cluster_size: int | None = None,
    metric: Metric | None = None,
    **options: Unpack[Options],
) -> NDArray[np.int64]:
    """A label for each point or vertex, from 0; noise is -1. A saved result is cut again.

    The method is single linkage if `clusters` or `height` is given, and otherwise HDBSCAN or the
    saved result's own.
    """
    return present(solve(["cluster"], **locals()).cluster)


def load(path: Path) -> Result:
    """Everything in an `.h5` result."""
    return result_of(*_native.load(path))
