"""The Python package."""

import json
import multiprocessing
import subprocess
import sys
import threading
import tracemalloc

import h5py
import mst_cluster
import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse import csgraph
from scipy.spatial import KDTree

U, V = [0, 1, 0, 3, 4], [1, 2, 2, 4, 4]


@pytest.mark.parametrize("ends", [np.uint8, np.int32, np.uint32, np.int64, np.uint64, ">i4"])
@pytest.mark.parametrize("weights", [np.int16, np.int32, np.uint32, np.int64, np.float32, float])
def test_arrays_of_any_type_give_one_forest(ends, weights):
    graph = np.array(U, ends), np.array(V, ends), np.array([2, 1, 3, 9, 0], weights)
    forest = mst_cluster.minimum_spanning_tree(graph, vertices=6)
    assert forest.edge.tolist() == [0, 1, 3]
    assert (forest.u.tolist(), forest.v.tolist()) == ([0, 1, 3], [1, 2, 4])
    assert forest.weight.tolist() == [2, 1, 9] and forest.total_weight == 12
    assert forest.components.tolist() == [0, 0, 0, 1, 1, 2]


def test_weights_are_never_narrowed_and_views_are_followed():
    table = np.array([[0, 1, 2**53 + 1], [0, 2, 2**53], [1, 2, 2**53]])
    assert mst_cluster.minimum_spanning_tree(tuple(table.T)).edge.tolist() == [1, 2]
    negative = np.array([-2, 3, -5], np.int32)
    assert (
        mst_cluster.minimum_spanning_tree((U[:3], V[:3], negative), maximum=True).total_weight == 1
    )
    assert mst_cluster.minimum_spanning_tree(([], [])).total_weight == 0


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil"])
def test_sparse_matrices_round_trip(layout):
    matrix = sparse.random_array((300, 300), density=0.01, rng=1).asformat(layout)
    ours = mst_cluster.minimum_spanning_tree(matrix, workers=2).to_scipy()
    theirs = csgraph.minimum_spanning_tree(matrix)
    assert ((ours + ours.T) != (theirs + theirs.T)).nnz == 0

    edges = matrix.tocoo()
    colors = mst_cluster.color(matrix, effort="exact", threads=1)
    assert ((colors[edges.row] != colors[edges.col]) | (edges.row == edges.col)).all()
    assert set(mst_cluster.partition(matrix, 3)) == {0, 1, 2}
    assert hierarchy.is_valid_linkage(mst_cluster.linkage(matrix))
    assert mst_cluster.cluster(matrix, clusters=50).max() == 49


def test_points_as_arrays_or_files(tmp_path):
    points = np.asfortranarray(np.random.default_rng(1).normal(size=(400, 3)))
    np.save(tmp_path / "points.npy", points)
    distances, indices = KDTree(points).query(points, 6)
    for data in (points, tmp_path / "points.npy"):
        near = mst_cluster.knn(data, np.int64(5), device_memory="64KiB")
        assert (near.indices == indices[:, 1:]).all() and np.allclose(
            near.distances, distances[:, 1:]
        )
        linkage = mst_cluster.linkage(data)
        assert np.allclose(linkage, hierarchy.linkage(points))
        assert len(hierarchy.dendrogram(linkage, no_plot=True)["leaves"]) == 400
        tree = mst_cluster.minimum_spanning_tree(data, points=True, verify=True)
        assert tree.total_weight == pytest.approx(linkage[:, 2].sum())


