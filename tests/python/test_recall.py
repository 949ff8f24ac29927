"""Searches of embeddings that may miss a measured share of the neighbours."""

import pickle

import mst_cluster
import numpy as np
import pytest
from mst_cluster.estimators import DBSCAN, HDBSCAN, KNeighborsTransformer, MSTkNN, SingleLinkage

RANDOM = np.random.default_rng(1)
TOPICS = RANDOM.normal(size=(300, 24))[RANDOM.integers(300, size=16_000)]
POINTS = (TOPICS + 0.6 * RANDOM.normal(size=TOPICS.shape)).astype(np.float16)
COSINE = {"metric": "cosine", "cpu": True}


def recall_of(found, right):
    return np.mean(found.distances <= right.distances[:, -1:])


@pytest.mark.parametrize("aim", [0.9, 0.98])
@pytest.mark.parametrize("shape", ["shuffled", "sorted", "copies"])
def test_the_recall_is_met_and_reported(shape, aim):
    copies = np.concatenate([POINTS, POINTS[RANDOM.integers(500, size=4000)]])
    points = {"shuffled": POINTS, "sorted": POINTS[TOPICS[:, 0].argsort()], "copies": copies}[shape]
    found = mst_cluster.knn(points, 10, recall=aim, **COSINE)
    recall = recall_of(found, mst_cluster.knn(points, 10, **COSINE))
    assert aim - 0.01 <= recall < 1 and found.summary["approximate"]
    assert aim <= found.summary["recall"] <= recall + 0.015


@pytest.mark.parametrize("shape", [(16_000, 128), (3000, 24), (16_000, 3)])
def test_a_search_stays_exact_where_missing_neighbours_saves_nothing(shape):
    noise = RANDOM.normal(size=shape).astype(np.float32)
    found = mst_cluster.knn(noise, 5, recall=0.98, **COSINE)
    np.testing.assert_array_equal(found.indices, mst_cluster.knn(noise, 5, **COSINE).indices)
    assert found.summary["recall"] == 1 and not found.summary.get("approximate")


def test_an_index_takes_a_recall_for_each_search():
    index = mst_cluster.Index(POINTS, **COSINE)
    rough, exact = index.knn(5, recall=0.8), index.knn(5)
    assert index.summary["indexed_points"] == 0 and "recall" not in index.summary
    assert 0.79 <= recall_of(rough, exact) < 0.95
    assert 0.79 <= len(index.pairs(0.15, recall=0.8).u) / len(index.pairs(0.15).u) < 1
    assert pickle.loads(pickle.dumps(rough)).summary["recall"] == rough.summary["recall"]


@pytest.mark.parametrize(
    "estimator", [HDBSCAN(10), DBSCAN(0.15), SingleLinkage(50), MSTkNN(), KNeighborsTransformer()]
)
def test_estimators_take_a_recall(estimator):
    estimator.set_params(metric="cosine", recall=0.9, options={"cpu": True}).fit(POINTS)
    if isinstance(estimator, KNeighborsTransformer):
        exact = mst_cluster.knn(POINTS, 5, **COSINE).distances[:, -1:]
        assert 0.89 <= np.mean(estimator.kneighbors()[0] <= exact) < 0.99
    else:
        assert 0.9 <= estimator.recall_ < 0.99


def test_a_cut_is_the_same_with_its_tree_and_without(tmp_path):
    cut = {"height": 0.15, "recall": 0.8, **COSINE}
    with_tree = mst_cluster.cluster(POINTS, output=tmp_path / "cut.h5", **cut)
    np.testing.assert_array_equal(mst_cluster.cluster(POINTS, **cut), with_tree)
    mst_cluster.cluster(tmp_path / "cut.h5", clusters=9, output=tmp_path / "again.h5")
    first, again = (mst_cluster.load(tmp_path / it).summary for it in ("cut.h5", "again.h5"))
    assert (again["approximate"], again["recall"]) == (True, first["recall"])


@pytest.mark.parametrize("recall", [0, -0.5, 1.5, 98])
def test_a_recall_is_a_share(recall):
    with pytest.raises(ValueError, match="share above 0 and up to 1"):
        mst_cluster.knn(POINTS[:10], 1, recall=recall)


def test_a_recall_needs_no_metric_beside_it(tmp_path):
    mst_cluster.cluster(POINTS, recall=0.9, cpu=True, output=tmp_path / "rough.h5")
    assert 0.9 <= mst_cluster.load(tmp_path / "rough.h5").summary["recall"] < 0.99


def test_copies_make_no_split_miss_pairs_where_one_worker_misses_none():
    points = np.tile(POINTS[:3000], (6, 1))
    options = {"min_cluster_size": 30, "min_samples": 8, "metric": "cosine", "cpu": True}
    exact = mst_cluster.cluster(points, **options)
    for workers in (1, 2):
        found = mst_cluster.cluster(points, recall=0.5, workers=workers, **options)
        np.testing.assert_array_equal(found, exact)
