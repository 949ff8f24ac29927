"""`mst_cluster.hdbscan` against the package that it stands in for."""

import pickle
import subprocess
import sys

import hdbscan as package
import numpy as np
import pytest
from mst_cluster import hdbscan
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

ALL, _ = make_blobs(700, centers=6, cluster_std=[0.3, 0.5, 0.8, 1, 1, 1.4], random_state=3)
POINTS, NEW = ALL[:600], ALL[600:] + 0.5
LATTICE = np.concatenate([np.arange(6.0) + 10 * group for group in range(5)])[:, None]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"cluster_selection_method": "leaf"},
        {"cluster_selection_epsilon": 0.7, "metric": "manhattan"},
        {"cluster_selection_persistence": 0.4},
    ],
)
def test_a_fit_without_ties_is_the_packages(settings):
    settings = {
        "min_samples": 1,
        "gen_min_span_tree": True,
        "approx_min_span_tree": False,
    } | settings
    ours, theirs = (it.HDBSCAN(12, **settings).fit(POINTS) for it in (hdbscan, package))
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    for name in ("probabilities_", "outlier_scores_", "relative_validity_"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name))
    assert sorted(ours.cluster_persistence_) == pytest.approx(sorted(theirs.cluster_persistence_))


def test_min_samples_leaves_the_point_itself_out():
    ours, theirs = (
        it.HDBSCAN(10, 4, approx_min_span_tree=False).fit(POINTS).single_linkage_tree_.to_numpy()
        for it in (hdbscan, package)
    )
    assert ours[:, 2] == pytest.approx(theirs[:, 2])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_our_functions_and_the_packages_agree_on_our_fit(metric):
    fit = hdbscan.HDBSCAN(15, 5, metric=metric, prediction_data=True).fit(POINTS)
    fit.prediction_data_  # noqa: B018
    fit = pickle.loads(pickle.dumps(fit))
    assert isinstance(fit, package.HDBSCAN) and clone(fit).min_samples == 5
    for name, arguments in {
        "approximate_predict": [NEW, True],
        "approximate_predict_scores": [NEW],
        "membership_vector": [NEW],
        "all_points_membership_vectors": [],
    }.items():
        ours, theirs = (np.array(getattr(it, name)(fit, *arguments)) for it in (hdbscan, package))
        assert ours == pytest.approx(theirs, abs=1e-4), name
    assert (hdbscan.approximate_predict(fit, POINTS)[0] == fit.labels_).mean() > 0.97
    for label, (ours, theirs) in enumerate(
        zip(fit.exemplars_, fit.prediction_data_.exemplars, strict=True)
    ):
        assert sorted(map(tuple, ours)) == sorted(map(tuple, theirs))
        assert (hdbscan.membership_vector(fit, ours).argmax(axis=1) == label).all()


def test_tied_forks_and_missing_rows_give_a_tree_that_the_package_can_draw():
    fit = hdbscan.HDBSCAN(3, 1, prediction_data=True).fit(np.vstack([[[np.nan]], LATTICE]))
    assert fit.labels_.tolist() == [-1, *np.repeat(range(5), 6)]
    assert len(fit.condensed_tree_.get_plot_data()["cluster_bounds"]) == 9
    assert fit.single_linkage_tree_.to_numpy()[-1, 3] == 31
    for functions in (hdbscan, package):
        assert functions.approximate_predict(fit, [[21.5], [42.5]])[0].tolist() == [2, 4]
    assert (hdbscan.all_points_membership_vectors(fit)[1:].argmax(axis=1) == fit.labels_[1:]).all()


def test_a_single_cluster_takes_no_distant_point():
    points = np.random.default_rng(1).normal(size=(400, 2))
    settings = {"allow_single_cluster": True, "cluster_selection_epsilon": 0.5}
    fit = hdbscan.HDBSCAN(5, 5, **settings).fit(points)
    labels, strengths = hdbscan.approximate_predict(fit, [[0, 0], [50, 50]])
    assert (fit.labels_.max(), labels.tolist(), strengths[1]) == (0, [0, -1], 0)


def test_the_package_does_what_only_it_can():
    from mst_cluster.hdbscan.flat import HDBSCAN_flat

    with pytest.warns(UserWarning, match="`metric`"):
        fit = hdbscan.HDBSCAN(metric="canberra", prediction_data=True).fit(POINTS)
    assert (fit.labels_ == package.HDBSCAN(metric="canberra").fit_predict(POINTS)).all()
    assert len(hdbscan.approximate_predict(fit, NEW)[0]) == len(NEW)
    flat = HDBSCAN_flat(POINTS, 3, min_cluster_size=15)
    assert isinstance(flat, hdbscan.HDBSCAN)
    assert flat.labels_.max() == 2 and len(flat.condensed_tree_._select_clusters()) == 3
    assert hdbscan.validity_index is package.validity_index


def test_it_works_without_the_package():
    code = """
import sys
sys.modules["hdbscan"] = None
from mst_cluster import hdbscan
fit = hdbscan.HDBSCAN(3, 1, prediction_data=True).fit([[x + 20 * (x > 3)] for x in range(8)])
assert fit.labels_.tolist() == [0] * 4 + [1] * 4
assert hdbscan.approximate_predict(fit, [[25.5]])[0] == [1]
assert hdbscan.all_points_membership_vectors(fit).shape == (8, 2)
assert len(fit.condensed_tree_.to_pandas()) == 10 and len(fit.cluster_persistence_) == 2
"""
    subprocess.run([sys.executable, "-c", code], check=True)
