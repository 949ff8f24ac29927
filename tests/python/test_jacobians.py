"""Colouring a sparse matrix's columns and rows, and recovering the matrix from its products."""

import heapq
import importlib
import os
from pathlib import Path

import mst_cluster
import numpy as np
import pandas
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
    for given, options, cause in [
        (([0], [1, 2]), {"problem": "columns"}, "one length"),
        (([0], [-1]), {"problem": "rows"}, "integers from 0"),
        (([0], [5]), {"problem": "both", "shape": (1, 5)}, "exceeds"),
        (np.ones(3), {"problem": "columns"}, "not the shape"),
        (pattern, {"problem": "hessian"}, "square"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mst_cluster.color(given, **options)
    for indices in [np.arange(3), np.arange(3)], pandas.DataFrame({"row": [0], "column": [1]}):
        with pytest.raises(TypeError, match="tuple of two index arrays"):
            mst_cluster.color(indices, problem="columns")
    path = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(4, 4))
    with pytest.raises(ValueError, match="not those of this pattern"):
        mst_cluster.Recovery(path, [0, 1, 0, 1], problem="hessian")


def products_of(matrix, seeds, problem):
    if problem == "both":
        return matrix @ seeds[0], seeds[1] @ matrix
    return seeds @ matrix if problem == "rows" else matrix @ seeds


def arrowhead(size):
    matrix = np.diag(np.arange(1.0, size + 1))
    matrix[0, :] = matrix[:, 0] = np.arange(7.0, size + 7)
    return matrix


@pytest.mark.parametrize("problem", ["columns", "rows", "hessian", "both"])
@pytest.mark.parametrize("form", ["sparse", "dense", "lists", "indices"])
def test_every_form_of_a_complex_pattern_gives_the_matrix_back(problem, form):
    matrix = sparse.random_array((60, 60), density=0.04, rng=2).toarray() * (2 + 1j) + arrowhead(60)
    matrix = matrix + matrix.T if problem == "hessian" else matrix[:45]
    matrix[-1, :] = matrix[:, -1] = 0
    pattern = {
        "sparse": sparse.coo_array(matrix),
        "dense": matrix,
        "lists": (matrix != 0).tolist(),
        "indices": np.nonzero(matrix),
    }[form]
    options = {"problem": problem} | ({"shape": matrix.shape} if form == "indices" else {})
    colors = mst_cluster.color(pattern, cpu=True, **options)
    products = products_of(matrix, mst_cluster.compress(colors, problem=problem), problem)
    found = mst_cluster.decompress(products, pattern, colors, hermitian=False, **options)
    assert np.array_equal(found.toarray(), matrix)


def test_a_triangle_of_a_hermitian_matrix_gives_the_whole():
    upper = np.triu(arrowhead(30), 1) * (1 + 2j)
    matrix = upper + upper.conj().T + np.eye(30)
    pattern = sparse.triu(matrix)
    colors = mst_cluster.color(pattern, problem="hessian", cpu=True)
    arguments = matrix @ mst_cluster.compress(colors), pattern, colors
    found = mst_cluster.decompress(*arguments, problem="hessian", hermitian=True)
    assert np.array_equal(found.toarray(), matrix)
    with pytest.raises(ValueError, match="needs `hermitian`"):
        mst_cluster.decompress(*arguments, problem="hessian")


@pytest.mark.parametrize("problem, most", [("hessian", 2), ("both", 3)])
@pytest.mark.parametrize(
    "library", ["numpy", "jax.numpy", pytest.param("torch", marks=pytest.mark.gpu)]
)
def test_an_arrowhead_takes_few_products_and_stays_in_its_library(problem, most, library):
    module, matrix = importlib.import_module(library), arrowhead(1000).astype(np.float32)
    place = {"device": "cuda"} if library == "torch" else {}
    colors = mst_cluster.color(module.asarray(matrix, **place), problem=problem, cpu=True)
    seeds = mst_cluster.compress(colors, problem=problem)
    assert (seeds[0].shape[1] + len(seeds[1]) if problem == "both" else seeds.shape[1]) == most
    products = products_of(matrix, seeds, problem)
    parts = [module.asarray(it, **place) for it in (products if problem == "both" else [products])]
    recovery = mst_cluster.Recovery(matrix, colors, problem=problem)
    values = recovery(parts if problem == "both" else parts[0])
    assert type(values) is type(parts[0])
    assert values.tolist() == matrix[recovery.row, recovery.column].tolist()


def test_a_jax_hessian_is_recovered_exactly_under_jit():
    import jax

    def f(x):
        return ((x[1:] - x[:-1] ** 2) ** 2).sum() + (x[0] * x**2).sum()

    # Small whole numbers, so that no sum is rounded.
    x = jax.numpy.arange(200.0) % 7 + 1
    exact = jax.jit(jax.hessian(f))(x)
    pattern = arrowhead(200) + np.eye(200, k=1)
    colors = mst_cluster.color(pattern, problem="hessian", cpu=True)
    seeds, recovery = (
        mst_cluster.compress(colors),
        mst_cluster.Recovery(pattern, colors, problem="hessian"),
    )

    @jax.jit
    def hessian(x):
        return recovery(jax.vmap(jax.linearize(jax.grad(f), x)[1], 1, 1)(seeds))

    found = sparse.coo_array((hessian(x), (recovery.row, recovery.column)), recovery.shape)
    assert seeds.shape[1] == 4 and np.array_equal(found.toarray(), exact)


@pytest.mark.skipif(not DATA, reason="needs MST_CLUSTER_DATA")
def test_published_hessians_need_no_more_colours_than_colpack():
    # ColPack 1.0.10, the better of natural and smallest-last order.
    peer = {"494_bus": 7, "bcspwr10": 9, "Erdos971": 25, "GD97_b": 11, "zenios": 41}
    for name, most in peer.items():
        (path,) = Path(DATA).glob(f"formats/{name}.mtx*")
        colors = mst_cluster.color(path, problem="hessian", cpu=True)
        matrix = sparse.csr_array(io.mmread(path, spmatrix=False))
        products = matrix @ mst_cluster.compress(colors)
        assert (
            mst_cluster.decompress(products, matrix, colors, problem="hessian") != matrix
        ).nnz == 0
        assert colors.max() < most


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
