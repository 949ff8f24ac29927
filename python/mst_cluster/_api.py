"""The package's functions. Each runs a job, as the command line does."""

# `help` then shows the names of the types, not all that they stand for.
from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _patterns, _ranks
from ._calls import present, solve, takes_collections
from ._inputs import Graph, Points, is_matrix
from ._naming import Naming
from ._native import Job
from ._options import Box, Common, Metric, Options, Path, Unit, grouped, plain
from ._patterns import Pattern, Shape
from ._results import Forest, Neighbours, Pairs, Result, VertexValues, labels_of, result_of

Problem = Literal["vertices", "distance-2", "columns", "rows", "hessian", "both"]
PATTERN_PROBLEMS = ("columns", "rows", "hessian", "both")
Effort = Literal["fast", "default", "exact", "best"]
Method = Literal["single", "mst-knn", "hdbscan", "dbscan"]


@takes_collections
def minimum_spanning_tree(
    data: Graph | Points,
    *,
    maximum: bool = False,
    points: bool = False,
    metric: Metric | None = None,
    unit: Unit | None = None,
    box: Box | None = None,
    recall: float | None = None,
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
    recall: Let a search of embeddings miss neighbours, as long as it finds this share of them.
    approximate: Stop at the forest of the `k` nearest neighbours, which may not be the minimum.
    options: The command line's flags, such as `gpus=[0, 1]`, `cpu=True` or `output="out.h5"`.
    """
    is_points = points or any(it is not None for it in (metric, unit, box, recall))
    if not is_points and (k is not None or approximate):
        raise TypeError("`k` and `approximate` go with points=True")
    search = plain(metric=metric, unit=unit, box=box, recall=recall, k=k, approximate=approximate)
    groups = grouped(options)
    job = Job.forest(maximum, search if is_points else None, groups)
    return present(solve(job, groups, data, options.get("vertices")).forest)


@takes_collections
def color(
    graph: Graph | Pattern,
    *,
    problem: Problem = "vertices",
    shape: Shape | None = None,
    balance: bool = False,
    effort: Effort = "default",
    theta: int | Literal["cep", "aep"] | None = None,
    bumping: bool | None = None,
    adaptive_decrement: bool | None = None,
    passes: int | None = None,
    **options: Unpack[Options],
) -> VertexValues | Any:
    """A colour for each vertex, from 0, that none of its neighbours has.

    problem: "vertices"; "distance-2", where vertices with a common neighbour differ too; or, for
        `compress`, a Jacobian's "columns" or "rows", or a "hessian". With "both" the result is a pair,
        the columns' colours and the rows', and 0 marks those that are in no product.
    graph: For `compress`, also a dense array, or a pair of index arrays (row, column).
    shape: That of a pair of index arrays. The default is the least that holds them.
    balance: Even out the sizes of the classes, without adding a colour.
    effort: "fast", "default", "exact" (smallest-last) or "best".
    theta, bumping, adaptive_decrement, passes: Details of the efforts; see docs/coloring.md.
    options: The command line's flags, such as `gpus=[0, 1]`, `cpu=True` or `output="out.h5"`.
    """
    settings = plain(
        problem=problem,
        balance=balance,
        effort=effort,
        theta=theta,
        bumping=bumping,
        adaptive_decrement=adaptive_decrement,
        passes=passes,
    )
    groups = grouped(options)
    job = Job.colors(settings, groups)
    vertices = options.get("vertices")
    if problem in PATTERN_PROBLEMS and _ranks.CURRENT.get():
        raise ValueError(
            "ranks colour a graph's edges; give a Jacobian or a Hessian to one process"
        )
    if shape is not None and not (isinstance(graph, tuple) and problem in PATTERN_PROBLEMS):
        raise TypeError("`shape` goes with a Jacobian or a Hessian that is a pair of index arrays")
    if shape is not None and problem != "hessian":
        graph = _patterns.entries(graph, shape)
    elif problem == "hessian" and (shape is not None or is_matrix(graph)):
        row, column, shape = _patterns.places(graph, shape)
        _patterns.check_is_square(shape)
        graph, vertices = (row, column), shape[0]
    result = solve(job, groups, graph, vertices)
    if problem != "both":
        return present(result.color)
    colors, columns = present(result.color), result.summary["columns"]
    return colors[:columns], colors[columns:]


def partition(graph: Graph, parts: int, **options: Unpack[Common]) -> VertexValues:
    """A part for each vertex, such that the parts need equal memory and few edges are cut."""
    groups = grouped({**options, "parts": parts})
    return present(solve(Job.partition(groups), groups, graph, options.get("vertices")).part)


@takes_collections
def knn(
    points: Points,
    k: int,
    *,
    queries: Points | None = None,
    metric: Metric | None = None,
    unit: Unit | None = None,
    box: Box | None = None,
    recall: float | None = None,
    **options: Unpack[Options],
) -> Neighbours:
    """Each point's exact `k` nearest others, or each of the `queries`' `k` nearest points.

    Ties go to the lower index. For many searches of the same points, use an `Index`. With a
    `recall`, such as 0.98, a search of embeddings need find only that share of the neighbours.
    """
    groups = grouped(options)
    job = Job.neighbours(plain(k=k, metric=metric, unit=unit, box=box, recall=recall), groups)
    return present(solve(job, groups, points, options.get("vertices"), queries).knn)


@takes_collections
def pairs(
    points: Points,
    radius: float,
    *,
    metric: Metric | None = None,
    unit: Unit | None = None,
    box: Box | None = None,
    recall: float | None = None,
    **options: Unpack[Options],
) -> Pairs:
    """All pairs of points that are at most `radius` apart, as the arrays `(u, v, distance)`.

    In each pair u < v, and the pairs are sorted. More than the memory holds are refused. With a
    `recall`, such as 0.98, a search of embeddings need find only that share of the pairs.
    """
    groups = grouped(options)
    job = Job.pairs(
        plain(radius=radius), plain(metric=metric, unit=unit, box=box, recall=recall), groups
    )
    return present(solve(job, groups, points, options.get("vertices")).pairs)


def linkage(
    data: Graph | Points | Result,
    *,
    metric: Metric | None = None,
    unit: Unit | None = None,
    box: Box | None = None,
    recall: float | None = None,
    **options: Unpack[Options],
) -> NDArray[np.float64]:
    """The single linkage of points, a graph, a `Forest` or a `Result`, in SciPy's layout.

    The heights of an HDBSCAN result's tree are mutual reachabilities.
    """
    distance, groups = plain(metric=metric, unit=unit, box=box, recall=recall), grouped(options)
    job = Job.clusters({"method": "single", "height": 0.0}, distance, False, groups)
    return present(solve(job, groups, data, options.get("vertices")).linkage)


@takes_collections
def cluster(
    data: Graph | Points | Result,
    *,
    method: Method | None = None,
    clusters: int | Sequence[int] | None = None,
    height: float | Sequence[float] | None = None,
    min_cluster_size: int | Sequence[int] | None = None,
    min_samples: int | None = None,
    selection: Literal["eom", "leaf"] | None = None,
    epsilon: float | None = None,
    allow_single_cluster: bool | None = None,
    max_cluster_size: int | None = None,
    assign_noise: bool | None = None,
    seeds: Path | ArrayLike | None = None,
    keep_names: Path | None = None,
    metric: Metric | None = None,
    unit: Unit | None = None,
    box: Box | None = None,
    recall: float | None = None,
    **options: Unpack[Options],
) -> VertexValues:
    """A label for each point or vertex, from 0; noise is -1.

    With a list for `clusters`, `height` or `min_cluster_size`, the result has a column for each.

    data: Points or a graph. A `Forest`, a `Result` or a result's path is cut again, and no distance
        is computed.
    method: "hdbscan", "dbscan", "single" or "mst-knn". The default is "single" if `clusters` or
        `height` is given, and otherwise a result's own method, or "hdbscan".
    clusters: Cut the single linkage into this many clusters.
    height: Make all merges of the single linkage up to and including this distance.
    min_cluster_size: Smaller clusters are noise. The default is 5 for HDBSCAN, and 1 with `height`.
    min_samples: The points within a point's core distance, itself included. The default is
        `min_cluster_size`. For DBSCAN, those within `epsilon` that make a core point; by default 5.
    selection: "eom" takes the most stable clusters, and "leaf" the smallest.
    epsilon: DBSCAN's radius. HDBSCAN reports clusters as one if they part at a smaller distance.
    allow_single_cluster: Let the whole set be one cluster.
    max_cluster_size: The largest cluster that "eom" takes.
    assign_noise: Give each noise point the cluster that the tree joins it to first. The result's
        `is_assigned` tells those points from members.
    seeds: Your own labels, to spread along the tree in place of a method: an integer for each
        vertex, with -1 for none, a series, or the path of a table of names and labels.
    keep_names: The path of an earlier result, whose numbers the clusters keep.
    metric: The distance between points. The default is "euclidean".
    unit: "km" or "m" for "haversine"; "share" divides "hamming" by the number of columns.
    box: The side of a periodic box, or one side for each axis.
    recall: Let a search of embeddings miss neighbours, as long as it finds this share of them.
    options: The command line's flags, such as `gpus=[0, 1]`, `cpu=True` or `output="out.h5"`.
    """
    labels = None if isinstance(seeds, str | os.PathLike) else seeds
    if labels is not None and method is not None:
        raise ValueError("seeds take the place of a method; leave out `method`")
    if not isinstance(keep_names, str | os.PathLike | None):
        raise TypeError("`keep_names` is the path of an .h5 result, which `output=` writes")
    settings = plain(
        method=method or (None if labels is None else "seeds"),
        clusters=clusters,
        height=height,
        min_cluster_size=min_cluster_size,
        min_samples=min_samples,
        selection=selection,
        epsilon=epsilon,
        allow_single_cluster=allow_single_cluster,
        max_cluster_size=max_cluster_size,
        assign_noise=assign_noise,
        seeds=seeds if labels is None else None,
        keep_names=keep_names,
    )
    distance, groups = plain(metric=metric, unit=unit, box=box, recall=recall), grouped(options)
    job = Job.clusters(settings, distance, True, groups)
    return labels_of(solve(job, groups, data, options.get("vertices"), seeds=labels))


def load(path: Path) -> Result:
    """Everything in an `.h5` result."""
    result = result_of(_native.load(path), Naming(), Naming())
    return replace(result, _path=os.path.abspath(path))
