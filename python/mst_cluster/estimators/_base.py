"""What the estimators share: scikit-learn's checks, and its names for metrics and threads."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._api import knn
from .._arrays import is_padded, is_sparse
from .._calls import solve
from .._devices import on_host
from .._index import Index
from .._native import Job
from .._options import grouped, plain
from .._results import Neighbours, Result

MINKOWSKI = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}
# The library's settings, as the estimators call them.
PARAMETERS = {
    "clusters": "n_clusters",
    "height": "distance_threshold",
    "k": "n_neighbors",
    "epsilon": "cluster_selection_epsilon",
}


class Estimator(BaseEstimator):  # type: ignore[misc]
    metric: str
    recall: float | None
    n_jobs: int | None
    options: Mapping[str, Any] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def _checked(self, X: Any, **checks: Any) -> Any:
        if checks.get("reset", True):
            KEPT.pop(self, None)
        if self.metric == "precomputed":
            checks["ensure_all_finite"] = False
        if is_padded(X):
            X = X.tocsr(copy=True)
            X.eliminate_zeros()
        X = validate_data(
            self,
            on_host(X),
            accept_sparse="csr",
            dtype=[np.float64, np.float32, np.float16],
            **checks,
        )
        return in_degrees(X) if self.metric == "haversine" and not is_sparse(X) else X

    def _metric(self) -> str:
        parameters = dict(getattr(self, "metric_params", None) or {})
        p = parameters.pop("p", getattr(self, "p", None) or 2)
        parameters.pop("box", None)
        if parameters:
            raise ValueError(f"the metrics take no parameter {min(parameters)!r}")
        if not isinstance(self.metric, str):
            raise TypeError("`metric` is a name; for a function, precompute the distances")
        if self.metric == "minkowski" and p not in MINKOWSKI:
            raise ValueError(f"the Minkowski distance takes p=1, p=2 or p=inf, not {p}")
        return MINKOWSKI[p] if self.metric == "minkowski" else self.metric

    def _box(self) -> Any:
        """The sides of a periodic box, if `options` or `metric_params` give any."""
        parameters = getattr(self, "metric_params", None) or {}
        return (self.options or {}).get("box", parameters.get("box"))

    def _distance(self) -> dict[str, Any]:
        # scikit-learn's Hamming distance is a share.
        unit = "share" if self.metric == "hamming" else None
        return plain(metric=self._metric(), unit=unit, box=self._box())

    def _options(self) -> dict[str, Any]:
        threads = self.n_jobs if self.n_jobs is not None and self.n_jobs > 0 else None
        options = {"threads": threads, **(self.options or {})}
        if "output" in options:
            raise ValueError("an estimator writes no file; pickle it, or call mst_cluster.cluster")
        options.pop("box", None)
        return options

    def _cluster(self, data: Any, **settings: Any) -> Result:
        groups, search = grouped(self._options()), self._distance() | plain(recall=self.recall)
        with own_parameters():
            return solve(Job.clusters(plain(**settings), search, False, groups), groups, data)

    def _note_recall(self, result: Result) -> None:
        """Sets `recall_` to the share of a sample's neighbours that the fit found."""
        self.recall_ = 1.0 if self.recall is None else result.summary.get("recall", 1.0)

    def _search_once(self, points: Any, k: int, queries: Any = None) -> Neighbours:
        with own_parameters():
            return knn(
                points,
                k,
                queries=queries,
                recall=self.recall,
                **self._distance(),
                **self._options(),
            )

    def _search(self, points: Any, k: int, queries: Any) -> Neighbours:
        """Among the fitted `points`, which stay loaded for the next search."""
        keywords = self._distance() | self._options()
        kept = KEPT.get(self)
        with own_parameters():
            # The estimator may have been given other devices since.
            if kept is None or kept.keywords != repr(keywords):
                kept = KEPT[self] = Kept(repr(keywords), Index(points, copy=False, **keywords))
            return kept.loaded.knn(k, queries=queries, recall=self.recall)


class Kept(NamedTuple):
    keywords: str
    loaded: Index


# Beside the estimators, so that those still pickle, and predicting leaves them as they are.
KEPT: WeakKeyDictionary[Estimator, Kept] = WeakKeyDictionary()


@contextmanager
def own_parameters(**others: str) -> Iterator[None]:
    """Has an error's advice name the estimators' parameters, or `others` in their place."""
    names = PARAMETERS | others
    try:
        yield
    except ValueError as error:
        advice = re.sub(r"`(\w+)`", lambda it: f"`{names.get(it[1], it[1])}`", str(error))
        raise ValueError(advice) from None


def in_degrees(places: Any) -> Any:
    """scikit-learn's are in radians, and in single precision a pole is a little beyond 90 degrees."""
    degrees = np.degrees(places, dtype=np.float64)
    latitudes = degrees[:, 0]
    is_finite = np.isfinite(latitudes)
    if (abs(latitudes[is_finite]) > 90.0001).any():
        raise ValueError("haversine takes latitude, then longitude, in radians")
    latitudes[is_finite] = latitudes[is_finite].clip(-90, 90)
    return degrees


def just_below(distance: float) -> float:
    """scikit-learn's cuts leave out the merges at their height, and ours make them."""
    return float(np.nextafter(distance, -np.inf))
