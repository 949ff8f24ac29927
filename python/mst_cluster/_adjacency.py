"""A NetworkX graph's edges as arrays, with no Python object made for any edge."""

from itertools import chain, compress
from numbers import Real
from typing import Any

import numpy as np

from . import _arrays


class Adjacency:
    """The pairs of neighbours in the order of `graph.edges`, as places among the nodes."""

    def __init__(self, graph: Any) -> None:
        lists = dict(graph.adjacency())
        self.nodes, self._lists = list(lists), lists.values()
        places = dict(zip(self.nodes, range(len(lists)), strict=True))
        degrees = np.fromiter(map(len, self._lists), np.int64, len(lists))
        u = np.arange(len(lists), dtype=np.uint32).repeat(degrees)
        v = np.fromiter(map(places.__getitem__, chain(*self._lists)), np.uint32, len(u))
        self._is_listed = (u <= v) | graph.is_directed()
        self._is_multigraph = graph.is_multigraph()
        self.u, self.v = u[self._is_listed], v[self._is_listed]

    def edges(self) -> tuple[Any, Any, list[dict[Any, Any]], list[Any] | None]:
        """Each edge's ends, its attributes and, in a multigraph, its key."""
        entries = chain.from_iterable(neighbours.values() for neighbours in self._lists)
        listed = list(compress(entries, self._is_listed.tolist()))
        if not self._is_multigraph:
            return self.u, self.v, listed, None
        counts = np.fromiter(map(len, listed), np.int64, len(listed))
        attributes = [data for parallel in listed for data in parallel.values()]
        return self.u.repeat(counts), self.v.repeat(counts), attributes, list(chain(*listed))

    def arrays(self, attribute: str | int | None, needs_weights: bool) -> _arrays.Edges:
        """Without an `attribute`, the weights are "weight", or all 1 if no edge has a number."""
        if not needs_weights:
            return _arrays.edges((self.u, self.v), len(self.nodes), needs_weights)
        (u, v, attributes, _), name = self.edges(), "weight" if attribute is None else attribute
        weights = [data.get(name) for data in attributes]
        missing = weights.count(None)
        if attribute is None and missing == len(weights):
            numeric = (key for it in attributes for key in it if isinstance(it[key], Real))
            if (other := next(numeric, None)) is not None:
                raise ValueError(
                    f"{other!r} may hold the weights; give weight_column={other!r}, "
                    'or weight_column="none" for weights of 1'
                )
            attribute = "none"
        if attribute == "none":
            return _arrays.edges((u, v), len(self.nodes), needs_weights)
        if missing:
            ends = tuple(self.nodes[it[weights.index(None)]] for it in (u, v))
            raise ValueError(
                f'the edge {ends} has no {name!r}; give weight_column="none" for weights of 1'
            )
        return _arrays.edges((u, v, weights), len(self.nodes), needs_weights)
