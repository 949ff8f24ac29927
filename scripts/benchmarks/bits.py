"""Bits, tied and repeated rows, and sparse rows."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .common import Bench, Row, name, seconds_of, table, two_cores

Maker = Callable[[int, np.random.Generator], NDArray[Any]]
cpu_seconds_of = partial(seconds_of, clock=time.process_time)


def fingerprints(count: int, random: np.random.Generator) -> NDArray[np.bool_]:
    """Families of 50 rows share 40 of 2,048 bits, and each row has 12 more."""
    families = random.integers(2048, size=(count // 50, 40))
    shared = families[random.integers(len(families), size=count)]
    columns = np.hstack([shared, random.integers(2048, size=(count, 12))])
    rows = np.zeros((count, 2048), bool)
    rows[np.arange(count)[:, None], columns] = True
    return rows


def one_hot(count: int, random: np.random.Generator) -> NDArray[np.float32]:
    return np.eye(32, dtype=np.float32)[random.integers(32, size=count)]


def even(count: int, random: np.random.Generator) -> NDArray[np.float64]:
    return random.random((count, 40))


def copies(count: int, random: np.random.Generator) -> NDArray[np.float64]:
    return random.random((50, 32))[random.integers(50, size=count)]


def near_copies(count: int, random: np.random.Generator) -> NDArray[np.float64]:
    return copies(count, random) + 1e-7 * random.normal(size=(count, 32))


def half_zeros(count: int, random: np.random.Generator) -> NDArray[np.float64]:
    return random.normal(size=(count, 32)) * (np.arange(count) % 2)[:, None]


def shell_around_a_core(count: int, random: np.random.Generator) -> NDArray[np.float64]:
    rows = random.normal(size=(count, 32))
    radii = np.where(np.arange(count) % 2, 1, 1e-3)
    return np.asarray(rows * (radii / np.linalg.norm(rows, axis=1))[:, None])


def random_loci(count: int, random: np.random.Generator) -> NDArray[np.int64]:
    return random.integers(1, 30, (count, 7))


def related_loci(count: int, random: np.random.Generator) -> NDArray[np.int64]:
    """Each profile differs from an earlier one at one locus."""
    rows = np.ones((count, 7), np.int64)
    for row in range(1, count):
        rows[row] = rows[random.integers(row)]
        rows[row, random.integers(7)] = random.integers(1, 500)
    return rows


def on_gpu(_: Bench) -> str:
    import mst_cluster

    def row(job: str, make: Maker, count: int, run: Callable[..., object]) -> Row:
        call = partial(run, make(count, np.random.default_rng(1)), gpus=0)
        return {"Job": job, "Rows": count, "s": seconds_of(call, 3)}

    tree, hdbscan = mst_cluster.minimum_spanning_tree, mst_cluster.cluster
    return table(
        [
            row("Jaccard tree", fingerprints, 500_000, partial(tree, metric="jaccard")),
            row(
                "HDBSCAN", one_hot, 300_000, partial(hdbscan, min_cluster_size=100, min_samples=15)
            ),
            row("Manhattan tree", even, 200_000, partial(tree, metric="manhattan")),
            row("Chebyshev tree", even, 200_000, partial(tree, metric="chebyshev")),
        ]
    )


def beside_linkage(_: Bench) -> str:
    """SciPy's matrix of 50,000 rows takes 10 GB, so it stops at 10,000."""
    import mst_cluster
    from scipy.cluster.hierarchy import linkage

    def row(metric: Any, make: Maker) -> Row:
        found: Row = {"Metric": metric}
        for count in (1000, 10_000, 50_000):
            rows, runs = make(count, np.random.default_rng(1)), 5 if count == 1000 else 1
            ours = partial(mst_cluster.linkage, rows, metric=metric, cpu=True)
            found[f"{count:,}"] = cpu_seconds_of(ours, runs)
            if count <= 10_000:
                found[f"SciPy, {count:,}"] = cpu_seconds_of(
                    partial(linkage, rows, "single", metric), runs
                )
        return found

    def bits(count: int, random: np.random.Generator) -> NDArray[np.bool_]:
        return random.random((count, 166)) < 0.3

    metrics = ("euclidean", "cityblock", "chebyshev", "cosine", "correlation")
    with two_cores():
        rows = [row(it, even) for it in metrics]
        return table([*rows, row("hamming", random_loci), row("jaccard", bits)])


def texts(**device: Any) -> Callable[[Bench], str]:
    """Each input has one text a line. On the CPU, the peers are timed too."""

    def row(path: Path) -> Row:
        import mst_cluster
        from sklearn.feature_extraction.text import TfidfVectorizer

        rows = TfidfVectorizer().fit_transform(path.read_text().splitlines())
        rows = rows[np.diff(rows.indptr) > 0]
        ours = partial(mst_cluster.knn, rows, 15, metric="cosine", **device)
        found: Row = {"Texts": name(path), "Rows": rows.shape[0], "Entries": rows.nnz}
        if "cpu" not in device:
            return found | {"Ours, s": seconds_of(ours, 3)}
        from sklearn.neighbors import NearestNeighbors
        from sparse_dot_topn import sp_matmul_topn

        peer = NearestNeighbors(n_neighbors=15, metric="cosine", n_jobs=2).fit(rows)
        product = partial(sp_matmul_topn, rows, rows.T.tocsr(), 16, sort=True, n_threads=2)
        with two_cores():
            return found | {
                "Ours, s": cpu_seconds_of(ours, 3),
                "sparse_dot_topn, s": cpu_seconds_of(product, 3),
                "scikit-learn, s": cpu_seconds_of(peer.kneighbors),
            }

    return lambda bench: table(map(row, bench.inputs))


def growth(**device: Any) -> Callable[[Bench], str]:
    """The factor by which a warm call's time grows with ten times the rows."""

    def row(make: Maker, count: int) -> Row:
        import mst_cluster

        run: Any = partial(mst_cluster.cluster, min_cluster_size=15, **device)
        if make in (related_loci, random_loci):
            run = partial(mst_cluster.minimum_spanning_tree, metric="hamming", **device)
        timed: Any = cpu_seconds_of if "cpu" in device else seconds_of
        few, many = (
            timed(partial(run, make(it, np.random.default_rng(1))), 3) for it in (count, 10 * count)
        )
        return {"Rows": make.__name__, "Count": count, "s": few, "Factor": many / few}

    shapes = (related_loci, one_hot, copies, near_copies, half_zeros, shell_around_a_core)
    return lambda _: table([*(row(it, 1500) for it in shapes), row(random_loci, 3000)])
