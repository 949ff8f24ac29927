"""The hdbscan package's parameters, as those of our estimator."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from .. import estimators

# The package's names of the metrics that this library has, where they differ from its own.
SPELLINGS = {"arccos": "cosine", "infinity": "chebyshev", "p": "minkowski"}
NORMS = ("euclidean", "l2", "manhattan", "cityblock", "l1", "chebyshev", "minkowski")
METRICS = (*NORMS, "cosine", "correlation", "haversine", "hamming", "jaccard", "precomputed")
FOR_SPARSE = ("euclidean", "l2", "cosine")
BY_TREES = ("prims_kdtree", "prims_balltree", "boruvka_kdtree", "boruvka_balltree")


def foreign_setting(clusterer: Any, X: Any) -> str | None:
    """A setting that this library lacks, or a wrong one, which the package then refuses in its words."""
    metric = (
        SPELLINGS.get(clusterer.metric, clusterer.metric)
        if isinstance(clusterer.metric, str)
        else None
    )
    epsilon, counts = (
        clusterer.cluster_selection_epsilon,
        (clusterer.min_cluster_size, clusterer._samples),
    )
    is_ours = {
        "metric": metric in METRICS and not clusterer._metric_kwargs,
        "p": metric != "minkowski" or clusterer.p in (1, 2, np.inf),
        "alpha": clusterer.alpha == 1,
        "algorithm": clusterer.algorithm in ("best", "generic")
        or clusterer.algorithm in BY_TREES
        and metric in (*NORMS, "haversine"),
        "leaf_size": clusterer.leaf_size >= 1,
        "min_samples": all(isinstance(it, int | np.integer) for it in counts)
        and clusterer._samples > 0,
        "min_cluster_size": isinstance(clusterer.min_cluster_size, int | np.integer)
        and clusterer.min_cluster_size > 1,
        "cluster_selection_epsilon": isinstance(epsilon, int | float | np.number)
        and 0 <= epsilon <= clusterer.cluster_selection_epsilon_max,
        "cluster_selection_persistence": clusterer.cluster_selection_persistence >= 0,
        "X": not issparse(X)
        or metric == "precomputed"
        or metric in FOR_SPARSE
        and np.isfinite(X.tocsr().data).all(),
    }
    return next((name for name, holds in is_ours.items() if not holds), None)


def estimator_for(clusterer: Any, points: int) -> estimators.HDBSCAN:
    others = clusterer._samples - clusterer.match_reference_implementation
    return estimators.HDBSCAN(
        clusterer.min_cluster_size,
        min(max(others, 1) + 1, points),
        cluster_selection_epsilon=clusterer.cluster_selection_epsilon,
        max_cluster_size=clusterer.max_cluster_size or None,
        metric=SPELLINGS.get(clusterer.metric, clusterer.metric),
        metric_params={"p": clusterer.p} if clusterer.p else None,
        cluster_selection_method=clusterer.cluster_selection_method,
        allow_single_cluster=bool(clusterer.allow_single_cluster),
        copy=bool(clusterer.prediction_data),
        options=clusterer.options,
    )
