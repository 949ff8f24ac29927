"""New points and soft clusters, by the hdbscan package's definitions, for all points at once."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ._hierarchy import Floats
from ._package import borrowed
from ._trees import Indices
from .hdbscan_ import HDBSCAN

Function = TypeVar("Function", bound=Callable[..., Any])
# The package's guard against dividing by 0.
TINY = 1e-8
# Soft clusters are worked out for so many pairs of a point and a cluster at a time.
BATCH_VALUES = 1 << 20


def for_our_fits(function: Function) -> Function:
    """The package's function of the same name takes any other clusterer."""

    @functools.wraps(function)
    def either(clusterer: Any, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(clusterer, HDBSCAN) and clusterer._can_place_points():
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                return function(clusterer, *arguments, **keywords)
        return borrowed("hdbscan", function.__name__)(clusterer, *arguments, **keywords)

    return cast(Function, either)


def checked(clusterer: HDBSCAN, points: Any) -> NDArray[Any]:
    queries = np.asarray(points)
    if queries.ndim != 2 or queries.shape[1] != clusterer._raw_data.shape[1]:
        raise ValueError("the new points do not have the dimensions of the fitted ones")
    return queries


def has_no_clusters(clusterer: HDBSCAN, outcome: str) -> bool:
    if len(clusterer._hierarchy.parents) == 1:
        warnings.warn(f"the clusterer has no clusters, so new points are {outcome}", stacklevel=4)
    return len(clusterer._hierarchy.parents) == 1


def attach(clusterer: HDBSCAN, queries: NDArray[Any]) -> tuple[Indices, Floats, NDArray[np.bool_]]:
    """The fitted point that each new one reaches first, the density at which it does, and whether it
    is a copy of a fitted one."""
    samples = clusterer.min_samples or clusterer.min_cluster_size
    distances, near = clusterer._nearest(queries, 2 * samples)
    own_cores = distances[:, [min(samples, distances.shape[1] - 1)]]
    reaches = np.maximum(np.maximum(clusterer._placing_cores[near], own_cores), distances)
    first = np.arange(len(near)), reaches.argmin(axis=1)
    return near[first], np.minimum(1 / reaches[first], np.finfo(float).max), distances[:, 0] == 0


@for_our_fits
def approximate_predict(
    clusterer: HDBSCAN, points_to_predict: Any, return_connecting_points: bool = False
) -> tuple[NDArray[Any], ...]:
    """The cluster that each new point would have joined, and the strength of its membership.

    return_connecting_points: Also give the fitted point through which each one joins.
    """
    queries, tree = checked(clusterer, points_to_predict), clusterer._hierarchy
    labels, strengths = np.full(len(queries), -1), np.zeros(len(queries))
    points = labels
    if not has_no_clusters(clusterer, "noise"):
        points, densities, _ = attach(clusterer, queries)
        labels = tree.labels[tree.home_at(points, densities)]
        if 0 in tree.selected:
            # A single cluster holds every point, but only its densest are members.
            least = tree.exits[clusterer.labels_ == 0].min(initial=np.inf)
            labels[np.minimum(densities, tree.exits[points]) < least] = -1
        # Noise takes the last of these.
        deaths = np.append(tree.deaths[tree.selected], np.inf)[labels]
        strengths = np.where(deaths > 0, np.minimum(densities, deaths) / deaths, 1.0)
    found = labels.astype(np.int32), strengths, points.astype(np.int32)
    return found if return_connecting_points else found[:2]


@for_our_fits
def approximate_predict_scores(clusterer: HDBSCAN, points_to_predict: Any) -> Floats:
    """The GLOSH score that each new point would have had. Outliers score high."""
    queries, tree = checked(clusterer, points_to_predict), clusterer._hierarchy
    if has_no_clusters(clusterer, "outliers"):
        return np.ones(len(queries))
    points, densities, is_copy = attach(clusterer, queries)
    peaks = tree.peaks[tree.homes[points]]
    return np.where(peaks > 0, 1 - np.where(is_copy, tree.exits[points], densities) / peaks, 0.0)


@for_our_fits
def membership_vector(clusterer: HDBSCAN, points_to_predict: Any) -> Floats:
    """Soft clusters: a row for each new point, whose sum is the probability that it is in any."""
    queries, tree = checked(clusterer, points_to_predict), clusterer._hierarchy
    if not len(tree.selected):
        return np.zeros((len(queries), 0))
    points, densities, _ = attach(clusterer, queries)

    def weigh(closeness: Floats, partings: Floats, deaths: Floats) -> Floats:
        gaps = deaths - partings
        return np.asarray(
            closeness**0.5 * softmax(deaths / np.where(gaps > 0, gaps, TINY), axis=1) ** 2
        )

    return memberships(clusterer, queries, points, np.minimum(densities, tree.exits[points]), weigh)


@for_our_fits
def all_points_membership_vectors(clusterer: HDBSCAN) -> Floats:
    """The soft clusters of the fitted points. Rows that were not finite belong to none."""
    tree, points = clusterer._hierarchy, clusterer._finite_rows
    if not len(tree.selected):
        return np.zeros(len(tree.homes))

    def weigh(closeness: Floats, partings: Floats, deaths: Floats) -> Floats:
        shares = np.where(partings >= deaths, 1.0, (deaths + TINY) / partings)
        return np.asarray(closeness * np.exp(np.exp(-shares)))

    found = memberships(clusterer, clusterer._raw_data[points], points, tree.exits[points], weigh)
    if len(points) == len(tree.homes):
        return found
    every = np.zeros((len(tree.homes), len(tree.selected)))
    every[points] = found
    return every


def memberships(
    clusterer: HDBSCAN,
    queries: NDArray[Any],
    points: Indices,
    densities: Floats,
    weigh: Callable[[Floats, Floats, Floats], Floats],
) -> Floats:
    """Each query leaves the tree beside one of the fitted `points`, at one of the `densities`."""
    tree, values = clusterer._hierarchy, clusterer._distances_to_exemplars(queries)
    # Among copies the density is infinite, and their ratios would be NaN.
    most = np.finfo(np.float32).max
    step = max(1, BATCH_VALUES // values.shape[1])
    for rows in (slice(first, first + step) for first in range(0, len(values), step)):
        homes, own = tree.homes[points[rows]], np.minimum(densities[rows], most)
        partings, deaths = tree.parting_densities(homes, own), np.minimum(tree.deaths, most)
        nearest = values[rows].min(axis=1, keepdims=True)
        closeness = np.where(values[rows] == nearest, 1.0, nearest / values[rows])
        weights = weigh(np.maximum(closeness, np.finfo(float).tiny), partings, deaths[homes, None])
        longest = np.maximum(own, deaths[tree.selected[partings.argmax(axis=1)]])
        values[rows] = weights * (partings.max(axis=1) / longest / weights.sum(axis=1))[:, None]
    return values


def __getattr__(name: str) -> Any:
    return borrowed("hdbscan.prediction", name)
