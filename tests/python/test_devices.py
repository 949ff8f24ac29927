"""Arrays that stay on their device. On the host, a library with nothing but DLPack stands in."""

import pickle
import sys
import time
import types

import mst_cluster
import numpy as np
import pytest
from mst_cluster._devices import place_of


class Bare:
    """NumPy cannot read it, so it takes the path of an array on a GPU."""

    def __init__(self, values):
        self.values, self.shape = values, values.shape

    def __len__(self):
        return len(self.values)

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()

    def __array_namespace__(self):
        return sys.modules["bare"]

    def __getitem__(self, key):
        return Bare(self.values[key])


sys.modules["bare"] = types.ModuleType("bare")
sys.modules["bare"].from_dlpack = lambda array: Bare(np.from_dlpack(array))


@pytest.fixture(
    params=["bare", *(pytest.param(it, marks=pytest.mark.gpu) for it in ("torch", "cupy", "jax"))]
)
def library(request):
    """How to put an array on the device, and how to get one of that library back."""
    if request.param == "bare":
        return Bare, lambda array: array.values
    module = __import__(request.param)

    def put(values):
        if request.param == "jax":
            with module.enable_x64(True):
                return module.numpy.asarray(values)
        return module.asarray(values, **({"device": "cuda"} if request.param == "torch" else {}))

    def get(array):
        assert type(array) is type(put(np.zeros(1))) and array.__dlpack_device__()[0] == 2
        return np.asarray(
            {"torch": lambda: array.cpu(), "cupy": lambda: array.get()}.get(
                request.param, lambda: array
            )()
        )

    return put, get


