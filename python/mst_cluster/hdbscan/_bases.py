"""The classes that the stand-in builds on: the hdbscan package's, or else a few lines of our own."""

from typing import Any

from sklearn.base import BaseEstimator, ClusterMixin

from ._package import PACKAGE
from ._trees import Tree


class WithoutPackage(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Its trees can be read, but not drawn."""

    @property
    def single_linkage_tree_(self) -> Tree:
        return Tree(self._single_linkage_tree, ["left_child", "right_child", "distance", "size"])

    @property
    def minimum_spanning_tree_(self) -> Tree:
        if self._min_spanning_tree is None:
            raise AttributeError("the spanning tree is kept only with gen_min_span_tree=True")
        return Tree(self._min_spanning_tree, ["from", "to", "distance"])

    @property
    def outlier_scores_(self) -> Any:
        return self._outlier_scores

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Any:
        return self._fitted.dbscan_clustering(cut_distance, min_cluster_size).clip(-1)


Base: Any = PACKAGE.HDBSCAN if PACKAGE else WithoutPackage

if PACKAGE:

    class CondensedTree(PACKAGE.plots.CondensedTree):  # type: ignore[misc]
        """The package finds a cluster by its points, and so misses one that only has subclusters."""

        def __init__(self, rows: Any, labels: Any, selected: Any) -> None:
            super().__init__(rows, labels)
            self._selected = selected

        def _select_clusters(self) -> list[int]:
            return list(self._selected)

    class Search:
        """Answers the package's searches for neighbours, which it puts to a k-d tree."""

        def __init__(self, clusterer: Any) -> None:
            self._clusterer = clusterer

        def query(self, points: Any, k: int = 1) -> Any:
            return self._clusterer._nearest(points, k)

    class PredictionData(PACKAGE.prediction.PredictionData):  # type: ignore[misc]
        def __init__(self, clusterer: Any, *arguments: Any, **keywords: Any) -> None:
            self._tree_type_map = {"kdtree": lambda *_, **__: Search(clusterer)}
            super().__init__(*arguments, **keywords)
            del self._tree_type_map
