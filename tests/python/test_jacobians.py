"""Colouring a sparse matrix's columns and rows, and recovering the matrix from its products."""

import heapq
import os
from pathlib import Path

import mst_cluster
import numpy as np
import pytest
from scipy import io, sparse

DATA = os.environ.get("MST_CLUSTER_DATA")


def column_graph(matrix):
    entries = sparse.csr_array((np.ones(matrix.nnz), (matrix.row, matrix.col)), matrix.shape)
    graph = sparse.csr_array(entries.T @ entries)
    graph.setdiag(0)
    graph.eliminate_zeros()
    return graph


def smallest_last_colors(graph):
    neighbours = np.split(graph.indices, graph.indptr[1:-1])
    degrees, order = np.diff(graph.indptr), []
    heap = sorted(zip(degrees.tolist(), range(len(degrees)), strict=True))
    while heap:
        degree, vertex = heapq.heappop(heap)
        if degree == degrees[vertex]:
            order.append(vertex)
            degrees[vertex] = -1
            left = neighbours[vertex][degrees[neighbours[vertex]] >= 0]
            degrees[left] -= 1
            for entry in zip(degrees[left].tolist(), left.tolist(), strict=True):
                heapq.heappush(heap, entry)
    colors = np.full(len(degrees), -1)
    for vertex in reversed(order):
        around = colors[neighbours[vertex]]
        colors[vertex] = np.setdiff1d(np.arange(len(around) + 1), around)[0]
    return colors.max() + 1


@pytest.mark.parametrize("problem", ["columns", "rows"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_matrix_comes_back_from_its_products(tmp_path, problem, layout):
    matrix = sparse.random_array((70, 200), density=0.03, rng=1, format=layout)
    colors = mst_cluster.color(matrix, problem=problem, cpu=True)
    seeds = mst_cluster.compress(colors, problem=problem)
    products = matrix @ seeds if problem == "columns" else seeds @ matrix
    assert min(seeds.shape) < 20
    assert (mst_cluster.decompress(products, matrix, colors, problem=problem) != matrix).nnz == 0

    sparse.save_npz(tmp_path / "matrix.npz", matrix)
    io.mmwrite(tmp_path / "matrix.mtx", matrix * 1j)
    for name in ("matrix.npz", "matrix.mtx"):
        assert np.array_equal(mst_cluster.color(tmp_path / name, problem=problem, cpu=True), colors)


def test_stored_zeros_and_repeats_are_entries():
    pattern = sparse.coo_array(([0.0, 1.0, -1.0], ([0, 0, 0], [0, 1, 1])), (1, 3))
    colors = mst_cluster.color(pattern, problem="columns", cpu=True)
    products = np.array([[5.0, 7.0, 0.0]]) @ mst_cluster.compress(colors)
    assert mst_cluster.decompress(products, pattern, colors).toarray().tolist() == [[5, 7, 0]]


def test_arguments_that_do_not_go_together_are_refused():
    pattern = sparse.csr_array(np.ones((3, 2)))
    for products, colors, cause in [
        (np.ones((3, 1)), [0, 0], "not those of this pattern"),
        (np.ones((2, 3)), [0, 1], "shape"),
        (np.ones((3, 3)), [0, 1, 2], "3 colours for 2 columns"),
        (np.ones((3, 1)), [0, -1], "integers from 0"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mst_cluster.decompress(products, pattern, colors)
    with pytest.raises(TypeError, match="sparse matrix"):
        mst_cluster.color(([0], [1]), problem="columns")


@pytest.mark.skipif(not DATA, reason="needs MST_CLUSTER_DATA")
@pytest.mark.parametrize("problem", ["columns", "rows"])
def test_published_matrices_need_no_more_colours_than_smallest_last(problem):
    excess = []
    for path in sorted(Path(DATA).glob("formats/*.mtx*")):
        matrix = sparse.coo_array(io.mmread(path, spmatrix=False))
        graph = column_graph(matrix if problem == "columns" else matrix.T)
        colors, pairs = mst_cluster.color(path, problem=problem, cpu=True), graph.tocoo()
        assert not np.any(colors[pairs.row] == colors[pairs.col])
        excess.append(int(colors.max()) + 1 - smallest_last_colors(graph))
    assert len(excess) == 10 and max(excess) <= 1 and sum(excess) <= 0
