"""scikit-learn estimators. Only this module needs scikit-learn."""

from ._hdbscan import HDBSCAN
from ._linkage import MSTkNN, SingleLinkage
from ._neighbors import KNeighborsTransformer

__all__ = ["HDBSCAN", "KNeighborsTransformer", "MSTkNN", "SingleLinkage"]
