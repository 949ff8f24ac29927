"""The estimators, beside those that they replace."""

import pickle

import hdbscan
import numpy as np
import pytest
from mst_cluster.estimators import DBSCAN, HDBSCAN, KNeighborsTransformer, MSTkNN, SingleLinkage
from sklearn import cluster, neighbors
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks


def clumps(count, dimensions, seed):
    """Of uneven width, among 10% of noise."""
    random = np.random.default_rng(seed)
    centres, widths = random.uniform(0, 10, (12, dimensions)), random.uniform(0.1, 0.4, (12, 1))
    clump = random.integers(12, size=count)
    points = centres[clump] + widths[clump] * random.normal(size=(count, dimensions))
    points[::10] = random.uniform(0, 10, points[::10].shape)
    return points


POINTS = clumps(1500, 2, 1)


def matched(ours, theirs):
    """Our labels under their numbers."""
    numbers = {it: np.bincount(theirs[ours == it] + 1).argmax() - 1 for it in set(ours) - {-1}}
    return np.vectorize((numbers | {-1: -1}).get)


@parametrize_with_checks(
    [
        DBSCAN(),
        HDBSCAN(),
        SingleLinkage(),
        MSTkNN(),
        KNeighborsTransformer(),
        KNeighborsTransformer(mode="connectivity"),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "haversine"])
def test_hdbscan_equals_scikit_learns(metric):
    points = POINTS / 10
    settings = {"min_cluster_size": 20, "min_samples": 1, "metric": metric, "store_centers": "both"}
    ours, theirs = (
        HDBSCAN(**settings).fit(points),
        cluster.HDBSCAN(**settings, copy=True).fit(points),
    )
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert np.allclose(ours.probabilities_, theirs.probabilities_, equal_nan=True)
    for centres in ("centroids_", "medoids_"):
        assert np.allclose(*(np.sort(getattr(it, centres), 0) for it in (ours, theirs)))
    cuts = [it.dbscan_clustering(0.01, 10) for it in (ours, theirs)]
    assert adjusted_rand_score(*cuts) == 1 and ((cuts[0] < 0) == (cuts[1] < 0)).all()


def test_rows_that_are_not_finite_are_set_aside():
    points = np.insert(POINTS, [3, 6], [[np.nan, 0], [0, np.inf]], axis=0)
    model = HDBSCAN(20).fit(points)
    for labels in (model.labels_, model.predict(points), model.recut(20).labels_):
        assert labels[[3, 7]].tolist() == [-3, -2]
        assert (np.delete(labels, [3, 7]) == HDBSCAN(20).fit_predict(POINTS)).all()
    assert np.isnan(model.probabilities_[3]) and model.probabilities_[7] == 0
    assert model.predict([[np.nan, 1]]).tolist() == [-3]


def test_the_condensed_tree_is_that_of_the_hdbscan_package():
    ours = HDBSCAN(20, min_samples=2).fit(POINTS).condensed_tree_
    theirs = hdbscan.HDBSCAN(20, min_samples=1, approx_min_span_tree=False).fit(POINTS)
    theirs = theirs.condensed_tree_.to_numpy()
    assert ours.dtype.names == theirs.dtype.names and ours["parent"].min() == len(POINTS)
    assert (ours["parent"] < ours["child"])[ours["child_size"] > 1].all()
    for column in ("lambda_val", "child_size"):
        assert np.allclose(np.sort(ours[column]), np.sort(theirs[column]))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"min_samples": 1},
        {"cluster_selection_method": "leaf"},
        {"cluster_selection_epsilon": 0.6},
        {"min_cluster_size": 900, "min_samples": 5, "allow_single_cluster": True},
        {"min_cluster_size": 900, "min_samples": 5},
    ],
)
@pytest.mark.parametrize("points", [POINTS, POINTS.round()], ids=["plain", "copies"])
def test_fitted_points_are_predicted_as_they_were_labelled(settings, points):
    model = pickle.loads(pickle.dumps(HDBSCAN(**{"min_cluster_size": 15} | settings).fit(points)))
    labels, probabilities = model.approximate_predict(points)
    assert (labels == model.labels_).all() and (probabilities == model.probabilities_).all()
    memberships, is_member = model.membership_vectors(), labels >= 0
    assert memberships.shape == (len(points), labels.max() + 1)
    assert (memberships >= 0).all() and (memberships.sum(1) <= 1 + 1e-12).all()
    assert np.allclose(memberships.sum(1)[is_member], probabilities[is_member])
    if is_member.any():
        assert (memberships.argmax(1) == labels)[is_member].mean() > 0.97
    assert (pickle.loads(pickle.dumps(model)).predict(points[:9]) == labels[:9]).all()


