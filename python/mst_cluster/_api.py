"""The package's functions. Each makes the config of a job, as the command line does."""

import json
import logging
import os
from collections.abc import Mapping
from typing import Any, Literal, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _inputs, _native
from ._inputs import Graph, Points
from ._options import Common, Options, Path, config, table
from ._results import Forest, Neighbours, Result, result_of

T = TypeVar("T")
Metric = Literal[
    "euclidean", "manhattan", "cosine", "pearson", "spearman", "haversine", "precomputed"
]

log = logging.getLogger("mst_cluster")


def solve(data: Any, options: Mapping[str, Any], **tasks: dict[str, Any]) -> Result:
    options = dict(options)
    vertices = options.pop("vertices", None)
    if vertices is not None and not isinstance(data, tuple):
        raise TypeError("`vertices` goes with a graph given as (u, v[, weight])")
    settings, arrays = config(options) | tasks, None
    if isinstance(data, str | os.PathLike):
        settings["input"]["path"] = os.fspath(data)
    elif settings["input"]:
        raise TypeError(f"`{min(settings['input'])}` goes with a file, not with arrays")
    else:
        arrays = _inputs.points(data) if "points" in tasks else _inputs.graph(data, vertices)
    datasets, summary, notices = _native.solve(json.dumps(settings), arrays)
    for notice in notices:
        log.warning(notice)
    return result_of(datasets, summary)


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
    tasks = {"mst": table(maximum=maximum)}
    if points or metric is not None:
        tasks["points"] = table(metric=metric, k=k, approximate=approximate)
    elif k is not None or approximate:
        raise TypeError("`k` and `approximate` go with points=True")
    return present(solve(data, options, **tasks).forest)


def color(
    graph: Graph,
    *,
    effort: Literal["fast", "default", "exact", "best"] = "default",
    theta: int | Literal["cep", "aep"] | None = None,
    bumping: bool | None = None,
    passes: int | None = None,
    **options: Unpack[Options],
) -> NDArray[np.uint32]:
    """A colour for each vertex, from 0, that none of its neighbours has."""
    task = table(effort=effort, theta=theta, bumping=bumping, passes=passes)
    return present(solve(graph, options, color=task).color)


def partition(graph: Graph, parts: int, **options: Unpack[Common]) -> NDArray[np.uint32]:
    """A part for each vertex, such that the parts need equal memory and few edges are cut."""
    return present(solve(graph, {**options, "parts": parts}, partition={}).part)


def knn(
    points: Points, k: int, *, metric: Metric = "euclidean", **options: Unpack[Options]
) -> Neighbours:
    """Each point's exact `k` nearest others. Ties go to the lower index."""
    return present(solve(points, options, points=table(metric=metric, k=k), knn={}).knn)


def tree_tasks(data: object, metric: Metric | None) -> dict[str, dict[str, Any]]:
    if not _inputs.is_graph(data):
        return {"points": table(metric=metric)}
    if metric is not None:
        raise TypeError("`metric` goes with points; a graph has its own weights")
    return {"mst": {}}


def linkage(
    data: Graph | Points, *, metric: Metric | None = None, **options: Unpack[Options]
) -> NDArray[np.float64]:
    """The single linkage of points, a graph in memory or a saved result, in SciPy's layout."""
    uncut = table(method="single", height=0.0)
    return present(solve(data, options, cluster=uncut, **tree_tasks(data, metric)).linkage)


def cluster(
    data: Graph | Points,
    *,
    method: Literal["single", "mst-knn", "hdbscan"] | None = None,
    clusters: int | None = None,
    height: float | None = None,
    min_cluster_size: int | None = None,
    min_samples: int | None = None,
    metric: Metric | None = None,
    **options: Unpack[Options],
) -> NDArray[np.int64]:
    """A label for each point or vertex, from 0; noise is -1. A saved result is cut again.

    The method is single linkage if `clusters` or `height` is given, and otherwise HDBSCAN.
    """
    cut = table(method=method, clusters=clusters, height=height)
    task = cut | table(min_cluster_size=min_cluster_size, min_samples=min_samples)
    return present(solve(data, options, cluster=task, **tree_tasks(data, metric)).cluster)


def load(path: Path) -> Result:
    """Everything in an `.h5` result."""
    return result_of(*_native.load(path))
