"""Neighbours, trees and clusters of points."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .common import GPU, Bench, Row, host_to_host, name, seconds_of, solve_ms, table, two_cores

HDBSCAN = "--min-cluster-size", 100, "--min-samples", 15


def trees(bench: Bench) -> str:
    import mst_cluster

    def row(points: Path) -> Row:
        values = np.load(points)
        repeat = 3 if values.shape[1] <= 4 else 0
        tree = bench.run("mst", points, "--points", *GPU, "--repeat", repeat)
        lists = bench.run("knn", points, "-k", 16, *GPU, "--repeat", repeat)
        from_numpy = seconds_of(lambda: mst_cluster.knn(values, 16, gpus=0), repeat or 1)
        return {
            "Points": name(points),
            "Exact tree, ms": solve_ms(tree),
            "Weight": f"{tree['total_weight']:.6f}",
            "16 neighbours, ms": solve_ms(lists),
            "From NumPy to NumPy, ms": 1000 * from_numpy,
        }

    return table(map(row, bench.inputs))


def clusters(bench: Bench) -> str:
    def row(points: Path) -> Row:
        def milliseconds(*flags: object) -> float:
            return 1000 * host_to_host(bench.run("cluster", points, *GPU, *flags))

        dense = bench.run("cluster", points, *GPU, *HDBSCAN)
        return {
            "Points": name(points),
            "HDBSCAN, ms": 1000 * host_to_host(dense),
            "Its tree, ms": solve_ms(dense),
            "Clusters": dense["clusters"],
            "Single linkage, ms": milliseconds("--clusters", 1000),
            "MST-kNN, ms": milliseconds("--method", "mst-knn"),
        }

    return table(map(row, bench.inputs))


def on_two_cores(bench: Bench) -> str:
    import quitefastmst
    from scipy.spatial import cKDTree
    from sklearn.neighbors import NearestNeighbors

    def row(points: Path) -> Row:
        values = np.load(points)
        cells: Row = {
            "Points": name(points),
            "HDBSCAN, s": host_to_host(bench.run("cluster", points, "--cpu", *HDBSCAN)),
            "quitefastmst's tree, s": "",
            "15 neighbours, s": host_to_host(bench.run("knn", points, "--cpu", "-k", 15)),
        }
        if values.shape[1] > 16:
            search = NearestNeighbors(n_neighbors=15, n_jobs=2)
            return cells | {"Peer's, s": seconds_of(lambda: search.fit(values).kneighbors())}
        return cells | {
            "quitefastmst's tree, s": seconds_of(lambda: quitefastmst.mst_euclid(values, M=14)),
            "Peer's, s": seconds_of(lambda: cKDTree(values).query(values, 16, workers=2)),
        }

    with two_cores():
        return table(map(row, bench.inputs))


def correlation(bench: Bench) -> str:
    def row(points: Path) -> Row:
        job = "mst", points, "--points", "--metric", "pearson"
        gpu = solve_ms(bench.run(*job, *GPU, "--repeat", 5))
        cpu = solve_ms(bench.run(*job, "--cpu", "--threads", 1))
        return {
            "Points": name(points),
            "GPU, ms": gpu,
            "One thread, ms": cpu,
            "Speed-up": cpu / gpu,
        }

    return table(map(row, bench.inputs))


def growth(on_gpu: bool) -> Callable[[Bench], str]:
    """Shapes that defeat a careless search, at two sizes."""

    def rows(bench: Bench) -> str:
        def row(title: str, count: int, shape: Callable[[int], NDArray[Any]], *job: object) -> Row:
            def seconds(count: int) -> float:
                np.save(path := bench.scratch / "points.npy", shape(count))
                one, two = (
                    (GPU, ("--gpus", "0,0")) if on_gpu else (("--cpu",), ("--cpu", "--workers", 2))
                )
                devices = two if "--device-memory" in job else one
                summary = bench.run(job[0], path, *job[1:], *devices, "--repeat", 2)
                return host_to_host(summary) + float(summary["seconds"]["verify"])

            small, large = seconds(count), seconds(10 * count)
            return {
                "Job": title,
                "Points": count,
                "ms": 1000 * small,
                "Ten times as many take": large / small,
            }

        tree, capped = ("mst", "--points"), ("knn", "-k", 8, "--device-memory", "256KiB")
        return table(
            [
                row("A shell around a dense centre", 8000, shell, *tree),
                row("Two workers under 256 KiB", 10_000, lambda n: random.random((n, 2)), *capped),
                row(
                    "Ten columns of 0 or 1", 4000, lambda n: random.integers(2, size=(n, 10)), *tree
                ),
                row("HDBSCAN, verified", 4000, blobs, "cluster", "--verify"),
                row("Copies of five points", 8000, lambda n: blobs(5)[np.arange(n) % 5], *tree),
                row(
                    "A lattice",
                    8000,
                    lambda n: np.stack(np.divmod(np.arange(n), int(n**0.5)), 1),
                    *tree,
                ),
                row("Heavy tails", 8000, lambda n: random.standard_cauchy((n, 3)), "cluster"),
            ]
        )

    return rows


random = np.random.default_rng(1)


def shell(count: int) -> NDArray[Any]:
    angles = random.uniform(0, 2 * np.pi, count)
    points = np.stack([np.cos(angles), np.sin(angles)], 1)
    points[::3] *= 1e-6 * random.random((len(points[::3]), 1))
    return points


def blobs(count: int) -> NDArray[Any]:
    centres = random.uniform(-10, 10, (10, 8))
    return centres[random.integers(10, size=count)] + random.normal(size=(count, 8))
