"""Exact spanning forests, neighbours, clusters and colourings, on GPUs and CPUs.

A graph is a path, a square SciPy sparse matrix, or a tuple `(u, v)` or `(u, v, weight)` of arrays.
A point set is a path, or an array with one point a row. Arrays must not change during a call.
"""

from ._api import cluster, color, knn, linkage, load, minimum_spanning_tree, partition
from ._jacobians import compress, decompress
from ._native import VERSION as __version__
from ._options import Options
from ._results import Forest, Neighbours, Result

__all__ = [
    "Forest",
    "Neighbours",
    "Options",
    "Result",
    "__version__",
    "cluster",
    "color",
    "compress",
    "decompress",
    "knn",
    "linkage",
    "load",
    "minimum_spanning_tree",
    "partition",
]
