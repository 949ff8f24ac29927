"""The NetworkX back end. It works on NetworkX's own graphs, so nothing is converted or kept."""

from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from . import _api, _arrays
from ._adjacency import Adjacency

EFFORTS: dict[object, _api.Effort] = {
    "largest_first": "fast",
    nx.coloring.strategy_largest_first: "fast",
    "smallest_last": "exact",
    nx.coloring.strategy_smallest_last: "exact",
}


def convert_from_nx(graph: Any, **_: Any) -> Any:
    return graph


def convert_to_nx(result: Any, **_: Any) -> Any:
    return result


def forget(graph: Any) -> None:
    """NetworkX would otherwise warn of a stale copy at the next call, though there is no copy."""
    (getattr(graph, "__networkx_cache__", None) or {}).get("backends", {}).pop("mst_cluster", None)


def spanning_edges(maximum: bool) -> Callable[..., Iterator[tuple[Any, ...]]]:
    def edges_of(
        G: Any,
        algorithm: str = "kruskal",
        weight: Any = "weight",
        keys: bool = True,
        data: bool = True,
        ignore_nan: bool = False,
    ) -> Iterator[tuple[Any, ...]]:
        forget(G)
        if G.is_directed():
            raise nx.NetworkXNotImplemented("not implemented for directed type")
        if algorithm not in nx.tree.mst.ALGORITHMS:
            raise ValueError(f"{algorithm} is not a valid choice for an algorithm.")
        if G.is_multigraph() and nx.tree.mst.ALGORITHMS[algorithm] is nx.tree.mst.boruvka_mst_edges:
            raise nx.NetworkXNotImplemented("not implemented for multigraph type")
        graph = Adjacency(G)
        u, v, attributes, edge_keys = graph.edges()
        try:
            weights = _arrays.vector([it.get(weight, 1) for it in attributes], "weights")
        except (TypeError, ValueError) as error:
            raise NotImplementedError(str(error)) from error
        if weights.dtype == np.uint64 and weights.max(initial=0) >= 2**63:
            raise NotImplementedError("weights must be below 2**63")

        def described(edges: Any) -> Iterator[tuple[Any, ...]]:
            columns = [(graph.nodes, u[edges]), (graph.nodes, v[edges])]
            columns += [(edge_keys, edges)] if keys and edge_keys is not None else []
            columns += [(attributes, edges)] if data else []
            return zip(*(map(it.__getitem__, at.tolist()) for it, at in columns), strict=True)

        def chosen() -> Iterator[tuple[Any, ...]]:
            is_nan = np.isnan(weights)
            if is_nan.any() and not ignore_nan:
                edge = next(described(np.flatnonzero(is_nan)))
                raise ValueError(f"NaN found as an edge weight. Edge {edge}")
            kept = np.flatnonzero(~is_nan)
            forest = _api.minimum_spanning_tree((u[kept], v[kept], weights[kept]), maximum=maximum)
            # In the order in which Kruskal's algorithm finds them.
            step = -1 if maximum else 1
            order = np.argsort(forest.weight[::step], kind="stable")[::step]
            yield from described(kept[forest.edge[::step][order]])

        return chosen()

    return edges_of


def spanning_tree(maximum: bool) -> Callable[..., Any]:
    def tree_of(
        G: Any, weight: Any = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
    ) -> Any:
        edges = spanning_edges(maximum)(G, algorithm, weight, ignore_nan=ignore_nan)
        tree = nx.create_empty_copy(G)
        tree.add_edges_from(edges)
        return tree

    return tree_of


minimum_spanning_edges, maximum_spanning_edges = spanning_edges(False), spanning_edges(True)
minimum_spanning_tree, maximum_spanning_tree = spanning_tree(False), spanning_tree(True)


def greedy_color(G: Any, strategy: Any = "largest_first", interchange: bool = False) -> Any:
    forget(G)
    if interchange or strategy not in EFFORTS or G.is_directed():
        raise NotImplementedError(
            "mst_cluster colours undirected graphs by largest_first or smallest_last, "
            "without interchange"
        )
    colors = _api.color(G, effort=EFFORTS[strategy])
    return dict(zip(colors.names, colors.tolist(), strict=True))
