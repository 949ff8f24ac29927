"""Trees, neighbours and clusters beside SciPy's and scikit-learn's."""

import os
from pathlib import Path

import h5py
import mst_cluster
import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

DATA = os.environ.get("MST_CLUSTER_DATA")
PUBLISHED = ["s1", "chameleon_t4_8k", "hdbscan", "chainlink", "hepta"]
needs_data = pytest.mark.skipif(not DATA, reason="needs MST_CLUSTER_DATA")


def dataset(folder, name):
    with h5py.File(folder / "out.h5") as result:
        return result[name][:]


@needs_data
@pytest.mark.parametrize("name", PUBLISHED)
def test_merge_heights_match_scipy(run, tmp_path, name):
    path = Path(DATA) / "points" / f"{name}.data.gz"
    run("cluster", path, "--clusters", 5, "-o", "out.h5")
    ours, theirs = dataset(tmp_path, "linkage"), hierarchy.linkage(np.loadtxt(path), "single")
    assert hierarchy.is_valid_linkage(ours)
    np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-9)


@needs_data
@pytest.mark.parametrize("name", PUBLISHED)
def test_hdbscan_matches_scikit_learn(run, tmp_path, name):
    path = Path(DATA) / "points" / f"{name}.data.gz"
    flags = ["--method", "hdbscan", "--min-cluster-size", 15, "--min-samples", 15]
    run("cluster", path, *flags, "--verify", "-o", "out.h5")
    theirs = HDBSCAN(min_cluster_size=15, min_samples=15, copy=True).fit_predict(np.loadtxt(path))
    assert adjusted_rand_score(dataset(tmp_path, "clusters/label"), theirs) >= 0.99


DISTANCES = {
    "euclidean": pdist,
    "manhattan": lambda points: pdist(points, "cityblock"),
    "cosine": lambda points: pdist(points, "cosine"),
    "pearson": lambda points: pdist(points, "correlation"),
    "spearman": lambda points: pdist(rankdata(points, axis=1), "correlation"),
    "haversine": lambda points: squareform(haversine_distances(np.radians(points)), checks=False),
}


@pytest.mark.parametrize("metric", DISTANCES)
def test_every_metric_matches_scipy(run, tmp_path, metric):
    shape = (300, 2 if metric == "haversine" else 20)
    points = np.random.default_rng(1).uniform(-80, 80, shape).round(1)
    np.save(tmp_path / "in.npy", points)
    distances = DISTANCES[metric](points)

    run("cluster", "in.npy", "--metric", metric, "--clusters", 4, "--verify", "-o", "out.h5")
    heights = hierarchy.linkage(distances, "single")[:, 2]
    np.testing.assert_allclose(dataset(tmp_path, "linkage")[:, 2], heights, rtol=1e-9)
    weights = distances[dataset(tmp_path, "forest/edge")]
    np.testing.assert_allclose(dataset(tmp_path, "forest/weight"), weights, rtol=1e-9)

    run("knn", "in.npy", "--metric", metric, "-k", 256, "--verify", "-o", "out.h5")
    nearest = np.sort(squareform(distances))[:, 1:257]
    np.testing.assert_allclose(dataset(tmp_path, "knn/distance"), nearest, rtol=1e-9)


def test_linkage_is_scipys_row_for_row(run, tmp_path):
    points = np.random.default_rng(2).normal(size=(200, 3))
    np.save(tmp_path / "in.npy", points)
    run("cluster", "in.npy", "--height", 0.5, "-o", "out.h5")
    theirs = hierarchy.linkage(points, "single")
    np.testing.assert_allclose(dataset(tmp_path, "linkage"), theirs, rtol=1e-12)
    labels = hierarchy.fcluster(theirs, 0.5, "distance")
    assert adjusted_rand_score(dataset(tmp_path, "clusters/label"), labels) == 1


def test_queries_are_arrays_frames_or_files(tmp_path):
    points, queries = np.split(np.random.default_rng(3).normal(size=(450, 2)), [400])
    distances, indices = cKDTree(points).query(queries, 4)
    np.save(tmp_path / "queries.npy", queries)
    frames = pd.DataFrame(points, columns=["x", "y"]), pd.DataFrame(queries, columns=["x", "y"])
    for data, given in [
        (points, queries),
        (points, tmp_path / "queries.npy"),
        (frames[0], frames[1][["y", "x"]]),
    ]:
        found = mst_cluster.knn(data, 4, queries=given, verify=True)
        assert np.array_equal(found.indices, indices)
        np.testing.assert_allclose(found.distances, distances)
    with pytest.raises(ValueError, match="among the queries, row 0"):
        mst_cluster.knn(points, 4, queries=np.zeros((1, 2)), metric="cosine")
