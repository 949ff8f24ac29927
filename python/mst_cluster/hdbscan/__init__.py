"""Stands in for the hdbscan package: `from mst_cluster import hdbscan`.

The fitting, the prediction and the soft clusters are this library's. Where the hdbscan package is
installed, `HDBSCAN` is a subclass of its class, and all its other functions and modules are here too.
"""

import importlib.util
import sys
from typing import Any

from ._package import PACKAGE, borrowed
from .hdbscan_ import HDBSCAN, hdbscan
from .prediction import (
    all_points_membership_vectors,
    approximate_predict,
    approximate_predict_scores,
    membership_vector,
)

__all__ = [
    "HDBSCAN",
    "all_points_membership_vectors",
    "approximate_predict",
    "approximate_predict_scores",
    "hdbscan",
    "membership_vector",
]

MODULES = ("branches", "dist_metrics", "plots", "robust_single_linkage_", "validity")

# `from mst_cluster.hdbscan.validity import validity_index` looks for them under our name.
for _name in MODULES if PACKAGE else ():
    if importlib.util.find_spec(f"hdbscan.{_name}"):
        sys.modules[f"{__name__}.{_name}"] = importlib.import_module(f"hdbscan.{_name}")


def __getattr__(name: str) -> Any:
    return borrowed("hdbscan", name)
