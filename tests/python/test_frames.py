"""Data frames have the column roles of files."""

import pickle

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
    assert mst_cluster.cluster(edges, clusters=2).tolist() == [0, 0, 0, 1, 1]
    with pytest.raises(ValueError, match="edges"):
        mst_cluster.knn(edges, 1)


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


ROADS = {
    "length": [4.0, 1.0, 2.0, 2.0, 7.0],
    "from": ["Oslo", "Bern", "Oslo", "Kyiv", "Åre"],
    "to": ["Bern", "Kyiv", "Kyiv", "Oslo", "=1+1"],
}


def typed(table, kinds):
    """Casts columns, to the pandas or the Polars type of each pair."""
    if isinstance(table, pd.DataFrame):
        return table.astype({name: kind[0] for name, kind in kinds.items()})
    return table.cast({name: kind[1] for name, kind in kinds.items()})


@pytest.mark.parametrize("ends", [("string", pl.String), ("category", pl.Categorical)])
@pytest.mark.parametrize("weights", [("Float64", pl.Float32), ("Int32", pl.Int16)])
def test_edges_give_what_their_file_does(frame, ends, weights, tmp_path):
    edges = typed(frame(ROADS), {"from": ends, "to": ends, "length": weights})
    pd.DataFrame(ROADS).to_csv(path := tmp_path / "roads.csv", index=False)
    forest = mst_cluster.minimum_spanning_tree(edges, verify=True)
    assert forest.to_pandas().reset_index().to_numpy().tolist() == [
        [1, "Bern", "Kyiv", 1],
        [2, "Oslo", "Kyiv", 2],
        [4, "Åre", "=1+1", 7],
    ]
    assert "length" in forest.summary["read_as"]
    assert mst_cluster.color(edges).to_pandas().equals(mst_cluster.color(path).to_pandas())


def test_ids_are_the_vertices_that_appear(frame):
    edges = frame({"a": [10**12, 7], "b": [7.0, 3.0], "x": [1, 2], "y": [5, 6]})
    with pytest.raises(ValueError, match="weight_column="):
        mst_cluster.minimum_spanning_tree(edges)
    roles = {"source_column": "a", "target_column": "b", "weight_column": "y"}
    forest = mst_cluster.minimum_spanning_tree(edges, **roles)
    assert forest.names.tolist() == [3, 7, 10**12] and forest.total_weight == 11


@pytest.mark.parametrize("column", ["from", "length"])
def test_a_missing_cell_is_an_error_wherever_it_is(frame, column):
    long = {name: values * 9000 for name, values in ROADS.items()}
    long[column][-1] = None
    with pytest.raises(ValueError, match="row 44999"):
        mst_cluster.minimum_spanning_tree(frame(long))


def test_points_keep_their_names_in_results_and_files(frame, tmp_path):
    points = frame({"city": ["a", "b", "c", "d"], "x": X, "y": floats(Y)})
    points = typed(points, {"x": ("Int64", pl.Int8), "y": ("Float64", pl.Float64)})
    labels = mst_cluster.cluster(points, clusters=2, output=tmp_path / "out.h5", verify=True)
    assert pickle.loads(pickle.dumps(labels)).names.tolist() == ["a", "b", "c", "d"]
    saved = mst_cluster.load(tmp_path / "out.h5").to_pandas()
    assert saved["cluster"].to_dict() == {"a": 0, "b": 1, "c": 0, "d": 1}
    near = mst_cluster.knn(points, 1, queries=frame({"y": [4.9], "x": [5], "city": ["e"]}))
    assert near.to_pandas()[["source", "target", "rank"]].to_numpy().tolist() == [["e", "b", 1]]


@pytest.mark.parametrize("others", [{}, {"id": list("abcde")}])
def test_a_column_of_embeddings(frame, others):
    points = np.random.default_rng(1).random((5, 7))
    table = frame(others | {"embedding": points.tolist()})
    np.testing.assert_array_equal(mst_cluster.linkage(table), mst_cluster.linkage(points))
    with pytest.raises(ValueError, match="differ in length"):
        mst_cluster.linkage(frame({"embedding": [[1.0], [2.0, 3.0]]}))
