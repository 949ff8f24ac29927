"""Data frames have the column roles of files."""

import mst_cluster
import numpy as np
import pandas as pd
import polars as pl
import pytest

pytestmark = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
X, Y = [0, 5, 0, 5], [0, 5, 0.1, 5.1]


def floats(values):
    return np.array(values, float)


@pytest.mark.parametrize("heading", ["CustomerID", "stop_id", "OBJECTID", "id"])
def test_an_id_is_no_coordinate(frame, heading):
    points = frame({"x": X, "y": floats(Y), heading: [1001, 1002, 2001, 2002]})
    assert mst_cluster.cluster(points, clusters=2).tolist() == [0, 1, 0, 1]


def test_a_column_that_counts_the_rows_must_be_settled(frame):
    points = frame({"step": range(1, 7), "x": [0, 5] * 3, "y": floats([0, 5, 0.1, 5.1, 0.2, 5.2])})
    with pytest.raises(ValueError, match="columns="):
        mst_cluster.cluster(points, clusters=2)
    assert mst_cluster.cluster(points, clusters=2, columns=["x", "y"]).tolist() == [0, 1] * 3


def test_edges_are_no_points(frame):
    edges = frame({"from": [1, 2, 3, 4], "to": [2, 3, 4, 5], "weight": [5, 1, 9, 1]})
    with pytest.raises(ValueError, match="edges"):
        mst_cluster.cluster(edges, clusters=2)


def test_longitude_may_come_first(frame):
    places = frame({"lon": [10.0, 11.0], "lat": [60.0, 60.0]})
    tree = mst_cluster.minimum_spanning_tree(places, metric="haversine")
    assert tree.total_weight == pytest.approx(0.0087266, rel=1e-5)


def test_large_integers_beside_floats_are_refused(frame):
    with pytest.raises(ValueError, match="2\\*\\*53"):
        mst_cluster.knn(frame({"t": [2**60, 2**60 + 1], "x": [0.5, 0.5]}), 1)


def test_a_matrix_of_distances_is_no_point_set(frame):
    rows = {"A": [0, 1, 10, 11], "B": [1, 0, 9, 10], "C": [10, 9, 0, 2], "D": [11, 10, 2, 0]}
    with pytest.raises(ValueError, match="precomputed"):
        mst_cluster.minimum_spanning_tree(frame(rows), points=True)
    assert mst_cluster.minimum_spanning_tree(frame(rows), metric="precomputed").total_weight == 12