def graph(ends=np.int64, weights=np.float32, edges=4000):
    random = np.random.default_rng(1)
    u, v = random.integers(edges // 2, size=(2, edges)).astype(ends)
    lowest = 0 if np.dtype(weights).kind in "ub" else -20
    return u, v, random.integers(lowest, 100, edges).astype(weights)


def cloud(dimensions, dtype=np.float32, count=1500):
    random = np.random.default_rng(2)
    centres = random.uniform(0, 30, (6, dimensions))
    return abs(centres[np.arange(count) % 6] + random.normal(size=(count, dimensions))).astype(
        dtype
    )


def assert_same_forest(get, found, right):
    for column in ("u", "v", "weight", "edge", "components"):
        np.testing.assert_array_equal(get(getattr(found, column)), getattr(right, column))
    assert get(found.u).dtype == np.int32 and get(found.edge).dtype == np.int64
    assert found.total_weight == right.total_weight
    assert (found.to_scipy() != right.to_scipy()).nnz == 0
    assert found.to_pandas().astype(float).equals(right.to_pandas().astype(float))


@pytest.mark.parametrize(
    "types",
    [
        ("i8", "f4"),
        ("i4", "i4"),
        ("i2", "f2"),
        ("i4", "f8"),
        ("i8", "i8"),
        ("i4", "u1"),
        ("i4", "?"),
    ],
)
@pytest.mark.parametrize("maximum", [False, True])
def test_a_forest_stays_where_its_edges_are(library, types, maximum):
    (put, get), edges = library, graph(*types)
    found = mst_cluster.minimum_spanning_tree(tuple(map(put, edges)), maximum=maximum)
    assert found.summary["read_as"] == "arrays on their device"
    worker = found.summary["workers"][0]
    assert worker["bytes_up"] + worker["bytes_down"] < 256
    right = mst_cluster.minimum_spanning_tree(edges, maximum=maximum, cpu=True)
    assert_same_forest(get, found, right)
    # Otherwise JAX narrows whatever it unpickles.
    with place_of(found.u).entered():
        assert_same_forest(get, pickle.loads(pickle.dumps(found)), right)
    np.testing.assert_array_equal(get(mst_cluster.linkage(found)), mst_cluster.linkage(right))
    cut = {"height": 30, "min_cluster_size": 4}
    np.testing.assert_array_equal(
        get(mst_cluster.cluster(found, **cut)), mst_cluster.cluster(right, **cut)
    )


def test_slices_lone_vertices_and_empty_graphs(library):
    (put, get), edges = library, graph(np.int32, np.int32)
    for part in (slice(1, None), slice(None, None, 3), slice(0, 0)):
        given, plain = tuple(put(it)[part] for it in edges), tuple(it[part] for it in edges)
        for columns in (2, 3):
            found = mst_cluster.minimum_spanning_tree(given[:columns], vertices=2100)
            assert_same_forest(
                get, found, mst_cluster.minimum_spanning_tree(plain[:columns], vertices=2100)
            )


@pytest.mark.parametrize(
    "settings",
    [{}, {"effort": "fast", "balance": True}, {"problem": "distance-2"}, {"effort": "best"}],
)
@pytest.mark.parametrize("edges", [40, 60_000])
def test_colours(library, settings, edges):
    (put, get), (u, v, _) = library, graph(edges=edges)
    found = mst_cluster.color((put(u), put(v)), **settings)
    np.testing.assert_array_equal(get(found), mst_cluster.color((u, v), cpu=True, **settings))


@pytest.mark.parametrize(
    ("dimensions", "dtype", "settings"),
    [
        (3, "f4", {}),
        (3, "f8", {"box": 20.5}),
        (2, "f4", {"metric": "haversine", "unit": "km"}),
        (40, "f2", {"metric": "cosine"}),
        (40, "f8", {"metric": "pearson"}),
        (20, "f4", {"metric": "spearman"}),
        (20, "f4", {"metric": "chebyshev"}),
        (70, "i4", {"metric": "hamming"}),
        (70, "u1", {"metric": "jaccard"}),
        (3, "f4", {"device_memory": "200KiB"}),
        (3, "f4", {"verify": True}),
    ],
)
def test_points(library, dimensions, dtype, settings):
    (put, get), points = library, cloud(dimensions, dtype)
    on_host, queries = settings | {"cpu": True}, points[:50] + points[50:100] // 2
    found = mst_cluster.minimum_spanning_tree(put(points), points=True, **settings)
    assert_same_forest(
        get, found, mst_cluster.minimum_spanning_tree(points, points=True, **on_host)
    )
    for others in (None, queries):
        near = mst_cluster.knn(
            put(points), 5, queries=None if others is None else put(others), **settings
        )
        right = mst_cluster.knn(points, 5, queries=others, **on_host)
        for column, expected in zip(near, right, strict=True):
            np.testing.assert_array_equal(get(column), expected)
        assert near.to_pandas().equals(right.to_pandas())
    for method in (
        {"min_cluster_size": 20},
        {"clusters": 4},
        {"height": 0.4},
        {"method": "mst-knn"},
    ):
        labels = mst_cluster.cluster(put(points), **method, **settings)
        np.testing.assert_array_equal(get(labels), mst_cluster.cluster(points, **method, **on_host))
    linkage = mst_cluster.linkage(put(points), **settings)
    np.testing.assert_array_equal(get(linkage), mst_cluster.linkage(points, **on_host))


def test_strided_points_and_jobs_that_need_the_host(library, tmp_path):
    (put, get), points, edges = library, cloud(6), graph()
    found = mst_cluster.knn(put(points)[::2, 1::2], 3)
    np.testing.assert_array_equal(get(found.indices), mst_cluster.knn(points[::2, 1::2], 3).indices)
    given, right = tuple(map(put, edges)), mst_cluster.minimum_spanning_tree(edges)
    for options in ({"output": tmp_path / "o.h5"}, {"workers": 2}, {"device_memory": "64KiB"}):
        assert_same_forest(get, mst_cluster.minimum_spanning_tree(given, **options), right)
    np.testing.assert_array_equal(
        get(mst_cluster.partition(given, 3)), mst_cluster.partition(edges, 3)
    )


def test_read_only_arrays_are_taken():
    points = cloud(3)
    points.flags.writeable = False
    found = mst_cluster.knn(Bare(points), 3).indices.values
    np.testing.assert_array_equal(found, mst_cluster.knn(points, 3).indices)


def test_bad_arrays_are_refused(library):
    put, (u, v, weight) = library[0], graph()
    with_nan, points = np.where(np.arange(len(u)) == 7, np.nan, weight), cloud(3)
    points[5, 1] = np.inf
    for arrays, options, cause in [
        ((u, v, with_nan), {}, "edge 7 is NaN"),
        ((u - 1, v), {}, "integers from 0"),
        ((weight, v), {}, "integers from 0"),
        ((u, v[1:]), {}, "counts must be equal"),
        ((u, v), {"vertices": 5}, "there are 5 vertices"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mst_cluster.minimum_spanning_tree(tuple(map(put, arrays)), **options)
    with pytest.raises(ValueError, match="different devices"):
        mst_cluster.minimum_spanning_tree((put(u), v))
    with pytest.raises(ValueError, match="row 5, column 1"):
        mst_cluster.knn(put(points), 3)
    with pytest.raises(ValueError, match=r"row 3 .* no data"):
        mst_cluster.knn(put(np.array([[0], [1], [5], [np.finfo(float).min]])), 1)
    with pytest.raises(ValueError, match="has 2 coordinates"):
        mst_cluster.knn(put(cloud(3)), 3, queries=put(cloud(2)))
    with pytest.raises(TypeError, match="points=True"):
        mst_cluster.minimum_spanning_tree(put(cloud(3)))


@pytest.mark.gpu
def test_work_queued_on_a_side_stream_comes_first_and_the_stream_stays_current():
    import torch

    edges, stream = graph(np.int32, np.float64), torch.cuda.Stream()
    right, ready = (
        mst_cluster.minimum_spanning_tree(edges),
        [torch.asarray(it, device="cuda") for it in edges],
    )
    given = tuple(map(torch.zeros_like, ready))
    mst_cluster.minimum_spanning_tree(given)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**9)
        for late, values in zip(given, ready, strict=True):
            late.copy_(values)
        found = mst_cluster.minimum_spanning_tree(given)
        assert (torch.cuda.current_stream(), torch.cuda.current_device()) == (stream, 0)
        # A result is not freed, and used again, under work that has yet to read it.
        torch.cuda._sleep(10**9)
        copy = found.edge.clone()
        del found
    mst_cluster.minimum_spanning_tree(tuple(it.flip(0) for it in ready))
    torch.cuda.synchronize()
    np.testing.assert_array_equal(copy.cpu(), right.edge)


@pytest.mark.gpu
def test_tensors_with_gradients_or_bfloat16_and_the_return_of_memory():
    import torch
    from mst_cluster.estimators import HDBSCAN

    points = torch.asarray(cloud(8), device="cuda").bfloat16().requires_grad_()
    plain = points.detach().float().cpu().numpy()
    np.testing.assert_array_equal(
        mst_cluster.knn(points, 4).distances.cpu(), mst_cluster.knn(plain, 4).distances
    )
    np.testing.assert_array_equal(HDBSCAN().fit(points).labels_, HDBSCAN().fit(plain).labels_)
    many = torch.rand(5_000_000, 2, device="cuda")
    mst_cluster.knn(many, 16)
    held = torch.cuda.mem_get_info()[0]
    time.sleep(2)
    assert torch.cuda.mem_get_info()[0] > held + 2**29
