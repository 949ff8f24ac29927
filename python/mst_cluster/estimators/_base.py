"""What the estimators share: scikit-learn's checks, and its names for metrics and threads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._api import solve
from .._results import Result

MINKOWSKI = {1: "manhattan", 2: "euclidean"}


class Estimator(BaseEstimator):  # type: ignore[misc]
    metric: str
    n_jobs: int | None
    options: Mapping[str, Any] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = self.metric == "precomputed"
        return tags

    def _checked(self, X: Any, **checks: Any) -> Any:
        accept_sparse = ["csr"] if self.metric == "precomputed" else False
        if self.metric == "precomputed":
            checks["ensure_all_finite"] = False
        X = validate_data(
            self, X, accept_sparse=accept_sparse, dtype=[np.float64, np.float32], **checks
        )
        # scikit-learn's places are in radians.
        return np.degrees(X, dtype=np.float64) if self.metric == "haversine" else X

    def _metric(self) -> str:
        parameters = dict(getattr(self, "metric_params", None) or {})
        p = parameters.pop("p", getattr(self, "p", 2))
        if parameters:
            raise ValueError(f"the metrics take no parameter {min(parameters)!r}")
        if not isinstance(self.metric, str):
            raise TypeError("`metric` is a name; for a function, precompute the distances")
        if self.metric == "minkowski" and p not in MINKOWSKI:
            raise ValueError(f"the Minkowski distance takes p=1 or p=2, not {p}")
        return MINKOWSKI[p] if self.metric == "minkowski" else self.metric

    def _solve(self, tasks: list[str], data: Any, **keywords: Any) -> Result:
        threads = self.n_jobs if self.n_jobs is not None and self.n_jobs > 0 else None
        options = {"threads": threads, **(self.options or {})}
        return solve(tasks, data, options, metric=self._metric(), **keywords)


def just_below(distance: float) -> float:
    """scikit-learn's cuts leave out the merges at their height, and ours make them."""
    return float(np.nextafter(distance, -np.inf))
