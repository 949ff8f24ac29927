"""The hdbscan package's clusterings with a given number of clusters, from this library's tree."""

from typing import Any

from ._package import borrowed
from .hdbscan_ import HDBSCAN


def HDBSCAN_flat(
    X: Any,
    n_clusters: int | None = None,
    cluster_selection_epsilon: float = 0.0,
    clusterer: Any = None,
    inplace: bool = False,
    **kwargs: Any,
) -> Any:
    """As in the package, which chooses the epsilon that gives so many clusters."""
    if clusterer is None:
        clusterer, inplace, kwargs = HDBSCAN(**kwargs), True, {}
    choose = borrowed("hdbscan.flat", "HDBSCAN_flat")
    chosen = choose(X, n_clusters, cluster_selection_epsilon, clusterer, inplace, **kwargs)
    # The labels are then those of any other fit with the chosen settings.
    return (
        chosen.fit(X) if isinstance(chosen, HDBSCAN) and not chosen._has_own_selection() else chosen
    )


def __getattr__(name: str) -> Any:
    return borrowed("hdbscan.flat", name)
