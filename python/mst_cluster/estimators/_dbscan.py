"""Clusters of the points that have enough others within one radius."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from .._calls import present, solve
from .._native import Job
from .._options import grouped, plain
from ._base import Estimator, own_parameters


class DBSCAN(ClusterMixin, Estimator):  # type: ignore[misc]
    """Exact DBSCAN, in place of scikit-learn's. A border point goes to its nearest core point.

    eps: Points at this distance or less are neighbours.
    min_samples: The neighbours that make a core point, itself included.
    metric: The distance between points, or "precomputed".
    metric_params, p: The exponent of "minkowski", and the `box` of periodic points.
    algorithm, leaf_size: Accepted, and not needed.
    recall: Let a search of embeddings miss neighbours, as long as it finds this share of them.
    n_jobs: Caps the threads. By default all cores are used.
    options: Keywords of any call, such as `{"gpus": [0, 1]}`.

    Fitting gives `labels_`, `core_sample_indices_`, and those points' rows as `components_`.
    """

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: str = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
        options: Mapping[str, Any] | None = None,
        recall: float | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.n_jobs = n_jobs
        self.options = options
        self.recall = recall

    def fit(self, X: Any, y: Any = None) -> Self:
        points, groups = self._checked(X), grouped(self._options())
        settings = plain(method="dbscan", epsilon=self.eps, min_samples=self.min_samples)
        search = self._distance() | plain(recall=self.recall)
        with own_parameters(epsilon="eps"):
            result = solve(Job.clusters(settings, search, True, groups), groups, points)
        self.labels_ = np.asarray(result.cluster)
        self._note_recall(result)
        self.core_sample_indices_ = np.flatnonzero(present(result.is_core))
        # The checked places are in degrees.
        rows = points[self.core_sample_indices_]
        self.components_ = np.radians(rows) if self.metric == "haversine" else rows
        return self
