"""Each Python entry point beside the tool that it replaces, conversions included."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .common import Bench, Row, seconds_of, table

SIZES = 1000, 100_000, 10_000_000
# Its name, its peer's, our call for given device keywords, and the peer's if that would finish.
Pair = tuple[str, str, Callable[..., object], Callable[[], object] | None]


def of_graphs(edges: int) -> Iterator[Pair]:
    import mst_cluster
    import networkx as nx
    import pandas as pd
    from scipy.optimize._numdiff import group_columns
    from scipy.sparse import coo_array, csgraph

    random, vertices = np.random.default_rng(1), edges // 4
    (u, v), weight = (
        random.integers(vertices, size=(2, edges), dtype=np.int32),
        random.random(edges),
    )
    matrix = coo_array((weight, (u, v)), shape=(vertices, vertices)).tocsr()
    tree = mst_cluster.minimum_spanning_tree
    yield (
        "Forest of a CSR matrix",
        "SciPy",
        partial(tree, matrix),
        lambda: csgraph.minimum_spanning_tree(matrix),
    )

    names = np.array([f"stop {it}" for it in range(vertices)], object)
    frame = pd.DataFrame({"source": names[u], "target": names[v], "weight": weight})

    def by_scipy() -> object:
        codes, distinct = pd.concat([frame["source"], frame["target"]]).factorize()
        graph = coo_array((frame["weight"], tuple(codes.reshape(2, -1))), (len(distinct),) * 2)
        forest = csgraph.minimum_spanning_tree(graph).tocoo()
        ends = {"source": distinct[forest.row], "target": distinct[forest.col]}
        return pd.DataFrame(ends | {"weight": forest.data})

    yield (
        "Forest of a frame with names",
        "pandas and SciPy",
        lambda **on: tree(frame, **on).to_pandas(),
        by_scipy,
    )
    columns = partial(mst_cluster.color, matrix, problem="columns")
    yield (
        "Colours of columns",
        "SciPy",
        columns,
        partial(group_columns, matrix),
    )
    if edges <= 100_000:
        from mst_cluster import _networkx as backend

        graph = nx.from_scipy_sparse_array(matrix)
        # The back end takes no device keywords, so it uses a GPU if there is one.
        for name in ("minimum_spanning_tree", "greedy_color"):
            ours = partial(getattr(backend, name), graph)
            yield (
                f"`nx.{name}`",
                "NetworkX",
                lambda ours=ours, **_: ours(),
                partial(getattr(nx, name), graph),
            )


def of_points(count: int) -> Iterator[Pair]:
    import hdbscan
    import mst_cluster
    from mst_cluster import estimators
    from scipy.spatial import cKDTree
    from sklearn import cluster, neighbors

    points, is_small = blobs(count), count <= 100_000

    def fit(estimator: Any, **settings: object) -> Callable[..., object]:
        return lambda **on: estimator(**settings, options=on).fit(points)

    yield (
        "`knn`",
        "`cKDTree`",
        partial(mst_cluster.knn, points, 15),
        lambda: cKDTree(points).query(points, 16, workers=-1),
    )
    # Each is made by its first call, which is not timed.
    index, few = cache(partial(mst_cluster.Index, points)), points[:1000] + 0.01
    tree = cache(partial(cKDTree, points))
    yield (
        "`Index.knn`, 1,000 queries",
        "`cKDTree.query`",
        lambda **on: index(**on).knn(15, queries=few),
        lambda: tree().query(few, 15, workers=-1),
    )
    yield (
        "`KNeighborsTransformer`",
        "scikit-learn",
        lambda **on: estimators.KNeighborsTransformer(n_neighbors=15, options=on).fit_transform(
            points
        ),
        lambda: neighbors.KNeighborsTransformer(n_neighbors=15, n_jobs=-1).fit_transform(points),
    )
    single = partial(cluster.AgglomerativeClustering(10, linkage="single").fit, points)
    yield (
        "`SingleLinkage`",
        "scikit-learn",
        fit(estimators.SingleLinkage, n_clusters=10),
        single if is_small else None,
    )
    peer = hdbscan.HDBSCAN(15, 14, core_dist_n_jobs=-1)
    yield (
        "`HDBSCAN.fit`",
        "hdbscan",
        fit(estimators.HDBSCAN, min_cluster_size=15),
        partial(peer.fit, points) if is_small else None,
    )
    if is_small:
        model, queries = estimators.HDBSCAN(15).fit(points), points + 0.01
        peer.generate_prediction_data()
        yield (
            "`HDBSCAN.predict`",
            "hdbscan",
            lambda **on: model.set_params(options=on).predict(queries),
            partial(hdbscan.approximate_predict, peer, queries),
        )


def blobs(count: int) -> NDArray[np.float64]:
    random = np.random.default_rng(1)
    return random.uniform(0, 50, (20, 3))[random.integers(20, size=count)] + random.normal(
        size=(count, 3)
    )


def warm_ms(call: Callable[[], object]) -> float:
    """A call that takes seconds is timed once, after one that warms it."""
    first = seconds_of(call)
    return 1000 * seconds_of(call, 1 if first > 2 else 5 if first > 0.05 else 31)


def beside_peers(_: Bench) -> str:
    import mst_cluster

    # A small job would go to the CPU in any case.
    path = np.arange(100_000)
    has_gpu = "gpu" in mst_cluster.minimum_spanning_tree((path, path + 1)).summary["devices"][0]

    def row(size: int, pair: Pair) -> Row:
        name, peer, ours, theirs = pair
        cells: Row = {"Call": name, "Items": size, "CPU, ms": warm_ms(partial(ours, cpu=True))}
        if has_gpu:
            cells["GPU, ms"] = warm_ms(partial(ours, gpus=0))
        return cells | {"Peer": peer, "Peer's, ms": warm_ms(theirs) if theirs else ""}

    rows = (
        row(size, pair)
        for pairs, size in itertools.product((of_graphs, of_points), SIZES)
        for pair in pairs(size)
    )
    return table(rows)
