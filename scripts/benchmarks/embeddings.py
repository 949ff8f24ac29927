"""Neighbours and clusters of embeddings by the cosine distance, from NumPy to NumPy. They need PyTorch."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .common import Bench, Row, name, seconds_of, table

K = 15
COSINE: dict[str, Any] = {"metric": "cosine"}
HDBSCAN: dict[str, Any] = {"min_cluster_size": 100, "min_samples": 15, **COSINE}


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def recall_of(points: NDArray[Any], distances: NDArray[np.float64], sample: int = 4000) -> float:
    """The share of a random sample's listed distances that are within its true `K`-th one."""
    import torch

    def unit(rows: NDArray[Any]) -> Any:
        return torch.nn.functional.normalize(torch.from_numpy(rows).cuda().double())

    rows = np.random.default_rng(7).choice(len(points), sample, replace=False)
    own, best = unit(points[rows]), []
    for first in range(0, len(points), 1 << 17):
        best.append((own @ unit(points[first : first + (1 << 17)]).T).topk(K + 1).values)
    last = 1 - torch.cat(best, 1).topk(K + 1).values[:, K:].cpu().numpy()
    return float(np.mean(distances[rows] <= last + 1e-12))


def with_pytorch(points: NDArray[Any]) -> NDArray[Any]:
    import torch

    rows = torch.nn.functional.normalize(torch.from_numpy(points).cuda().half())
    nearest = [(some @ rows.T).topk(K + 1).indices for some in rows.split(4096)]
    return np.asarray(torch.cat(nearest).cpu())


def exact(bench: Bench) -> str:
    import mst_cluster

    def row(path: Path) -> Row:
        points = np.load(path)
        return {
            "Points": name(path),
            "Neighbours, s": seconds_of(lambda: mst_cluster.knn(points, K, gpus=0, **COSINE)),
            "PyTorch, s": seconds_of(lambda: with_pytorch(points)),
            "HDBSCAN, s": seconds_of(lambda: mst_cluster.cluster(points, gpus=0, **HDBSCAN)),
        }

    return table(map(row, bench.inputs))


def recall_row(title: str, points: NDArray[Any], recall: float, **devices: Any) -> Row:
    import mst_cluster

    near, seconds = timed(lambda: mst_cluster.knn(points, K, recall=recall, **COSINE, **devices))
    return {
        "Points": title,
        "Aim": f"{recall}",
        "Neighbours, s": seconds,
        "Reported": f"{near.summary['recall']:.4f}",
        "Measured apart": f"{recall_of(points, near.distances):.4f}",
    }


def approximate(**devices: Any) -> Callable[[Bench], str]:
    return lambda bench: table(
        recall_row(name(path), np.load(path), recall, **devices)
        for path in bench.inputs
        for recall in (0.9, 0.98)
    )


def modelled_seconds(points: NDArray[Any], workers: int, recall: float | None) -> float:
    """The workers take turns on one GPU. The slowest one's time is added to the time outside them."""
    import mst_cluster

    devices: dict[str, Any] = {"gpus": [0] * workers, "in_turn": True}
    near, seconds = timed(lambda: mst_cluster.knn(points, K, recall=recall, **COSINE, **devices))
    busy: list[float] = [worker["busy_seconds"] for worker in near.summary["workers"]]
    return seconds - sum(busy) + max(busy)


def scaling(bench: Bench) -> str:
    def row(path: Path, recall: float | None) -> Row:
        points = np.load(path)
        times = {f"{it} GPUs, s": modelled_seconds(points, it, recall) for it in (1, 2, 4, 8)}
        return {"Points": name(path), "Recall": f"{recall or 1}", **times}

    return table(row(path, recall) for path in bench.inputs for recall in (None, 0.98))
