"""The hdbscan package's estimator and function, fitted by this library."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from joblib import Memory
from numpy.typing import NDArray
from sklearn.utils import check_array

from .._calls import present
from .._devices import on_host
from . import _bases, _trees
from ._hierarchy import Floats, Hierarchy
from ._package import PACKAGE, borrowed
from ._settings import SPELLINGS, estimator_for, foreign_setting
from ._trees import Gaps, Indices

NO_CACHE = Memory(None, verbose=0)
# What is worked out from a fit when it is first asked for.
DERIVED = (
    "_layout",
    "_condensed_tree",
    "_hierarchy",
    "_placing_cores",
    "_prediction_data",
    "cluster_persistence_",
)


class HDBSCAN(_bases.Base):  # type: ignore[misc]
    """`hdbscan.HDBSCAN` with the same parameters and results, from the exact tree.

    As there, `min_samples` does not count the point itself. `algorithm`, `leaf_size`, `memory`,
    `approx_min_span_tree` and `core_dist_n_jobs` are accepted, and not needed.

    options: Keywords of any call of this library, such as `{"gpus": [0, 1]}`.
    """

    _fitted: Any = None

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        cluster_selection_persistence: float = 0.0,
        max_cluster_size: int = 0,
        metric: Any = "euclidean",
        alpha: float = 1.0,
        p: float | None = None,
        algorithm: str = "best",
        leaf_size: int = 40,
        memory: Any = NO_CACHE,
        approx_min_span_tree: bool = True,
        gen_min_span_tree: bool = False,
        core_dist_n_jobs: int = 4,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        prediction_data: bool = False,
        branch_detection_data: bool = False,
        match_reference_implementation: bool = False,
        cluster_selection_epsilon_max: float = float("inf"),
        options: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.cluster_selection_persistence = cluster_selection_persistence
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.alpha = alpha
        self.p = p
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.memory = memory
        self.approx_min_span_tree = approx_min_span_tree
        self.gen_min_span_tree = gen_min_span_tree
        self.core_dist_n_jobs = core_dist_n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.prediction_data = prediction_data
        self.branch_detection_data = branch_detection_data
        self.match_reference_implementation = match_reference_implementation
        self.cluster_selection_epsilon_max = cluster_selection_epsilon_max
        self.options = options
        self._metric_kwargs = kwargs

    def fit(self, X: Any, y: Any = None) -> Self:
        """A setting that only the hdbscan package has leaves the fit to it, with a warning."""
        self._forget()
        self._fitted = self._relative_validity = self._branch_detection_data = None
        if foreign := foreign_setting(self, X):
            return self._fit_by_package(X, foreign)
        self._raw_data: Any = None
        if self.metric != "precomputed":
            X = self._raw_data = check_array(
                on_host(X), accept_sparse="csr", ensure_all_finite=False
            )
        self._is_finite = (
            np.full(np.shape(X)[0], True)
            if not isinstance(self._raw_data, np.ndarray)
            else np.isfinite(X).all(axis=1)
        )
        self._all_finite = self._is_finite.all()
        self._fitted = fitted = estimator_for(self, int(self._is_finite.sum())).fit(X)
        self.labels_, self.probabilities_ = (
            fitted.labels_.clip(-1),
            np.nan_to_num(fitted.probabilities_),
        )
        self._outlier_scores: Any = np.where(self._is_finite, fitted.outlier_scores_, 0.0)
        self._single_linkage_tree = fitted.single_linkage_tree_
        self._min_spanning_tree = None
        if self.gen_min_span_tree or self.branch_detection_data:
            forest = present(fitted._fit.result.forest)
            edges = np.column_stack([forest.u, forest.v, forest.weight])
            self._min_spanning_tree = edges[np.argsort(forest.weight, kind="stable")]
        if (
            self.cluster_selection_persistence
            or self.cluster_selection_epsilon_max < np.inf
            or self.match_reference_implementation
        ):
            self._select_by_package()
        if not self._all_finite:
            self._single_linkage_tree = Gaps(self._is_finite).linkage(self._single_linkage_tree)
        if self.branch_detection_data:
            self.generate_branch_detection_data()
        return self

    @property
    def _samples(self) -> int:
        return self.min_cluster_size if self.min_samples is None else self.min_samples

    def _fit_by_package(self, X: Any, setting: str) -> Self:
        if PACKAGE is None:
            raise ValueError(f"this `{setting}` is wrong, or needs the hdbscan package")
        given = {key: it for key, it in self.get_params().items() if key != "options"}
        fitted = PACKAGE.HDBSCAN(**given, **self._metric_kwargs).fit(X)
        self.__dict__.update(
            {key: it for key, it in vars(fitted).items() if key[0] == "_" or key[-1] == "_"}
        )
        warnings.warn(f"with this `{setting}`, the hdbscan package did the fit", stacklevel=3)
        return self

    def _select_by_package(self) -> None:
        """Its further ways to select clusters, on our tree."""
        if PACKAGE is None:
            raise ValueError("these settings of the selection need the hdbscan package")
        labels, strengths, self.cluster_persistence_, rows, _ = PACKAGE.hdbscan_._tree_to_labels(
            None,
            self._single_linkage_tree,
            self.min_cluster_size + self.match_reference_implementation,
            self.cluster_selection_method,
            self.allow_single_cluster,
            self.match_reference_implementation,
            float(self.cluster_selection_epsilon),
            self.cluster_selection_persistence,
            self.max_cluster_size,
            self.cluster_selection_epsilon_max,
        )
        self.labels_[self._is_finite], self.probabilities_[self._is_finite] = labels, strengths
        self._condensed_tree, self._outlier_scores = Gaps(self._is_finite).condensed(rows), None

    def _forget(self) -> None:
        for name in DERIVED:
            self.__dict__.pop(name, None)

    @cached_property
    def _layout(self) -> tuple[NDArray[Any], Indices]:
        """The condensed tree, and the cluster of each label in it."""
        selected = np.asarray(self._fitted._fit.tree.selected()).astype(np.intp)
        rows, selected = _trees.laid_out(
            self._fitted.condensed_tree_, selected, len(self._finite_rows)
        )
        gaps = Gaps(self._is_finite)
        return (
            (rows, selected) if self._all_finite else (gaps.condensed(rows), gaps.numbers(selected))
        )

    @cached_property
    def _condensed_tree(self) -> Any:
        return None if self._fitted is None else self._layout[0]

    def _has_own_selection(self) -> bool:
        """The package's `flat` module replaces a fit's tree and labels."""
        rows = self._condensed_tree
        return "_layout" in vars(self) and rows is self._layout[0]

    @property
    def condensed_tree_(self) -> Any:
        if not self._has_own_selection():
            return super().condensed_tree_
        rows, selected = self._layout
        return _bases.CondensedTree(rows, self.labels_, selected) if PACKAGE else _trees.Tree(rows)

    @condensed_tree_.setter
    def condensed_tree_(self, rows: Any) -> None:
        self._condensed_tree = rows

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return Hierarchy(*self._layout)

    @cached_property
    def cluster_persistence_(self) -> Floats:
        if self._fitted is None:
            raise AttributeError("the clusterer has not been fitted")
        return self._hierarchy.persistence(self.labels_)

    @property
    def exemplars_(self) -> Any:
        if not self._can_place_points():
            return super().exemplars_
        return [self._raw_data[rows].astype(np.float64) for rows in self._hierarchy.exemplars]

    def generate_prediction_data(self) -> None:
        """The package's functions take it. Those of this module need none."""
        if self._can_place_points():
            self._prediction_data = self._make_prediction_data()
        else:
            super().generate_prediction_data()

    @cached_property
    def _prediction_data(self) -> Any:
        if self._fitted is None or not self.prediction_data:
            return None
        self.generate_prediction_data()
        return vars(self).get("_prediction_data")

    def _make_prediction_data(self) -> Any:
        if PACKAGE is None:
            return None
        metric = SPELLINGS.get(self.metric, self.metric)
        exponent = {"p": self.p} if metric == "minkowski" else {}
        points = np.nan_to_num(self._raw_data)
        return _bases.PredictionData(
            self, points, self.condensed_tree_, self._samples, metric=metric, **exponent
        )

    def _can_place_points(self) -> bool:
        return (
            self._fitted is not None
            and isinstance(self._raw_data, np.ndarray)
            and self._has_own_selection()
        )

    @property
    def _finite_rows(self) -> Indices:
        return np.flatnonzero(self._is_finite)

    def _nearest(self, queries: Any, k: int) -> tuple[Floats, Indices]:
        """The distances to the nearest fitted points, and those points."""
        fitted = self._fitted
        near = fitted._search(
            fitted._points, min(k, len(fitted._points)), fitted._checked(queries, reset=False)
        )
        return near.distances, self._finite_rows[near.indices]

    @cached_property
    def _placing_cores(self) -> Floats:
        """For new points, the package counts each fitted one among its own `min_samples`."""
        cores, rows = np.zeros(len(self._raw_data)), self._finite_rows
        cores[rows] = self._nearest(self._raw_data[rows], self._samples)[0][:, -1]
        return cores

    def _distances_to_exemplars(self, queries: Any) -> Floats:
        fitted, places = self._fitted, np.cumsum(self._is_finite) - 1
        exemplars = [places[rows] for rows in self._hierarchy.exemplars]
        distances: Floats = fitted._distances_to(exemplars, fitted._checked(queries, reset=False))
        return distances


def hdbscan(X: Any, *arguments: Any, **parameters: Any) -> tuple[Any, ...]:
    """The labels, probabilities, persistence, condensed tree, single linkage and spanning tree."""
    order = [
        "min_cluster_size",
        "min_samples",
        "alpha",
        "cluster_selection_epsilon",
        "cluster_selection_persistence",
        "max_cluster_size",
        "metric",
        "p",
    ]
    if len(arguments) > len(order):
        raise TypeError("give the parameters after `p` as keywords")
    given: dict[str, Any] = dict(zip(order, arguments, strict=False))
    usual: dict[str, Any] = {"metric": "minkowski", "p": 2}
    fit = HDBSCAN(**(usual | dict(**given, **parameters))).fit(X)
    trees = fit._condensed_tree, fit._single_linkage_tree, fit._min_spanning_tree
    return fit.labels_, fit.probabilities_, fit.cluster_persistence_, *trees


def __getattr__(name: str) -> Any:
    return borrowed("hdbscan.hdbscan_", name)
