"""Arrays that stay on their device. On the host, a library with nothing but DLPack stands in."""

import pickle
import sys
import time
import types
from functools import partial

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
        (70, "u1", {"metric": "jaccard", "packed_bits": False}),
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
    radius = np.median(right.distances[:, 0])
    close = mst_cluster.pairs(put(points), radius, **settings)
    assert close.to_pandas().equals(mst_cluster.pairs(points, radius, **on_host).to_pandas())
    for method in (
        {"method": "dbscan", "epsilon": radius},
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


def with_value(array, place, value):
    changed = array.copy()
    changed[place] = value
    return changed


U, V, W = graph(edges=40)
CLOUD, BYTES = cloud(3, np.float64, 30), cloud(9, np.uint8, 30)
FOREST, KNN = mst_cluster.minimum_spanning_tree, partial(mst_cluster.knn, k=2)
# A call, its arrays, its other keywords, and what it mentions if it fails.
CONFORMANCE = [
    (FOREST, (U, V, with_value(W, 7, np.inf)), {}, None),
    (FOREST, (U, V, with_value(abs(W).astype("u8"), 3, 2**63 - 1)), {"maximum": True}, None),
    (FOREST, (U, V, with_value(abs(W).astype("u4"), 3, 2**32 - 1)), {"maximum": True}, None),
    (FOREST, (U, V, W.astype("i1")), {"parts": 2}, None),
    (FOREST, (U[:0], V[:0]), {}, None),
    (FOREST, (U, V, with_value(abs(W).astype("u8"), 3, 2**63)), {}, "below 2**63"),
    (FOREST, (U, V, with_value(W, 7, np.nan)), {}, "edge 7 is NaN"),
    (FOREST, (U, V, W[:2]), {}, "counts must be equal"),
    (FOREST, (U, V[1:]), {}, "counts must be equal"),
    (FOREST, (with_value(U, 2, -1), V), {}, "integers from 0"),
    (FOREST, (with_value(U.astype("i4"), 2, -5), V), {}, "integers from 0"),
    (FOREST, (U, with_value(V, 2, 2**32)), {}, "integers from 0"),
    (FOREST, (W, V), {}, "must be integers"),
    (FOREST, (U, V), {"vertices": 5}, "there are 5 vertices"),
    (FOREST, (U, V), {"vertices": -1}, "from 0 to"),
    (FOREST, (U.reshape(2, -1), V.reshape(2, -1)), {}, "one dimension"),
    (FOREST, (U, V), {"metric": "cosine"}, "takes no `metric`"),
    (FOREST, (U, V), {"header": True}, "goes with a file"),
    (FOREST, CLOUD, {}, "points=True"),
    (mst_cluster.color, (U, V, W[:2]), {}, None),
    (mst_cluster.color, (U, V, with_value(W, 7, np.nan)), {"problem": "distance-2"}, None),
    (mst_cluster.color, (U, V), {"problem": "columns"}, None),
    (mst_cluster.cluster, (U, V, abs(W)), {"min_cluster_size": 3}, None),
    (mst_cluster.cluster, (U, V, W), {}, "minimum forest of distances"),
    (mst_cluster.cluster, (U[:0], V[:0]), {"height": 1}, "no vertex"),
    (mst_cluster.cluster, CLOUD[:1], {"clusters": 1}, None),
    (mst_cluster.cluster, CLOUD, {"min_samples": 31}, "30 points"),
    (mst_cluster.linkage, abs(CLOUD[:, :1] - CLOUD[:, 0]), {"metric": "precomputed"}, None),
    (mst_cluster.linkage, abs(CLOUD[:, :1] - CLOUD[:, 0]), {}, "square matrix of distances"),
    (KNN, CLOUD - 15, {"box": [7, 0, 1e30]}, None),
    (KNN, CLOUD.astype("f4"), {"queries": CLOUD * 1e200}, None),
    (KNN, CLOUD.astype("f4"), {"queries": CLOUD[:3] / 3}, None),
    (KNN, BYTES, {"metric": "hamming", "queries": BYTES.astype("i4") * -3}, None),
    (KNN, with_value(CLOUD.round(), (4, 1), np.nan), {"metric": "hamming"}, None),
    (KNN, BYTES, {"metric": "jaccard", "packed_bits": True}, None),
    (KNN, BYTES, {"metric": "jaccard"}, "packed_bits"),
    (KNN, -CLOUD, {"metric": "jaccard"}, "negative"),
    (KNN, with_value(CLOUD, (5, 1), np.inf), {}, "row 5, column 1"),
    (KNN, with_value(CLOUD, (5, 1), np.nan), {}, "row 5, column 1"),
    (KNN, with_value(CLOUD, (3, 0), np.finfo(float).min), {}, "no data"),
    (KNN, with_value(CLOUD.astype("i8"), (3, 0), 2**53 + 1), {}, "beyond 2**53"),
    (KNN, with_value(CLOUD, 6, 0), {"metric": "cosine"}, "row 6"),
    (KNN, CLOUD, {"metric": "haversine"}, "two columns"),
    (KNN, CLOUD, {"box": [1, 2]}, "2 sides"),
    (KNN, CLOUD[:0], {}, "no points"),
    (KNN, CLOUD[:2], {}, "only 1 others"),
    (KNN, CLOUD[:, 0], {}, "reshape"),
    (KNN, CLOUD, {"queries": CLOUD[:, :2]}, "have 2 coordinates"),
    (KNN, CLOUD, {"queries": with_value(CLOUD, (5, 1), np.nan)}, "row 5, column 1"),
    (KNN, CLOUD, {"queries": with_value(CLOUD, 6, 0), "metric": "cosine"}, "the queries, row 6"),
]


@pytest.mark.parametrize(("call", "arrays", "keywords", "mention"), CONFORMANCE)
def test_host_and_device_arrays_give_one_answer_or_one_error(
    library, call, arrays, keywords, mention
):
    def outcome(put, get):
        given = tuple(map(put, arrays)) if isinstance(arrays, tuple) else put(arrays)
        queries = {"queries": put(keywords["queries"])} if "queries" in keywords else {}
        try:
            found = call(given, **keywords | queries)
        except (TypeError, ValueError) as error:
            return type(error), str(error)
        if isinstance(found, mst_cluster.Forest):
            found = found.u, found.v, found.weight, found.edge, found.components
        return [get(it).tolist() for it in (found if isinstance(found, tuple) else [found])]

    on_host = outcome(np.ascontiguousarray, np.asarray)
    assert outcome(*library) == on_host
    assert isinstance(on_host, list) if mention is None else mention in on_host[1]


def test_arrays_on_different_devices_are_refused(library):
    with pytest.raises(ValueError, match="different devices"):
        mst_cluster.minimum_spanning_tree((library[0](U), V))


def test_an_index_keeps_its_points_on_their_device(library):
    (put, get), points = library, cloud(3)
    index, right = mst_cluster.Index(put(points)), mst_cluster.knn(points, 4, queries=points[:9])
    for indexed in (len(points), 0):
        found = index.knn(4, queries=put(points[:9]))
        np.testing.assert_array_equal(get(found.indices), right.indices)
        assert index.summary["indexed_points"] == indexed
    np.testing.assert_array_equal(index.knn(4, queries=points[:9]).indices, right.indices)
    assert index.summary["indexed_points"] == 0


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