def test_a_saved_result_loads_whole_and_is_cut_again(tmp_path):
    (tmp_path / "in.csv").write_text("name,x,skip\nOslo,0,9\nBern,1,0\nKyiv,5,4\n")
    saved = tmp_path / "out.h5"
    labels = mst_cluster.cluster(
        tmp_path / "in.csv", clusters=2, ignore_columns=["skip"], output=saved
    )
    result = mst_cluster.load(saved)
    assert labels.tolist() == result.cluster.tolist() == [0, 0, 1]
    assert result.names[result.forest.v].tolist() == ["Bern", "Kyiv"]
    assert result.linkage.shape == (2, 4) and result.color is None
    assert mst_cluster.cluster(saved, height=0.5).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("data", "options", "error", "mention"),
    [
        ((U, V[:2]), {}, ValueError, "5 sources, 2 targets"),
        (([-1], [0]), {}, ValueError, "vertex indices"),
        ((U, V), {"vertices": 3}, ValueError, "3 vertices"),
        (([0], [1], [np.nan]), {}, ValueError, "NaN"),
        (([0, 1], [1, 2], [2**53 + 1, 0.5]), {}, ValueError, "exactly"),
        ((U, V), {"repeat": np.nan}, ValueError, "NaN"),
        (([0.5], [1]), {}, TypeError, "integers"),
        (np.zeros((3, 3)), {}, TypeError, "points=True"),
        (np.full((2, 2), np.inf), {"points": True}, ValueError, "row 0, column 0"),
        (np.ones((2, 2)), {"metric": "canberra"}, ValueError, "euclidean"),
        (np.ones(3), {"points": True}, ValueError, "squareform"),
        (sparse.eye_array(2, 3), {}, ValueError, "square"),
        ((U, V), {"gpu": 0}, TypeError, "gpu"),
        ((U, V), {"gpus": 99}, RuntimeError, "GPU|driver"),
        ("absent.gr", {}, FileNotFoundError, "absent.gr"),
    ],
)
def test_mistakes_raise_ordinary_exceptions(data, options, error, mention):
    with pytest.raises(error, match=mention):
        mst_cluster.minimum_spanning_tree(data, **options)


def test_a_height_keeps_its_last_digit():
    points = [[0, 0], [0.7, 0.7]]
    height = mst_cluster.linkage(points)[0, 2]
    assert mst_cluster.cluster(points, height=height).tolist() == [0, 0]
    assert mst_cluster.cluster(points, height=np.nextafter(height, 0)).tolist() == [0, 1]


def test_adaptive_decrement_is_a_keyword(tmp_path):
    path = tmp_path / "out.h5"
    assert mst_cluster.color((U, V), adaptive_decrement=False, output=path).max() == 2
    with h5py.File(path) as result:
        assert json.loads(result.attrs["configuration"])["color"]["adaptive_decrement"] is False


def test_fitting_arrays_are_not_copied_by_numpy():
    u = np.arange(1_000_000, dtype=np.int32)
    graph = u, u + 1, np.ones(len(u))
    tracemalloc.start()
    forest = mst_cluster.minimum_spanning_tree(graph, cpu=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(forest.u) == len(u) and peak < len(u)


def test_other_threads_run_during_a_call(tmp_path):
    """The call reads a pipe that only another Python thread can fill."""
    pipe = tmp_path / "pipe.gr"
    subprocess.run(["mkfifo", pipe], check=True)
    threading.Thread(target=pipe.write_text, args=["p sp 2 1\na 1 2 7\n"]).start()
    assert mst_cluster.minimum_spanning_tree(pipe, cpu=True).total_weight == 7


def path_weight(options):
    u = np.arange(200_000)
    return mst_cluster.minimum_spanning_tree((u, u + 1, u), **options).total_weight


def test_a_forked_child_solves_after_its_parent_has():
    jobs = [{}, {"threads": 1}, {"workers": 3, "device_memory": "1MiB"}, {"parts": 4, "threads": 1}]
    expected = [path_weight(options) for options in jobs]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(path_weight, jobs).get(timeout=300) == expected
    assert set(expected) == {sum(range(200_000))}


def test_the_package_has_the_command():
    output = subprocess.check_output([sys.executable, "-m", "mst_cluster", "--version"], text=True)
    assert output == f"mst-cluster {mst_cluster.__version__}\n"
