"""From CUDA tensors to CUDA tensors."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from .common import Bench, Row, name, seconds_of, table
from .forest import edges_of

LINKING_LENGTH = 0.0093


def warm_ms(call: Callable[[], object]) -> float:
    seconds_of(call, 2)
    return 1000 * seconds_of(call, 9)


def of_graphs(bench: Bench) -> str:
    import mst_cluster
    import torch

    def row(graph: Path) -> Row:
        columns = [
            torch.asarray(it.astype(np.int32), device="cuda") for it in edges_of(bench, graph)
        ]
        wide = columns[0].long(), columns[1].long(), columns[2].float()
        worker = mst_cluster.minimum_spanning_tree(tuple(columns)).summary["workers"][0]
        return {
            "Graph": name(graph),
            "Forest, ms": warm_ms(partial(mst_cluster.minimum_spanning_tree, tuple(columns))),
            "Bytes up": worker["bytes_up"],
            "Bytes down": worker["bytes_down"],
            "With int64 and float32, ms": warm_ms(partial(mst_cluster.minimum_spanning_tree, wide)),
            "Colours, ms": warm_ms(partial(mst_cluster.color, (columns[0], columns[1]))),
        }

    return table(map(row, bench.inputs))


def of_points(bench: Bench) -> str:
    import mst_cluster
    import torch

    def row(path: Path) -> Row:
        points = torch.asarray(np.load(path), device="cuda")
        # They lie around the origin's cube of side 10.
        boxed = (points % 10).clamp(0, 10)
        groups = partial(mst_cluster.cluster, height=LINKING_LENGTH, min_cluster_size=20)
        tree = mst_cluster.minimum_spanning_tree(boxed, box=10)
        return {
            "Points": name(path),
            "16 neighbours, ms": warm_ms(partial(mst_cluster.knn, points, 16)),
            "HDBSCAN, ms": warm_ms(
                partial(mst_cluster.cluster, points, min_cluster_size=100, min_samples=15)
            ),
            "Friends-of-friends, ms": warm_ms(partial(groups, points)),
            "In a box, ms": warm_ms(partial(groups, boxed, box=10)),
            "DBSCAN, ms": warm_ms(
                partial(mst_cluster.cluster, points, method="dbscan", epsilon=0.02, min_samples=10)
            ),
            "Pairs, ms": warm_ms(partial(mst_cluster.pairs, points, LINKING_LENGTH)),
            "Each further length, ms": warm_ms(partial(groups, tree)),
        }

    return table(map(row, bench.inputs))
