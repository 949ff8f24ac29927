"""A NetworkX graph's edges as arrays, with no Python object made for any edge."""

from itertools import chain, compress
from typing import Any

import numpy as np

from . import _arrays, _native
from ._columns import Block, Columns, Objects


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

    def arrays(self, job: _native.Job, reading: dict[str, Any]) -> tuple[_arrays.Edges, str]:
        """Also how they were read. The edges' attributes are the columns of a table."""
        if not job.needs_weights:
            return _arrays.edges((self.u, self.v), len(self.nodes), False), "NetworkX graph"
        u, v, attributes, _ = self.edges()
        if not attributes:
            return _arrays.edges((u, v), len(self.nodes), True), "NetworkX graph"
        # The other attributes take long to list, and matter only if the weight is in doubt.
        wanted = reading.get("weight_column", "weight")
        is_plain = wanted in attributes[0]
        keys = [wanted] if is_plain else list(dict.fromkeys(chain.from_iterable(attributes)))
        if is_plain and not isinstance(wanted, str):
            reading = reading | {"weight_column": 0}

        def column(key: Any) -> Block:
            return Objects(lambda start, stop: [it.get(key) for it in attributes[start:stop]])

        columns = Columns(list(map(str, keys)), list(map(column, keys)), len(attributes))
        weights, read_as = _native.weights_among(
            columns, lambda edge: str((self.nodes[u[edge]], self.nodes[v[edge]])), job, reading
        )
        edges = _arrays.edges((u, v, np.asarray(weights)), len(self.nodes), True)
        return edges, f"NetworkX graph: {read_as}"
