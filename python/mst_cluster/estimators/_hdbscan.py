"""HDBSCAN, with scikit-learn's parameters and the hdbscan package's further results."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import ClusterMixin
from sklearn.metrics import pairwise_distances_chunked
from sklearn.utils.validation import check_is_fitted

from .. import _native
from .._calls import present
from .._options import grouped, plain
from .._results import Neighbours, Result
from ._base import Estimator, just_below

# scikit-learn's labels for rows that cannot be clustered.
INFINITE, MISSING = -2, -3
# The parameters that choose among the clusters of a tree, and our names for them.
SELECTING = {
    "min_cluster_size": "min_cluster_size",
    "cluster_selection_epsilon": "epsilon",
    "max_cluster_size": "max_cluster_size",
    "cluster_selection_method": "selection",
    "allow_single_cluster": "allow_single_cluster",
}


def rows_with(X: Any, is_such: Callable[[Any], Any]) -> Any:
    if not issparse(X):
        return is_such(X).any(1)
    return np.diff(np.r_[0, is_such(X.data).cumsum()][X.indptr]) > 0


class Rows:
    """Sets aside the rows that are not finite, and puts results back among them."""

    def __init__(self, X: Any, is_distances: bool) -> None:
        self.faults: NDArray[np.int64] | None = None
        if not is_distances and not np.isfinite(X.data if issparse(X) else X).all():
            faults = [rows_with(X, np.isnan), rows_with(X, np.isinf)]
            self.faults = np.select(faults, [MISSING, INFINITE])

    def finite(self, X: Any) -> Any:
        return X if self.faults is None else X[self.faults == 0]

    def labels(self, labels: Any) -> NDArray[np.int64]:
        if self.faults is None:
            return np.asarray(labels)
        spread = self.faults.copy()
        spread[self.faults == 0] = labels
        return spread

    def scores(self, scores: Any, if_infinite: float = 0.0) -> NDArray[np.float64]:
        scores = np.asarray(scores)
        if self.faults is None:
            return np.asarray(scores)
        spread = np.full((len(self.faults), *scores.shape[1:]), if_infinite)
        spread[self.faults == MISSING], spread[self.faults == 0] = np.nan, scores
        return spread


@dataclass(frozen=True)
class Fit:
    """A result, and its condensed tree once that is needed."""

    result: Result
    settings: dict[str, Any]

    @cached_property
    def tree(self) -> "_native.Hierarchy":
        earlier = present(self.result.forest)._earlier()
        return _native.Job.clusters(self.settings, {}, False, grouped({})).condense(
            earlier.columns, earlier.cores
        )

    def __reduce__(self) -> Any:
        return Fit, (self.result, self.settings)


class HDBSCAN(ClusterMixin, Estimator):  # type: ignore[misc]
    """Exact HDBSCAN, in place of scikit-learn's class of this name.

    min_cluster_size: Smaller clusters are noise, with the label -1.
    min_samples: The points within a point's core distance, itself included; the hdbscan package
        counts one fewer. The default is `min_cluster_size`.
    cluster_selection_epsilon, max_cluster_size, cluster_selection_method, allow_single_cluster,
        store_centers: As in scikit-learn.
    metric, metric_params: The distance between points, or "precomputed".
    copy: Keep a copy of the points for `predict`, instead of the array itself.
    alpha: Must be 1.
    algorithm, leaf_size, prediction_data: Accepted, and not needed.
    recall: Let a search of embeddings miss neighbours, as long as it finds this share of them.
    n_jobs: Caps the threads. By default all cores are used.
    options: Keywords of any call, such as `{"gpus": [0, 1]}`.

    Fitting gives `labels_`, `probabilities_`, `outlier_scores_`, `single_linkage_tree_` and
    `condensed_tree_`. Rows with an infinite or missing value get the labels -2 and -3, and the
    trees number only the other rows.
    """

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: str = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool = True,
        prediction_data: bool = True,
        options: Mapping[str, Any] | None = None,
        recall: float | None = None,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.alpha = alpha
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.n_jobs = n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.store_centers = store_centers
        self.copy = copy
        self.prediction_data = prediction_data
        self.options = options
        self.recall = recall

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric != "precomputed"
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        is_distances = self.metric == "precomputed"
        if self.alpha != 1:
            raise ValueError("`alpha` must be 1, which is HDBSCAN as it was published")
        if self.store_centers not in (None, "centroid", "medoid", "both"):
            raise ValueError('`store_centers` is None, "centroid", "medoid" or "both"')
        if self.store_centers and self.metric in ("precomputed", "spearman"):
            raise ValueError(f"`store_centers` does not work with the metric {self.metric!r}")
        if self.store_centers and self._box() is not None:
            raise ValueError("`store_centers` does not work in a periodic box")
        copies = bool(self.copy) and not is_distances
        X = self._checked(X, ensure_all_finite=False, ensure_min_samples=2, copy=copies, order="C")
        rows = Rows(X, is_distances)
        samples = self.min_cluster_size if self.min_samples is None else self.min_samples
        X = rows.finite(X)
        self._rows = rows
        self._points: Any = None if is_distances else X
        return self._select(X, samples)

    def recut(self, min_cluster_size: int | None = None, **parameters: Any) -> Self:
        """A fitted copy with another minimum size, or other settings of the selection.

        It keeps `min_samples`, so no distance is computed.
        """
        check_is_fitted(self)
        if others := parameters.keys() - SELECTING.keys():
            raise ValueError(f"another `{min(others)}` takes a new fit")
        if min_cluster_size is not None:
            parameters["min_cluster_size"] = min_cluster_size
        samples = self._fit.settings["min_samples"]
        other = copy.copy(self).set_params(min_samples=samples, **parameters)
        recut: Self = other._select(self._fit.result, samples)
        return recut

    def dbscan_clustering(
        self, cut_distance: float, min_cluster_size: int = 5
    ) -> NDArray[np.int64]:
        """The labels of DBSCAN*, which is DBSCAN without border points, with this distance as `eps`."""
        check_is_fitted(self)
        cut = {"height": just_below(cut_distance), "min_cluster_size": min_cluster_size}
        result = self._cluster(self._fit.result, method="single", **cut)
        return self._rows.labels(result.cluster)

    @property
    def condensed_tree_(self) -> NDArray[Any]:
        """Records of `parent`, `child`, `lambda_val` and `child_size`, as the hdbscan package has them."""
        check_is_fitted(self)
        names, types = ("parent", "child", "lambda_val", "child_size"), ("i8", "i8", "f8", "i8")
        columns = list(map(np.asarray, self._fit.tree.columns()))
        return np.asarray(np.rec.fromarrays(columns, dtype=list(zip(names, types, strict=True))))

    def predict(self, X: Any) -> NDArray[np.int64]:
        """The cluster that each new point falls in, with the clusters held as they are."""
        return self.approximate_predict(X)[0]

    def approximate_predict(self, X: Any) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The labels of `predict`, and their membership probabilities."""
        rows, queries = self._queries(X)
        labels, probabilities = self._fit.tree.predict(self._near(queries))
        return rows.labels(labels), rows.scores(probabilities)

    def membership_vectors(self, X: Any = None) -> NDArray[np.float64]:
        """Soft clusters: a row for each new point, or each fitted one, and a column for each cluster.

        A row's sum is the probability that the point is in any cluster.
        """
        rows, queries = self._queries(X)
        distances = self._distances_to(list(map(np.asarray, self._fit.tree.exemplars())), queries)
        memberships = self._fit.tree.memberships(self._near(queries), distances)
        return rows.scores(np.asarray(memberships).reshape(distances.shape))

    def _distances_to(self, groups: list[NDArray[Any]], queries: Any) -> NDArray[np.float64]:
        """From each query to the nearest fitted point of each group."""
        distances = np.empty((queries.shape[0], len(groups)))
        for place, members in enumerate(groups if queries.shape[0] else ()):
            distances[:, [place]] = self._search_once(self._points[members], 1, queries).distances
        return distances

    def _select(self, data: Any, min_samples: int) -> Self:
        settings = {ours: getattr(self, theirs) for theirs, ours in SELECTING.items()}
        settings |= {"method": "hdbscan", "min_samples": min_samples}
        # A limit that is None would leave the earlier result's in force.
        settings["max_cluster_size"] = settings["max_cluster_size"] or 2**32
        result = self._cluster(data, **settings)
        self._fit = Fit(result, plain(**settings))
        self.labels_ = self._rows.labels(result.cluster)
        self._note_recall(result)
        self.probabilities_ = self._rows.scores(result.probability)
        self.outlier_scores_ = self._rows.scores(result.outlier_score, if_infinite=1.0)
        self.single_linkage_tree_ = present(result.linkage)
        if self.store_centers:
            self._store_centers(result)
        return self

    def _store_centers(self, result: Result) -> None:
        points = np.radians(self._points) if self.metric == "haversine" else self._points
        labels, strengths = np.asarray(result.cluster), np.asarray(result.probability)
        members = [np.flatnonzero(labels == label) for label in range(result.summary["clusters"])]
        metric = {"pearson": "correlation"}.get(self._metric(), self._metric())

        def centroid(rows: NDArray[np.intp]) -> Any:
            if issparse(points):
                return strengths[rows] @ points[rows] / strengths[rows].sum()
            return np.average(points[rows], axis=0, weights=strengths[rows])

        def medoid(rows: NDArray[np.intp]) -> Any:
            own = points[rows]
            # scikit-learn takes no sparse rows for this metric.
            own = (
                own[:, np.unique(own.indices)].toarray() > 0
                if issparse(own) and metric == "jaccard"
                else own
            )
            chunks = pairwise_distances_chunked(own, metric=metric)
            best = rows[np.concatenate([it @ strengths[rows] for it in chunks]).argmin()]
            return points[[best]].toarray()[0] if issparse(points) else points[best]

        for centre in (centroid, medoid):
            if self.store_centers in (centre.__name__, "both"):
                centres = np.reshape([centre(rows) for rows in members], (-1, points.shape[1]))
                setattr(self, f"{centre.__name__}s_", centres)

    def _queries(self, X: Any) -> tuple[Rows, NDArray[Any]]:
        check_is_fitted(self)
        if self._points is None:
            raise ValueError('this takes the points, and the fit had metric="precomputed"')
        if X is None:
            return self._rows, self._points
        X = self._checked(X, ensure_all_finite=False, reset=False)
        rows = Rows(X, is_distances=False)
        return rows, rows.finite(X)

    def _near(self, queries: NDArray[Any]) -> Neighbours:
        k = self._fit.tree.neighbours_needed()
        if queries.shape[0] == 0:
            return Neighbours(np.empty((0, k), np.uint32), np.empty((0, k)))
        return self._search(self._points, k, queries)
