"""Points that stay loaded, and the estimators that search them."""

import pickle

import mst_cluster
import numpy as np
import pandas as pd
import pytest
from mst_cluster.estimators import HDBSCAN, KNeighborsTransformer, _base

DEVICES = [{"cpu": True}, pytest.param({"gpus": 0}, marks=pytest.mark.gpu)]
RANDOM = np.random.default_rng(1)


def assert_same(found, right):
    for ours, theirs in zip(found, right, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("width", "distance"),
    [(3, {}), (3, {"box": 50}), (40, {"metric": "cosine"}), (40, {"metric": "hamming"})],
)
def test_a_later_search_copies_and_indexes_no_point(width, distance, device):
    points = RANDOM.integers(1, 80, (3000, width)).astype(np.float32)
    queries, index = points[:20, ::-1], mst_cluster.Index(points, **distance, **device)
    assert_same(index.knn(3), mst_cluster.knn(points, 3, **distance, cpu=True))
    assert index.summary["indexed_points"] == len(points)
    right = mst_cluster.knn(points, 5, queries=queries, **distance, cpu=True)
    assert_same(index.knn(5, queries=queries, verify=True), right)
    assert index.summary["indexed_points"] == 0
    assert index.summary["workers"][0]["bytes_up"] < points.nbytes / 3


def test_it_keeps_its_own_copy_and_survives_a_mistake():
    points = np.array([[0.0], [1.0], [5.0]])
    index = mst_cluster.Index(points)
    points[:] = 9
    with pytest.raises(ValueError, match="only 3 points"):
        index.knn(4, queries=[[0.0]])
    assert index.knn(2, queries=[[4.0]]).distances.tolist() == [[1, 3]]


def test_frames_and_files_keep_their_names(tmp_path):
    shops = pd.DataFrame({"x": [0.0, 5.0], "y": [0.5, 5.0]}, index=["north", "south"])
    new = pd.DataFrame({"y": [4.0], "x": [5.0]}, index=["kiosk"])
    shops.to_csv(tmp_path / "shops.csv", index_label="name")
    rows = [["kiosk", "south", 1.0, 1]]
    assert mst_cluster.Index(shops).knn(1, queries=new).to_pandas().to_numpy().tolist() == rows
    index = mst_cluster.Index(tmp_path / "shops.csv")
    assert index.knn(1, queries=new[["x", "y"]]).to_pandas().to_numpy().tolist() == rows
    with pytest.raises(ValueError, match="it is the input"):
        index.knn(1, output=tmp_path / "shops.csv")


@pytest.mark.parametrize(
    ("model", "search"),
    [
        (HDBSCAN(), "predict"),
        (HDBSCAN(), "membership_vectors"),
        (KNeighborsTransformer(), "transform"),
    ],
)
def test_an_estimator_indexes_its_points_once_for_each_fit(model, search):
    for count in (200, 300):
        points = RANDOM.normal(size=(count, 2))
        model.fit(points)
        for indexed in (count, 0):
            found = getattr(model, search)(points[:5])
            assert _base.KEPT[model].loaded.summary["indexed_points"] == indexed
        again = getattr(pickle.loads(pickle.dumps(model)), search)(points[:5])
        assert (found != again).sum() == 0
