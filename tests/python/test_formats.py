"""Files as NumPy, SciPy and h5py write and read them."""

import csv

import h5py
import numpy as np
import pytest
from scipy import io, sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree


def random_graph(dtype):
    rng = np.random.default_rng(1)
    weights = rng.uniform(1, 100, (300, 300)) * (rng.random((300, 300)) < 0.005)
    return sparse.coo_array(np.triu(weights, 1).astype(dtype))


def assert_forest_of(graph, summary):
    assert summary["vertices"] == graph.shape[0]
    assert summary["components"] == connected_components(graph, directed=False)[0]
    expected = minimum_spanning_tree(graph.astype(float)).sum()
    assert summary["total_weight"] == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("dtype", [bool, np.int16, np.uint64, np.float32, np.float64])
@pytest.mark.parametrize("compressed", [False, True])
def test_sparse_npz(run, tmp_path, layout, dtype, compressed):
    graph = random_graph(dtype)
    sparse.save_npz(tmp_path / "in.npz", (graph + graph.T).asformat(layout), compressed)
    summary = run("mst", "in.npz", "--cpu", "--verify")
    assert_forest_of(graph, summary)
    assert summary["edges"] == graph.nnz


def test_npz_with_coords(run, tmp_path):
    """Newer SciPy saves the rows and columns of a COO array as one matrix."""
    graph = random_graph(np.float64)
    arrays = {"format": b"coo", "shape": graph.shape, "data": graph.data, "coords": graph.coords}
    np.savez(tmp_path / "in.npz", **arrays)
    assert_forest_of(graph, run("mst", "in.npz", "--cpu"))


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_matrix_market_both_ways(run, tmp_path, symmetry, dtype):
    graph = random_graph(dtype)
    io.mmwrite(tmp_path / "in.mtx", graph + graph.T, symmetry=symmetry)
    assert_forest_of(graph, run("mst", "in.mtx", "--cpu"))
    run("convert", "in.mtx", "-o", "out.mtx")
    assert (io.mmread(tmp_path / "out.mtx", spmatrix=False) != graph + graph.T).nnz == 0


def test_hdf5_edge_arrays_both_ways(run, tmp_path):
    graph = random_graph(np.float32)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.attrs["vertex_count"] = 300
        file["edges/u"] = graph.row.astype(">i4")
        file.create_dataset("edges/v", data=graph.col.astype(float), compression="lzf")
        file.create_dataset("edges/weight", data=graph.data, compression="gzip")
    assert_forest_of(graph, run("mst", "in.h5", "--cpu"))
    run("convert", "in.h5", "-o", "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        for name, expected in {"u": graph.row, "v": graph.col, "weight": graph.data}.items():
            assert (file[name][:] == expected).all()


def test_results_join_back_to_a_table(run, tmp_path):
    names = ["007", "7", 'say "hi"', "Doe, J", "two\nlines", "Köln", "#tag"]
    rows = [[str(u * v % 5), names[u], names[v]] for u in range(7) for v in range(u + 1)]
    with open(tmp_path / "in.csv", "w", newline="", encoding="utf-16") as file:
        csv.writer(file, delimiter=";").writerows([["Weight", "Target", "Source"], *rows])
    run("mst", "in.csv", "--cpu", "-o", "out.csv")
    with open(tmp_path / "out.csv", newline="", encoding="utf-8") as file:
        forest = list(csv.DictReader(file))
    assert len(forest) == 6
    for edge in forest:
        assert rows[int(edge["edge"])] == [edge["weight"], edge["target"], edge["source"]]
