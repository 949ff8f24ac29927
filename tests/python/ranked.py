"""What each rank of test_distributed.py runs. It compares its results with those of one process."""

import sys

import mst_cluster
import numpy as np
import pandas as pd
import pytest
from mst_cluster import distributed
from numpy.testing import assert_array_equal

RANK = distributed.rank()
# The shards are uneven, and rank 1 has none.
START, END = [0, 170, 170, 1500][RANK : RANK + 2]
RANDOM = np.random.default_rng(3)
U, V, WEIGHT = RANDOM.integers(0, [[300], [300], [5]], (3, 1500))
POINTS = RANDOM.integers(0, 30, (1500, 3)) + 40.0 * RANDOM.integers(0, 2, (1500, 1))
GPU = "--gpu" in sys.argv


def own(rows):
    if GPU and isinstance(rows, np.ndarray):
        import torch

        return torch.from_numpy(rows[START:END]).to("cuda")
    return rows[START:END]


def same(found, expected):
    assert_array_equal(found.cpu() if hasattr(found, "cpu") else found, expected)


def same_edges(found, expected, is_own):
    for column in ("u", "v", "weight", "edge"):
        same(getattr(found, column), getattr(expected, column)[is_own])
    same(found.components, expected.components)
    assert found.total_weight == expected.total_weight


def graphs():
    # A frame's mirror copies are dropped, and its vertices are those that any rank has.
    frame = pd.DataFrame({"source": U * 3, "target": V * 3, "weight": WEIGHT})
    frame.iloc[1::2] = frame.iloc[::2][["target", "source", "weight"]]
    named = frame.astype({"source": str, "target": str, "weight": float})
    for whole in ((U, V, WEIGHT), frame, named):
        rows = tuple(map(own, whole)) if isinstance(whole, tuple) else own(whole)
        for options in ({}, {"maximum": True, "verify": True}):
            expected = mst_cluster.minimum_spanning_tree(whole, **options)
            found = distributed.minimum_spanning_tree(rows, **options)
            same_edges(found, expected, (expected.edge >= START) & (expected.edge < END))
            same(found.names, expected.names)
        for options in ({}, {"problem": "distance-2"}):
            same(distributed.color(rows, **options), mst_cluster.color(whole, **options))
        for options in ({"height": 0}, {"clusters": [40, 50]}):
            same(distributed.cluster(rows, **options), mst_cluster.cluster(whole, **options))


def points():
    wide = np.tile(POINTS, 8).astype(np.float32)
    for whole, metric in ((POINTS, None), (wide, "cosine"), (POINTS > 20, "jaccard")):
        found = distributed.knn(own(whole), 4, metric=metric)
        for column, expected in zip(found, mst_cluster.knn(whole, 4, metric=metric), strict=True):
            same(column, expected[START:END])
    expected = mst_cluster.minimum_spanning_tree(POINTS, points=True)
    found = distributed.minimum_spanning_tree(own(POINTS), points=True)
    same_edges(found, expected, (expected.u >= START) & (expected.u < END))
    expected = mst_cluster.pairs(POINTS, 2)
    for column, whole in zip(distributed.pairs(own(POINTS), 2), expected, strict=True):
        same(column, whole[(expected.u >= START) & (expected.u < END)])
    for options in ({}, {"height": 2}, {"method": "dbscan", "epsilon": 3}, {"method": "mst-knn"}):
        expected = mst_cluster.cluster(POINTS, **options)
        same(distributed.cluster(own(POINTS), **options), expected[START:END])
    options = {"min_cluster_size": [5, 40], "assign_noise": True}
    found, expected = (
        distributed.cluster(POINTS[START:END], **options),
        mst_cluster.cluster(POINTS, **options),
    )
    same(found, expected[START:END])
    same(found.is_assigned, expected.is_assigned[START:END])


def outputs():
    frame = pd.DataFrame(POINTS, [f"p{it}" for it in range(1500)], list("xyz"))
    expected = mst_cluster.cluster(frame).to_pandas()
    found = distributed.cluster(own(frame), output="labels.h5").to_pandas()
    pd.testing.assert_series_equal(found, own(expected))
    same(mst_cluster.load("labels.h5").names, frame.index)
    distributed.knn(own(frame), 2, output="lists/")
    expected = mst_cluster.knn(frame, 2).to_pandas()
    same(pd.read_parquet("lists"), expected)
    assert len(pd.read_parquet(f"lists/part-0000{RANK}.parquet")) == 2 * (END - START)


def names():
    """Both ends of an edge have their frame's name, or else their number among all rows."""
    plain = pd.DataFrame(POINTS, None, list("xyz"))
    named = plain.set_axis([f"p{it}" for it in range(1500)])
    for whole, rows in ((named, own(named)), (plain, own(plain).reset_index(drop=True))):
        for function, options in (
            ("knn", {"k": 2}),
            ("pairs", {"radius": 2}),
            ("minimum_spanning_tree", {"points": True}),
        ):
            expected = getattr(mst_cluster, function)(whole, **options).to_pandas()
            found = getattr(distributed, function)(rows, **options)
            same(found.to_pandas(), expected[expected.source.isin(own(whole).index)])
    with pytest.raises(ValueError, match="only some of the forest's edges"):
        mst_cluster.cluster(found, clusters=2)


def mistakes():
    """One rank's mistake stops all, and the next call works."""
    failures = (TypeError, ValueError, RuntimeError)
    with pytest.raises(failures, match="each rank gives its own rows"):
        distributed.cluster("a path" if RANK == 2 else own(POINTS))
    with pytest.raises(failures, match="3 coordinates on rank 0, and 2 on rank 2"):
        distributed.cluster(own(POINTS[:, :2] if RANK == 2 else POINTS))
    with pytest.raises(failures, match="different settings"):
        distributed.knn(own(POINTS), 1 + RANK)
    with pytest.raises(failures, match="(?i)nan"):
        distributed.knn(own(np.vstack([POINTS[1:], [np.nan] * 3])), 1)
    with pytest.raises(failures, match="give all the same columns"):
        distributed.knn(own(pd.DataFrame(POINTS, None, list("xyz" if RANK else "yxz"))), 1)
    with pytest.raises(failures, match="to one process"):
        distributed.color((own(U), own(V)), problem="hessian")
    with pytest.raises(failures, match="no points"):
        distributed.knn(POINTS[:0], 1)
    assert len(distributed.knn(own(POINTS), 1).indices) == END - START


for check in (mistakes, graphs, points, names, outputs):
    check()
print("rank is done")
