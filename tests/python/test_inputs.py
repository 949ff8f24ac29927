"""Inputs other than files and plain arrays, and what a call tells its caller."""

import copy
import io
import logging
import pydoc
import subprocess
import threading
import time

import mst_cluster
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from mst_cluster import _reports
from mst_cluster.estimators import SingleLinkage
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

POINTS = np.random.default_rng(1).normal(size=(300, 3)) + np.arange(300)[:, None] % 3 * 6


def test_results_line_up_with_a_pandas_index():
    points = pd.DataFrame({"x": [0, 5, 0.1], "y": [0, 5, 0]}, index=[30, 10, 20])
    points["cluster"] = mst_cluster.cluster(points, clusters=2).to_pandas()
    assert points["cluster"].to_dict() == {30: 0, 10: 1, 20: 0}
    edges = pd.DataFrame({"u": [1, 2, 1], "v": [2, 3, 3], "weight": [9, 1, 2]}, index=list("pqr"))
    assert mst_cluster.minimum_spanning_tree(edges).to_pandas().index.tolist() == ["q", "r"]


def test_a_labelled_matrix_is_matched_by_name():
    matrix = pd.DataFrame([[0, 1, 5], [1, 0, 3], [5, 3, 0]], list("abc"), list("abc"))
    shuffled = matrix[list("cab")]
    with_names = shuffled.reset_index()
    for frame in (shuffled, shuffled.convert_dtypes(), with_names, pl.from_pandas(with_names)):
        tree = mst_cluster.minimum_spanning_tree(frame, metric="precomputed")
        assert tree.to_pandas().to_numpy().tolist() == [["a", "b", 1], ["b", "c", 3]]
    numbered = pd.DataFrame(matrix.to_numpy(), index=[2, 0, 1])
    assert mst_cluster.cluster(numbered, metric="precomputed", clusters=2).tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="square"):
        mst_cluster.linkage(matrix, metric="precomputed", ignore_columns=["a"])


def test_a_label_that_is_another_columns_position_is_refused():
    edges = pd.DataFrame([["a", "b", 5, 1], ["b", "c", 3, 1]], columns=[1, 2, 3, 4])
    with pytest.raises(ValueError, match="label"):
        mst_cluster.minimum_spanning_tree(edges, weight_column=3)
    assert mst_cluster.minimum_spanning_tree(edges, weight_column=4).total_weight == 2


def test_names_that_are_not_text_come_back_as_they_were():
    edges = nx.to_pandas_edgelist(nx.grid_2d_graph(2, 2))
    assert set(mst_cluster.color(edges).names) == {(0, 0), (0, 1), (1, 0), (1, 1)}
    mixed = pd.DataFrame({"source": [1.0, 2.0], "target": ["2", "3"]})
    assert mst_cluster.minimum_spanning_tree(mixed).components.tolist() == [0, 0, 0]


