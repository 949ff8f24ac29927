"""Exact spanning forests, neighbours, clusters and colourings, on GPUs and CPUs.

A graph is a path, a square SciPy sparse matrix, a data frame of edges, a NetworkX graph, or a tuple
`(u, v)` or `(u, v, weight)` of arrays. A point set is a path, a data frame, or an array with one point
a row. Arrays must not change during a call. `mst_cluster.estimators` has scikit-learn estimators.
"""

from ._api import cluster, color, knn, linkage, load, minimum_spanning_tree, pairs, partition
from ._index import Index
from ._jacobians import Recovery, compress, decompress
from ._native import VERSION as __version__
from ._options import Options
from ._results import Forest, Neighbours, Pairs, Result, VertexValues

__all__ = [
    "Forest",
    "Index",
    "Neighbours",
    "Options",
    "Pairs",
    "Recovery",
    "Result",
    "VertexValues",
    "__version__",
    "cluster",
    "color",
    "compress",
    "decompress",
    "knn",
    "linkage",
    "load",
    "minimum_spanning_tree",
    "pairs",
    "partition",
]
