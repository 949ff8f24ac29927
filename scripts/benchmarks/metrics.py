"""Allele profiles, and groups in a periodic box."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .common import Bench, Row, name, seconds_of, table, two_cores

LOCI = 3000


def descended(count: int, random: np.random.Generator) -> NDArray[np.float32]:
    """Each generation doubles the profiles, and a child has new alleles at fewer loci than its parent had."""
    alleles, known = np.ones((1, LOCI), np.float32), np.ones(LOCI, np.float32)
    while len(alleles) < count:
        children = alleles[
            random.integers(len(alleles), size=min(len(alleles), count - len(alleles)))
        ]
        share = 0.6 / len(alleles) ** 0.5 * random.exponential(size=(len(children), 1))
        is_new = random.random(children.shape, np.float32) < share
        numbers = known + is_new.cumsum(0, np.float32)
        alleles, known = np.vstack([alleles, np.where(is_new, numbers, children)]), numbers[-1]
    return random.permutation(alleles)


def unrelated(count: int, random: np.random.Generator) -> NDArray[np.float32]:
    return random.integers(1, 1000, (count, LOCI), np.int16).astype(np.float32)


def clonal(count: int, random: np.random.Generator) -> NDArray[np.float32]:
    """300 unrelated founders, and 1% of other alleles."""
    alleles = unrelated(300, random)[random.integers(300, size=count)]
    return np.where(
        random.random(alleles.shape, np.float32) < 0.01, unrelated(count, random), alleles
    )


def profiles(count: int, **device: Any) -> Callable[[Bench], str]:
    def row(make: Callable[[int, np.random.Generator], NDArray[np.float32]]) -> Row:
        import mst_cluster

        random = np.random.default_rng(1)
        alleles = make(count, random)
        alleles[random.random(alleles.shape, np.float32) < 0.01] = np.nan
        tree: Any = partial(mst_cluster.minimum_spanning_tree, metric="hamming", **device)
        tree(alleles[:2000])
        clock = time.process_time if "cpu" in device else time.perf_counter
        return {
            "Profiles": make.__name__,
            "Count": count,
            "Tree, s": seconds_of(lambda: tree(alleles), clock=clock),
        }

    return lambda _: table(map(row, (descended, clonal, unrelated)))


def groups_on_two_cores(bench: Bench) -> str:
    import mst_cluster
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import cKDTree

    def row(path: Path) -> Row:
        points = np.load(path).astype(np.float64) % 10
        # A fifth of the mean spacing, as cosmologists choose it.
        length = 0.2 * 10 / len(points) ** (1 / 3)

        def by_scipy() -> NDArray[np.int32]:
            pairs = cKDTree(points, boxsize=10).query_pairs(length, output_type="ndarray")
            graph = coo_array((np.ones(len(pairs), bool), pairs.T), (len(points),) * 2)
            groups: NDArray[np.int32] = csgraph.connected_components(graph, directed=False)[1]
            return groups

        ours = partial(mst_cluster.cluster, points, box=10, height=length, cpu=True)
        with two_cores():
            if not np.array_equal(ours(), by_scipy()):
                raise RuntimeError("the groups differ")
            return {
                "Points": name(path),
                "Ours, s": seconds_of(ours, 5),
                "cKDTree, s": seconds_of(by_scipy, 5),
            }

    return table(map(row, bench.inputs))
