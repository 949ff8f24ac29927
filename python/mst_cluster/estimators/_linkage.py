"""Clusters that are cut from the plain minimum spanning tree."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from .._calls import present
from ._base import Estimator, just_below


class TreeClusters(ClusterMixin, Estimator):  # type: ignore[misc]
    def _fit(self, X: Any, **settings: Any) -> Self:
        result = self._cluster(self._checked(X, ensure_min_samples=2), **settings)
        self.labels_ = np.asarray(result.cluster)
        self._note_recall(result)
        self.n_clusters_ = result.summary["clusters"]
        self.single_linkage_tree_ = present(result.linkage)
        return self


class SingleLinkage(TreeClusters):
    """Exact single linkage, in place of `AgglomerativeClustering(linkage="single")`.

    n_clusters: The number of clusters, or None with a `distance_threshold`.
    distance_threshold: Clusters at this distance or more are not merged.
    min_cluster_size: With a threshold, smaller clusters are noise, as in friends-of-friends.
    linkage, compute_distances: Accepted, and not needed.
    metric: The distance between points, or "precomputed".
    recall: Let a search of embeddings miss neighbours, as long as it finds this share of them.
    n_jobs: Caps the threads. By default all cores are used.
    options: Keywords of any call, such as `{"gpus": [0, 1]}`.

    Fitting gives `labels_`, `n_clusters_`, `children_`, `distances_`, `n_leaves_`, and SciPy's
    linkage matrix as `single_linkage_tree_`.
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        distance_threshold: float | None = None,
        min_cluster_size: int | None = None,
        linkage: str = "single",
        compute_distances: bool = True,
        metric: str = "euclidean",
        n_jobs: int | None = None,
        options: Mapping[str, Any] | None = None,
        recall: float | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance_threshold = distance_threshold
        self.min_cluster_size = min_cluster_size
        self.linkage = linkage
        self.compute_distances = compute_distances
        self.metric = metric
        self.n_jobs = n_jobs
        self.options = options
        self.recall = recall

    def fit(self, X: Any, y: Any = None) -> Self:
        threshold, size = self.distance_threshold, self.min_cluster_size
        if self.linkage != "single":
            raise ValueError(f'`linkage` must be "single", not {self.linkage!r}')
        if (self.n_clusters is None) == (threshold is None):
            raise ValueError("exactly one of `n_clusters` and `distance_threshold` must be None")
        if threshold is None and size is not None:
            raise ValueError("`min_cluster_size` goes with `distance_threshold`")
        height = None if threshold is None else just_below(threshold)
        self._fit(X, clusters=self.n_clusters, height=height, min_cluster_size=size)
        self.children_ = self.single_linkage_tree_[:, :2].astype(np.intp)
        self.distances_ = self.single_linkage_tree_[:, 2]
        self.n_leaves_ = len(self.labels_)
        return self


class MSTkNN(TreeClusters):
    """Keeps the tree's edges between near neighbours, and needs no number of clusters.

    metric: The distance between points, or "precomputed".
    recall: Let a search of embeddings miss neighbours, as long as it finds this share of them.
    n_jobs: Caps the threads. By default all cores are used.
    options: Keywords of any call, such as `{"gpus": [0, 1]}`.

    Fitting gives `labels_`, `n_clusters_`, and SciPy's linkage matrix as `single_linkage_tree_`.
    """

    def __init__(
        self,
        *,
        metric: str = "euclidean",
        n_jobs: int | None = None,
        options: Mapping[str, Any] | None = None,
        recall: float | None = None,
    ) -> None:
        self.metric = metric
        self.n_jobs = n_jobs
        self.options = options
        self.recall = recall

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._fit(X, method="mst-knn")