@pytest.mark.parametrize(("dimensions", "size", "samples"), [(2, 40, 10), (5, 15, 15), (10, 30, 5)])
def test_new_points_fall_where_the_hdbscan_package_puts_them(dimensions, size, samples):
    points, held_out = np.split(clumps(6000, dimensions, 2), [4000])
    ours = HDBSCAN(size, min_samples=samples + 1).fit(points)
    theirs = hdbscan.HDBSCAN(size, samples, prediction_data=True, approx_min_span_tree=False)
    as_theirs = matched(ours.labels_, theirs.fit(points).labels_)
    expected = hdbscan.approximate_predict(theirs, held_out)[0]
    agreement = (as_theirs(ours.predict(held_out)) == expected).mean()
    assert agreement >= 0.99
    likeliest = hdbscan.membership_vector(theirs, held_out).argmax(1)
    is_alike = as_theirs(ours.membership_vectors(held_out).argmax(1)) == likeliest
    assert is_alike[expected >= 0].mean() >= 0.99


def test_a_recut_equals_a_new_fit_and_leaves_the_model_alone():
    model = HDBSCAN(5, max_cluster_size=60).fit(POINTS)
    before = model.predict(POINTS)
    other = model.recut(50, max_cluster_size=None)
    assert (other.labels_ == clone(other).fit(POINTS).labels_).all()
    assert other.min_samples == 5 and 0 < other.labels_.max() < before.max()
    assert (other.predict(POINTS) == other.labels_).all() and (
        model.predict(POINTS) == before
    ).all()
    with pytest.raises(ValueError, match="new fit"):
        model.recut(min_samples=9)


def test_changing_the_array_after_a_fit_changes_no_prediction():
    model = HDBSCAN(15).fit(points := POINTS.copy())
    points[:] = 0
    assert (model.predict(POINTS) == model.labels_).all()


def test_a_pipeline_clusters_the_graph_of_neighbours():
    steps = KNeighborsTransformer(n_neighbors=400), HDBSCAN(20, metric="precomputed")
    assert (make_pipeline(*steps).fit_predict(POINTS) == HDBSCAN(20).fit_predict(POINTS)).all()


@pytest.mark.parametrize("cut", [{"n_clusters": 9}, {"n_clusters": None, "distance_threshold": 1}])
def test_single_linkage_equals_scikit_learns(cut):
    points = POINTS if cut["n_clusters"] else POINTS.round()
    ours = SingleLinkage(**cut).fit(points)
    theirs = cluster.AgglomerativeClustering(linkage="single", compute_distances=True, **cut)
    assert adjusted_rand_score(ours.labels_, theirs.fit_predict(points)) == 1
    assert ours.n_clusters_ == theirs.n_clusters_ and np.allclose(
        ours.distances_, theirs.distances_
    )


@pytest.mark.parametrize("settings", [{}, {"mode": "connectivity"}, {"p": 1}, {"metric": "cosine"}])
def test_the_graph_of_neighbours_equals_scikit_learns(settings):
    points = clumps(500, 4, 3)
    ours, theirs = KNeighborsTransformer(**settings), neighbors.KNeighborsTransformer(**settings)
    for step in (lambda it: it.fit_transform(points), lambda it: it.transform(points[:50] + 0.1)):
        found, expected = step(ours), step(theirs)
        assert (found.indices == expected.indices).all() and np.allclose(found.data, expected.data)


@pytest.mark.parametrize(
    ("model", "mention"),
    [
        (HDBSCAN(metric="haversine"), "radians"),
        (HDBSCAN(cluster_selection_epsilon=-1), "`cluster_selection_epsilon`"),
        (HDBSCAN(options={"output": "out.h5"}), "no file"),
        (SingleLinkage(9999), "`n_clusters`"),
        (SingleLinkage(linkage="ward"), "single"),
    ],
)
def test_mistakes_are_told_in_the_estimators_terms(model, mention):
    with pytest.raises(ValueError, match=mention):
        model.fit(POINTS)


def test_a_setting_that_is_turned_off_again_gives_a_fresh_fit():
    points = np.random.default_rng(1).normal(size=(200, 2))
    fresh = HDBSCAN(10).fit(points).labels_
    for name, value, usual in [
        ("allow_single_cluster", True, False),
        ("cluster_selection_epsilon", 5.0, 0.0),
        ("max_cluster_size", 11, None),
        ("cluster_selection_method", "leaf", "eom"),
    ]:
        fitted = HDBSCAN(10, **{name: value}).fit(points)
        np.testing.assert_array_equal(fitted.recut(**{name: usual}).labels_, fresh)
    assert (HDBSCAN(10, allow_single_cluster=True).fit(points).labels_ != fresh).any()


def test_a_periodic_box():
    points, box = np.array([[0.1], [0.2], [9.9], [5.0], [5.1], [5.2]]), {"box": 10}
    model = HDBSCAN(3, options=box).fit(points)
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, 1] and model.predict([[9.95]]) == [0]
    assert model.recut(2).labels_.tolist() == [0, 0, 0, 1, 1, 1]
    assert SingleLinkage(options=box).fit(points).labels_.tolist() == [0, 0, 0, 1, 1, 1]
    near = KNeighborsTransformer(n_neighbors=1, metric_params=box).fit(points).kneighbors()
    assert near[1][2] == [0] and near[0][2] == pytest.approx([0.2])
