"""HDBSCAN's options and scores beside scikit-learn's and hdbscan's, and the checks of its labels."""

import itertools
import subprocess
import sys

import h5py
import hdbscan
import mst_cluster
import numpy as np
import pytest
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score


def blobs(seed, count):
    random = np.random.default_rng(seed)
    centres, widths = random.uniform(0, 10, (count, 2)), random.uniform(0.1, 0.6, (count, 1))
    blob = random.integers(0, count, 400)
    return centres[blob] + widths[blob] * random.normal(size=(400, 2))


def clustered(points, folder, **options):
    mst_cluster.cluster(points, output=folder / "out.h5", verify=True, **options)
    return mst_cluster.load(folder / "out.h5")


def peer(**settings):
    # scikit-learn 1.9 fails on an epsilon under NumPy 2.4. Its code comes from hdbscan.
    if settings["cluster_selection_epsilon"] == 0:
        return HDBSCAN(copy=True, **settings)
    most = settings.pop("max_cluster_size") or 0
    return hdbscan.HDBSCAN(algorithm="generic", max_cluster_size=most, **settings)


OPTIONS = itertools.product(["eom", "leaf"], [0.0, 0.3, 3.0], [False, True], [None, 60])


# With more samples, several edges would tie at one point's core distance.
@pytest.mark.parametrize(("selection", "epsilon", "single", "most"), list(OPTIONS))
def test_without_ties_every_option_is_scikit_learns(tmp_path, selection, epsilon, single, most):
    for seed, count in enumerate([1, 1, 4, 9]):
        points = blobs(seed, count)
        common = {
            "min_cluster_size": 8 + 20 * (seed == 0),
            "min_samples": 1,
            "allow_single_cluster": single,
            "max_cluster_size": most,
        }
        ours = clustered(points, tmp_path, selection=selection, epsilon=epsilon, **common)
        common |= {"cluster_selection_method": selection, "cluster_selection_epsilon": epsilon}
        theirs = peer(**common).fit(points)
        assert adjusted_rand_score(ours.cluster, theirs.labels_) == 1
        assert np.array_equal(ours.cluster < 0, theirs.labels_ < 0)
        np.testing.assert_allclose(ours.probability, theirs.probabilities_, atol=1e-12)


@pytest.mark.parametrize("count", [1, 4, 9])
def test_without_ties_outlier_scores_are_hdbscans(tmp_path, count):
    points = blobs(5, count)
    ours = clustered(points, tmp_path, min_cluster_size=10, min_samples=1)
    merges = hdbscan.hdbscan_.condense_tree(ours.linkage, 10)
    theirs = hdbscan.hdbscan_.outlier_scores(merges)
    np.testing.assert_allclose(ours.outlier_score, theirs, atol=1e-12)


def test_copies_have_finite_scores(tmp_path):
    points = np.array([[0.0]] * 4 + [[1], [2]] + [[50]] * 4 + [[51], [53]])
    ours = clustered(points, tmp_path, min_cluster_size=3, min_samples=2)
    assert ours.probability.tolist() == [1, 1, 1, 1, 0, 0] * 2
    assert ours.outlier_score.tolist() == [0, 0, 0, 0, 1, 1] * 2


@pytest.mark.parametrize(
    ("method", "dataset", "value"),
    [
        ("hdbscan", "label", -1),
        ("hdbscan", "label", 0),
        ("hdbscan", "probability", 1),
        ("hdbscan", "outlier_score", np.nan),
        ("mst-knn", "label", -1),
        ("mst-knn", "label", 0),
    ],
)
def test_verify_derives_the_labels_again(tmp_path, method, dataset, value):
    np.save(tmp_path / "in.npy", blobs(3, 5))
    mst_cluster.cluster(tmp_path / "in.npy", method=method, output=tmp_path / "out.h5")
    with h5py.File(tmp_path / "out.h5", "r+") as result:
        result["clusters"][dataset][:] = value
    status, message = verify(tmp_path)
    assert status == 1
    assert "point index" in message or "MST-kNN finds" in message


def verify(folder):
    command = [sys.executable, "-m", "mst_cluster", "verify", "out.h5", "in.npy"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr
