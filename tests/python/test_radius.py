"""Searches at one radius, beside SciPy's and scikit-learn's."""

import pickle

import mst_cluster
import numpy as np
import pandas as pd
import pytest
from mst_cluster.estimators import DBSCAN
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import radius_neighbors_graph

random = np.random.default_rng(1)
POINTS = (random.uniform(0, 10, (12, 2)).repeat(60, 0) + random.normal(0, 0.4, (720, 2))) % 10
LATTICE = random.integers(40, size=(900, 2)).astype(float)


@pytest.mark.parametrize("box", [None, 40])
@pytest.mark.parametrize(("metric", "p"), [("l2", 2), ("l1", 1), ("chebyshev", np.inf)])
def test_pairs_equal_scipys(metric, p, box):
    for points, radius in ((POINTS, 0.3), (LATTICE, 2), (LATTICE, 0)):
        u, v, distance = mst_cluster.pairs(points, radius, metric=metric, box=box, verify=True)
        expected = cKDTree(points, boxsize=box).query_pairs(radius, p)
        assert list(zip(u, v, strict=True)) == sorted(expected)
        assert box or np.allclose(distance, np.linalg.norm(points[u] - points[v], p, axis=1))


def test_pairs_of_an_index_a_frame_and_a_file(tmp_path):
    frame = pd.DataFrame({"x": [0.0, 5.0, 0.5]}, index=["north", "south", "east"])
    index = mst_cluster.Index(frame)
    found = index.pairs(1, output=tmp_path / "out.h5")
    assert found.to_pandas().values.tolist() == [["north", "east", 0.5]]
    assert len(index.pairs(5, output=tmp_path / "out.parquet").u) == 3
    assert index.summary["indexed_points"] == 0
    assert pd.read_parquet(tmp_path / "out.parquet")["distance"].tolist() == [5, 0.5, 4.5]
    for again in (mst_cluster.load(tmp_path / "out.h5").pairs, pickle.loads(pickle.dumps(found))):
        assert again.to_pandas().values.tolist() == [["north", "east", 0.5]]
    assert found.to_scipy().toarray().tolist() == [[0, 0, 0.5], [0, 0, 0], [0, 0, 0]]
    assert len(mst_cluster.pairs([[1.0]], 1).u) == 0


def test_pairs_of_a_sparse_matrix():
    graph = radius_neighbors_graph(POINTS, 0.5, mode="distance")
    found, expected = (
        mst_cluster.pairs(graph, 0.3, metric="precomputed"),
        mst_cluster.pairs(POINTS, 0.3),
    )
    assert all(map(np.allclose, found, expected))


def test_too_many_pairs_are_refused(tmp_path, refusal):
    np.save(tmp_path / "in.npy", random.random((100_000, 2), np.float32))
    assert "can be held; lower --radius" in refusal("pairs", "in.npy", "--radius", 2, "--cpu")


@pytest.mark.parametrize(
    ("points", "settings"),
    [
        (POINTS, {"eps": 0.25}),
        (POINTS, {"eps": 0.25, "min_samples": 1}),
        (POINTS, {"min_samples": 1000}),
        (POINTS, {"eps": 0.4, "min_samples": 12, "metric": "minkowski", "p": 1}),
        (POINTS / 10, {"eps": 0.02, "metric": "haversine"}),
        (POINTS - 5, {"eps": 1e-4, "metric": "cosine"}),
        (LATTICE, {"eps": 1, "min_samples": 4}),
        (random.integers(2, size=(200, 10)), {"eps": 0.1, "min_samples": 4, "metric": "hamming"}),
        (cdist(POINTS[::3], POINTS[::3]), {"eps": 0.4, "metric": "precomputed"}),
        (
            radius_neighbors_graph(POINTS, 0.3, mode="distance"),
            {"eps": 0.25, "metric": "precomputed"},
        ),
    ],
)
def test_dbscan_equals_scikit_learns(points, settings):
    ours, theirs = DBSCAN(**settings).fit(points), cluster.DBSCAN(**settings).fit(points)
    cores = theirs.core_sample_indices_
    assert np.array_equal(ours.core_sample_indices_, cores)
    assert np.array_equal(ours.labels_[cores], theirs.labels_[cores])
    assert np.array_equal(ours.labels_ < 0, theirs.labels_ < 0)
    assert ours.components_.shape == theirs.components_.shape
    assert len(cores) == 0 or abs(ours.components_ - theirs.components_).max() < 1e-12


@pytest.mark.parametrize("metric", ["euclidean", "hamming", "jaccard"])
def test_shuffling_the_rows_changes_no_cluster(metric):
    points = LATTICE if metric == "euclidean" else random.integers(2, size=(250, 10))
    settings = {"epsilon": 0.15 if metric == "jaccard" else 1, "min_samples": 5, "metric": metric}
    labels = mst_cluster.cluster(points, method="dbscan", verify=True, **settings)
    assert labels.max() > 1
    for order in (random.permutation(len(points)) for _ in range(3)):
        shuffled = mst_cluster.cluster(points[order], method="dbscan", **settings)
        assert adjusted_rand_score(shuffled, labels[order]) == 1


def test_a_saved_dbscan_result_is_cut_again(tmp_path):
    path = tmp_path / "out.h5"
    labels = mst_cluster.cluster(POINTS, method="dbscan", epsilon=0.25, output=path)
    result = mst_cluster.load(path)
    assert np.array_equal(result.cluster, labels)
    assert np.array_equal(result.is_core, result.core_distance <= 0.25)
    cut = mst_cluster.cluster(result, method="single", height=0.25)
    assert adjusted_rand_score(cut[result.is_core], labels[result.is_core]) == 1
    with pytest.raises(ValueError, match="takes the points"):
        mst_cluster.cluster(result.forest, method="dbscan", epsilon=0.3)
    with pytest.raises(ValueError, match="`eps`"):
        DBSCAN(-1).fit(POINTS)