def test_queries_keep_their_names_in_a_file(tmp_path):
    points, queries = pd.DataFrame({"x": [0.5, 3]}, ["a", "b"]), pd.DataFrame({"x": [2.5]}, ["q"])
    mst_cluster.knn(points, 1, queries=queries, output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == '"q","b",0.5,1'


@pytest.mark.parametrize(
    ("frame", "mention"), [(pd.DataFrame(), "no columns"), (pl.LazyFrame({"u": [1]}), "collect")]
)
def test_a_frame_without_data_is_named(frame, mention):
    with pytest.raises((TypeError, ValueError), match=mention):
        mst_cluster.minimum_spanning_tree(frame)


def test_what_comes_of_named_values_is_plain_numpy():
    colors = mst_cluster.color((["a", "b"], ["b", "c"]))
    assert {type(it) for it in (colors[:2], colors + 1, colors == 0)} == {np.ndarray}
    assert isinstance(colors.max(), np.uint32) and repr(colors).startswith("array(")
    assert copy.deepcopy(colors).names.tolist() == list("abc")
    with pytest.raises(AttributeError, match="names"):
        np.sort(colors).to_pandas()


@pytest.mark.parametrize(
    "column",
    [
        list,
        np.array,
        pd.Series,
        pd.Index,
        pd.array,
        pd.Categorical,
        pl.Series,
        lambda it: np.array(it, object),
    ],
)
def test_a_tuple_may_hold_names(column):
    graph = column(["b", "c", "b"]), column(["c", "a", "a"]), [1, 5, 2]
    forest = mst_cluster.minimum_spanning_tree(graph)
    assert forest.to_pandas().to_numpy().tolist() == [["b", "c", 1], ["b", "a", 2]]


@pytest.mark.parametrize("column", [list, pd.Series, lambda it: np.array(it, object)])
@pytest.mark.parametrize("gap", [None, np.nan])
def test_a_missing_name_is_an_error(column, gap):
    with pytest.raises(ValueError, match="missing|lack"):
        mst_cluster.color((column(["a", gap]), ["b", "c"]))


def test_numbers_that_are_objects_stay_indices():
    with pytest.raises(TypeError, match="numbers"):
        mst_cluster.color((np.array([0, 5], object), np.array([1, 2], object)))


def test_a_networkx_graph_is_an_input():
    graph = nx.MultiGraph()
    graph.add_node("alone")
    graph.add_weighted_edges_from([((0, 0), 1, 4), ((0, 0), 1, 2), (1, "z", 3)], weight="km")
    forest = mst_cluster.minimum_spanning_tree(graph, weight_column="km")
    assert forest.to_pandas().to_numpy().tolist() == [[(0, 0), 1, 2], [1, "z", 3]]
    assert mst_cluster.color(graph).names.tolist() == list(graph)
    assert mst_cluster.minimum_spanning_tree(nx.path_graph(4)).total_weight == 3
    with pytest.raises(ValueError, match="`km` may hold the weights"):
        mst_cluster.minimum_spanning_tree(graph)
    graph.add_edge(1, 2, weight=7)
    with pytest.raises(
        ValueError, match=r"the edge \(\(0, 0\), 1\), `weight`: the value is missing"
    ):
        mst_cluster.minimum_spanning_tree(graph)


@pytest.mark.parametrize("metric", ["cityblock", "l1", "l2", "correlation"])
def test_other_spellings_of_metrics(metric):
    expected = pdist(POINTS, {"l1": "cityblock", "l2": "euclidean"}.get(metric, metric))
    tree = mst_cluster.minimum_spanning_tree(POINTS, metric=metric)
    assert np.allclose(tree.weight, expected[tree.edge], atol=1e-12)


def test_a_sparse_matrix_of_distances_gives_what_the_dense_one_does():
    dense = squareform(pdist(POINTS))
    given = {"metric": "precomputed"}
    for matrix in (sparse.csr_array(dense), sparse.triu(dense), sparse.coo_array(dense + 0.0)):
        for ours, theirs in zip(
            mst_cluster.knn(matrix, 4, **given), mst_cluster.knn(dense, 4, **given), strict=True
        ):
            assert (ours == theirs).all()
        for settings in ({"min_cluster_size": 8}, {"clusters": 4, "verify": True}):
            labels = [mst_cluster.cluster(it, **given, **settings) for it in (matrix, dense)]
            assert (labels[0] == labels[1]).all() and labels[0].max() >= 2
    few = sparse.csr_array(dense * (dense < 1))
    with pytest.raises(ValueError, match="min_samples"):
        mst_cluster.cluster(few, **given)
    with pytest.raises(ValueError, match="similarities"):
        mst_cluster.linkage(sparse.csr_array(np.exp(-dense)), **given)
    with pytest.raises(ValueError, match="negative"):
        mst_cluster.linkage(-few, **given)


def test_a_forest_or_a_result_is_cut_as_its_file_is(tmp_path):
    tree = mst_cluster.minimum_spanning_tree(POINTS, points=True)
    assert (mst_cluster.linkage(tree) == mst_cluster.linkage(POINTS)).all()
    assert mst_cluster.cluster(tree, clusters=3).tolist() == [0, 1, 2] * 100

    np.save(points := tmp_path / "in.npy", POINTS)
    mst_cluster.cluster(points, min_cluster_size=4, selection="leaf", output=tmp_path / "out.h5")
    result, again = mst_cluster.load(tmp_path / "out.h5"), tmp_path / "again.h5"
    assert (mst_cluster.cluster(result) == result.cluster).all()
    larger = mst_cluster.cluster(result, min_cluster_size=20, output=again)
    assert (larger == mst_cluster.cluster(tmp_path / "out.h5", min_cluster_size=20)).all()
    with pytest.raises(ValueError, match='method="single"'):
        mst_cluster.cluster(result, clusters=2)

    heaviest = mst_cluster.minimum_spanning_tree(([0, 1], [1, 2], [1, 9]), maximum=True)
    assert mst_cluster.cluster(heaviest, clusters=2).tolist() == [0, 1, 1]
    heaviest.v[0] = 7
    with pytest.raises(ValueError, match="not those of a forest"):
        mst_cluster.linkage(heaviest)


def test_a_result_that_is_cut_in_memory_verifies_against_its_input(run, tmp_path):
    np.save(tmp_path / "in.npy", POINTS)
    tree = mst_cluster.minimum_spanning_tree(tmp_path / "in.npy", metric="l1")
    mst_cluster.cluster(tree, height=1.0, min_cluster_size=10, output=tmp_path / "out.h5")
    assert run("verify", "out.h5", "in.npy")["verified"]


def test_using_the_cpu_is_said_once(caplog, monkeypatch):
    monkeypatch.setattr(_reports, "said", set())
    # A small job would not use a GPU in any case.
    path = np.arange(30_000)
    with caplog.at_level(logging.WARNING):
        forests = [mst_cluster.minimum_spanning_tree((path, path + 1)) for _ in range(3)]
    is_on_cpu = "gpu" not in forests[0].summary["devices"][0]
    assert sum("using the CPU" in it for it in caplog.messages) == is_on_cpu


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_call_shows_progress_where_someone_looks(is_terminal, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stderr", screen := io.StringIO())
    monkeypatch.setattr(screen, "isatty", lambda: is_terminal)
    subprocess.run(["mkfifo", pipe := tmp_path / "pipe.gr"], check=True)
    reported, report = threading.Event(), _reports.progress
    monkeypatch.setattr(_reports, "progress", lambda *it: (report(*it), reported.set()))

    def write_late():
        reported.wait(60)
        time.sleep(0.1)
        pipe.write_text("p sp 2 1\na 1 2 7\n")

    threading.Thread(target=write_late).start()
    assert mst_cluster.minimum_spanning_tree(pipe, cpu=True).total_weight == 7
    shown = screen.getvalue()
    assert (" s " in shown and shown.endswith(" \r")) if is_terminal else shown == ""


def test_progress_estimates_the_time_left(monkeypatch):
    monkeypatch.setattr(_reports, "show", (lines := []).append)
    _reports.progress("Searching", 25, (100, 4.0), 9.0)
    assert lines[0].endswith("25% 9 s, 12 s left")


def test_help_is_short_and_explains_each_keyword():
    text = pydoc.render_doc(mst_cluster.cluster, renderer=pydoc.plaintext)
    assert "numpy._typing" not in text and "min_samples: The points" in text


@pytest.mark.parametrize("kind", ["str", "string[pyarrow]", "string[python]", "category"])
def test_names_give_one_forest_however_pandas_holds_them(kind):
    random = np.random.default_rng(1)
    names = [f"a long street in Zürich, {it}" for it in range(3000)] + ["NA", "e\u0301", "\u00e9"]
    columns = dict(zip("uv", random.choice(names, (2, 200_000)).tolist(), strict=True))
    plain = pd.DataFrame(columns, dtype=object).assign(weight=random.random(200_000))
    held = plain.astype({"u": kind, "v": kind})
    # Several chunks, which start inside their buffers.
    found, expected = (
        mst_cluster.minimum_spanning_tree(pd.concat([it[7:90_000], it[:0], it[90_005:]]))
        for it in (held, plain)
    )
    assert len(found.names) == len(names) - 1
    pd.testing.assert_frame_equal(found.to_pandas(), expected.to_pandas())


@pytest.mark.parametrize(
    "padded", [lambda it: sparse.bsr_array(it, blocksize=(2, 2)), sparse.dia_array]
)
def test_the_padding_of_a_sparse_matrix_is_no_edge(padded):
    path = np.diag([5.0, 7.0, 2.0], 1)
    matrix = padded(path + path.T)
    forest = mst_cluster.minimum_spanning_tree(matrix)
    assert forest.total_weight == 14
    np.testing.assert_array_equal(matrix.tocoo().data[forest.edge], forest.weight)
    assert mst_cluster.color(matrix).max() == 1
    assert mst_cluster.knn(matrix, 1, metric="precomputed").distances.min() == 2
    model = SingleLinkage(metric="precomputed").fit(matrix)
    assert model.distances_.tolist() == [2, 5, 7]


@pytest.mark.parametrize("entries", [0, 1000, 5000])
def test_compressed_rows_give_what_their_entries_do(entries):
    random = np.random.default_rng(1)
    ends = random.integers(400, size=(2, entries))
    matrix = sparse.csr_array((random.random(entries), tuple(ends)), shape=(500, 500))
    found, right = (mst_cluster.minimum_spanning_tree(it) for it in (matrix, matrix.tocoo()))
    assert found.to_pandas().equals(right.to_pandas())
    assert copy.deepcopy(found).summary["components"] == right.summary["components"] > 100
