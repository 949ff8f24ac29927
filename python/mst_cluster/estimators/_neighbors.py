"""The graph of nearest neighbours, as a step of a pipeline."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ._base import Estimator


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """Exact neighbours as a sparse matrix, in place of scikit-learn's class of this name.

    mode: With "distance", each row has `n_neighbors + 1` distances, since a fitted point finds
        itself first. With "connectivity", it has `n_neighbors` ones.
    metric, p, metric_params: The distance between points. "minkowski" takes a `p` of 1, 2 or inf.
    algorithm, leaf_size: Accepted, and not needed.
    recall: Let a search of embeddings miss neighbours, as long as it finds this share of them.
    n_jobs: Caps the threads. By default all cores are used.
    options: Keywords of any call, such as `{"gpus": [0, 1]}`.
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        options: Mapping[str, Any] | None = None,
        recall: float | None = None,
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.options = options
        self.recall = recall

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.mode not in ("distance", "connectivity"):
            raise ValueError(f'`mode` is "distance" or "connectivity", not {self.mode!r}')
        self.effective_metric_ = self._metric()
        self._points = self._checked(X)
        self.n_samples_fit_ = self._n_features_out = self._points.shape[0]
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """`(distances, indices)` of the nearest fitted points. Without `X`, each one's nearest others."""
        distances, indices = self._nearest(X, n_neighbors)
        indices = indices.astype(np.intp)
        return (distances, indices) if return_distance else indices

    def _nearest(self, X: Any, n_neighbors: int | None) -> tuple[Any, Any]:
        check_is_fitted(self)
        if X is not None and self.metric == "precomputed":
            raise ValueError('with metric="precomputed", only `fit_transform` gives neighbours')
        queries = None if X is None else self._checked(X, reset=False)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        # `fit_transform` is usually the only search, and should leave the device free.
        near = (
            self._search_once(self._points, k)
            if X is None
            else self._search(self._points, k, queries)
        )
        return near.distances, near.indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        return self._graph(mode, *self._nearest(X, n_neighbors))

    def transform(self, X: Any) -> Any:
        return self.kneighbors_graph(X, self._row_length(), self.mode)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        count, others = self.fit(X).n_samples_fit_, self._row_length() - 1
        columns = [(np.zeros((count, 1)), np.arange(count, dtype=np.uint32)[:, None])]
        if others != 0:
            columns.append(self._nearest(None, others))
        return self._graph(self.mode, *map(np.hstack, zip(*columns, strict=True)))

    def _row_length(self) -> int:
        return self.n_neighbors + (self.mode == "distance")

    def _graph(self, mode: str, distances: NDArray[np.float64], indices: NDArray[np.uint32]) -> Any:
        values = distances if mode == "distance" else np.ones_like(distances)
        starts = np.arange(0, indices.size + 1, indices.shape[1])
        shape = len(indices), self.n_samples_fit_
        # SciPy would copy unsigned indices twice.
        signed = indices.view(np.int32) if self.n_samples_fit_ < 2**31 else indices.astype(np.int64)
        return csr_matrix((values.ravel(), signed.ravel(), starts), shape)
