"""scikit-learn estimators. Only this module needs scikit-learn."""

from ._dbscan import DBSCAN
from ._hdbscan import HDBSCAN
from ._linkage import MSTkNN, SingleLinkage
from ._neighbors import KNeighborsTransformer

__all__ = ["DBSCAN", "HDBSCAN", "KNeighborsTransformer", "MSTkNN", "SingleLinkage"]
