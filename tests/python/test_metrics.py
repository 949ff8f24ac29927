"""The metrics and the periodic box, against SciPy's brute force."""

import mst_cluster
import numpy as np
import pandas as pd
import pytest
from mst_cluster.estimators import KNeighborsTransformer
from scipy.cluster import hierarchy
from scipy.sparse import coo_array, csgraph
from scipy.spatial import cKDTree, distance
from sklearn.metrics.pairwise import haversine_distances

DEVICES = [{"cpu": True}, pytest.param({"gpus": 0}, marks=pytest.mark.gpu)]


def profiles(count, loci, seed=1):
    random = np.random.default_rng(seed)
    alleles = random.integers(1, 40, (9, loci))[random.integers(9, size=count)]
    return np.where(
        random.random((count, loci)) < 0.1, random.integers(1, 3000, (count, loci)), alleles
    )


def assert_as_brute_force(points, condensed, **settings):
    heights = mst_cluster.linkage(points, verify=True, **settings)[:, 2]
    np.testing.assert_allclose(
        heights, hierarchy.linkage(condensed, "single")[:, 2], rtol=1e-12, atol=1e-14
    )
    square = distance.squareform(condensed)
    np.fill_diagonal(square, np.inf)
    near = mst_cluster.knn(points, 6, verify=True, **settings)
    np.testing.assert_allclose(near.distances, np.sort(square)[:, :6], rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("width", [3, 40, 300])
def test_chebyshev_hamming_and_jaccard(width, device):
    alleles, floats = profiles(1200, width), np.random.default_rng(1).normal(size=(1200, width))
    assert_as_brute_force(floats, distance.pdist(floats, "chebyshev"), metric="chebyshev", **device)
    shares = distance.pdist(alleles, "hamming")
    assert_as_brute_force(alleles, shares * width, metric="hamming", **device)
    assert_as_brute_force(alleles / 7 - 3, shares, metric="hamming", unit="share", **device)
    sets = alleles % 3 == 0
    assert_as_brute_force(sets, distance.pdist(sets, "jaccard"), metric="jaccard", **device)


@pytest.mark.parametrize("device", DEVICES)
def test_hamming_skips_missing_values(device):
    alleles, random = profiles(1500, 120).astype(float), np.random.default_rng(3)
    alleles[random.random(alleles.shape) < 0.3 * random.random((1500, 1)) ** 6] = np.nan
    counts = [(abs(row - alleles[at + 1 :]) > 0).sum(1) for at, row in enumerate(alleles)]
    assert_as_brute_force(alleles, np.concatenate(counts).astype(float), metric="hamming", **device)
    for method in ("hdbscan", "mst-knn"):
        mst_cluster.cluster(alleles, metric="hamming", method=method, verify=True, **device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("metric", "p"), [("euclidean", 2), ("manhattan", 1), ("chebyshev", np.inf)]
)
@pytest.mark.parametrize("shift", [0, -7.5])
def test_a_periodic_box(metric, p, shift, device):
    sides = np.array([1.1, 2.0, 0.3])
    points = (np.random.default_rng(1).random((1500, 3)) * sides * 0.999 + shift).astype(np.float32)
    gaps = np.stack([distance.pdist(points[:, [axis]].astype(float)) for axis in range(3)], axis=1)
    condensed = np.linalg.norm(np.minimum(gaps, sides - gaps), p, axis=1)
    assert_as_brute_force(points, condensed, metric=metric, box=sides, **device)


@pytest.mark.parametrize("device", DEVICES)
def test_friends_of_friends_are_the_groups_of_a_periodic_kd_tree(device):
    points, length = np.random.default_rng(1).random((30_000, 3)) * 50, 1.2
    pairs = cKDTree(points, boxsize=50).query_pairs(length, output_type="ndarray")
    groups = csgraph.connected_components(coo_array((np.ones(len(pairs)), pairs.T), (30_000,) * 2))[
        1
    ]
    is_large = np.bincount(groups) >= 20
    right = np.where(is_large[groups], is_large.cumsum()[groups] - 1, -1)
    settings = {"height": length, "min_cluster_size": 20}
    assert right.max() > 10
    np.testing.assert_array_equal(mst_cluster.cluster(points, box=50, **settings, **device), right)
    np.testing.assert_array_equal(
        mst_cluster.cluster(points, box=50, verify=True, **settings, **device), right
    )
    tree = mst_cluster.minimum_spanning_tree(points, box=50, **device)
    np.testing.assert_array_equal(mst_cluster.cluster(tree, **settings), right)
    with pytest.raises(ValueError, match="another metric, unit or box"):
        mst_cluster.cluster(tree, box=60, **settings)


@pytest.mark.parametrize(("unit", "radius"), [("radians", 1), ("km", 6371.0088), ("m", 6371008.8)])
def test_units_on_the_globe(unit, radius):
    places = np.random.default_rng(1).uniform(-80, 80, (200, 2))
    condensed = distance.squareform(haversine_distances(np.radians(places)), checks=False) * radius
    assert_as_brute_force(places, condensed, metric="haversine", unit=unit)


ALLELES = {
    "strain": ["a", "b", "c", "d"],
    "adk": ["x", "x", "y", None],
    "fum": ["u", None, "u", 2],
    "gyr": ["-", "s", "s", "q"],
}


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        lambda it: pytest.importorskip("polars").DataFrame(it, strict=False),
        lambda it: pd.DataFrame(it).convert_dtypes().astype({"adk": "category"}),
        lambda it: pd.DataFrame(it).to_numpy()[:, 1:],
        lambda it: [list(row) for row in zip(*list(it.values())[1:], strict=True)],
    ],
)
def test_cells_of_text(make, tmp_path):
    near = mst_cluster.knn(make(ALLELES), 3, metric="hamming")
    assert near.distances.tolist() == [[0, 1, 1], [0, 1, 1], [1, 1, 2], [1, 1, 2]]
    (tmp_path / "new.csv").write_text("strain,adk,fum,gyr\ne,new,-,q\nf,y,u,s\n")
    near = mst_cluster.knn(make(ALLELES), 1, queries=tmp_path / "new.csv", metric="hamming")
    assert (near.indices.tolist(), near.distances.tolist()) == ([[3], [2]], [[0], [0]])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("lacks", [[np.nan, np.nan], [np.nan, 1]])
def test_a_profile_that_lacks_half_is_refused(lacks, device):
    with pytest.raises(ValueError, match=r"missing in row 1 \(from 0\).*min_present=0.5"):
        mst_cluster.linkage([[1, 2], lacks, [3, 4]], metric="hamming", **device)
    with pytest.raises(ValueError, match=r"among the queries.*row 0"):
        mst_cluster.knn([[1, 2], [3, 4]], 1, queries=np.array([lacks]), metric="hamming", **device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("loci", [6, 300])
@pytest.mark.parametrize("share", [0, 0.3, 0.9])
@pytest.mark.parametrize("limits", [{}, {"device_memory": "1MiB"}])
def test_sparse_profiles_are_set_aside_or_linked_by_what_they_share(limits, share, loci, device):
    alleles, random = profiles(1100, loci).astype(float), np.random.default_rng(3)
    alleles[random.random(alleles.shape) < random.random((1100, 1)) ** 5] = np.nan
    alleles[:20, : loci // 2] = alleles[20:40, loci // 2 :] = np.nan
    has = ~np.isnan(alleles)
    is_kept = has.any(1) & (has.mean(1) >= share)
    has &= is_kept[:, None]
    square = np.stack([(abs(row - alleles) > 0).sum(1) for row in alleles]).astype(float)
    square[has @ has.T == 0] = np.inf
    np.fill_diagonal(square, np.inf)
    settings = {"metric": "hamming", "min_present": share, "verify": True} | device | limits

    near = mst_cluster.knn(alleles, 3, **settings)
    np.testing.assert_array_equal(near.distances, np.sort(square)[:, :3])
    links = np.where(np.isinf(square), 0, square + 1)
    right, tree = (
        csgraph.minimum_spanning_tree(links),
        mst_cluster.minimum_spanning_tree(alleles, **settings),
    )
    assert (len(tree.u), tree.total_weight) == (right.nnz, right.sum() - right.nnz)

    is_lone = np.isinf(square).all(1)
    groups = csgraph.connected_components((square <= 2)[~is_lone][:, ~is_lone])[1]
    for labels in (
        mst_cluster.cluster(alleles, height=2, **settings),
        mst_cluster.cluster(tree, height=2),
    ):
        assert (labels[is_lone] == -1).all() and labels[~is_lone].tolist() == groups.tolist()
    labels = mst_cluster.cluster(alleles, clusters=7, **settings)
    assert (labels[is_lone] == -1).all() and set(labels[~is_lone]) == set(range(7))
    assert (mst_cluster.cluster(alleles, min_cluster_size=9, **settings)[is_lone] == -1).all()
    mst_cluster.cluster(alleles, method="mst-knn", **settings)


def test_accents_count_alike_however_they_are_composed():
    cells = [["e\u0301", "a"], ["\u00e9", "a"]]
    assert mst_cluster.linkage(cells, metric="hamming")[0, 2] == 0


def test_other_marks_of_missing_values():
    frame = pd.DataFrame(
        {"id": list("abc"), "x": [1, 0, 2], "y": ["3", "LNF", "3"], "z": [None, 1, 1.0]}
    )
    with pytest.raises(ValueError, match=r'missing=\["LNF", "0"\]'):
        mst_cluster.linkage(frame, metric="hamming")
    heights = mst_cluster.linkage(frame, metric="hamming", missing=[0, "LNF"], min_present=0)[:, 2]
    assert heights.tolist() == [0, 1]
    assert (
        mst_cluster.linkage(np.array([[1, 2, 7], [0, 3, 7]]), metric="hamming", missing=[0])[0, 2]
        == 1
    )


def test_estimators_give_scikit_learns_share():
    alleles = profiles(50, 8)
    found = KNeighborsTransformer(metric="hamming").fit(alleles).kneighbors(alleles)[0]
    np.testing.assert_array_equal(
        found, np.sort(distance.cdist(alleles, alleles, "hamming"))[:, :5]
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"unit": "km"}, 'metric="haversine"'),
        ({"box": -1}, "above 0"),
        ({"box": [1, 2]}, "2 sides"),
        ({"box": 1, "metric": "cosine"}, "leave out `box`"),
        ({"metric": "jaccard"}, "negative"),
    ],
)
def test_settings_that_do_not_suit(settings, cause):
    with pytest.raises(ValueError, match=cause):
        mst_cluster.knn(np.random.default_rng(1).normal(size=(9, 3)), 2, **settings)


def test_profiles_as_chewbbaca_writes_them(run, refusal, tmp_path):
    rows = [
        "FILE a b c d e",
        "2301 INF-1 INF-1 INF-1 INF-1 LNF",
        "2417 1 INF-2 PLOT3 1 LNF",
        "2555 1 2 1 ASM LNF",
        "2560 1 2 1 1 LNF",
    ]
    (tmp_path / "in.tsv").write_text("\n".join(rows).replace(" ", "\t"))
    job = "mst", "in.tsv", "--metric", "hamming", "--cpu", "--missing"
    assert "--missing LNF,ASM,PLOT3 " in refusal(*job, "LNF")
    assert run(*job, "LNF,ASM,PLOT3")["total_weight"] == 1
    assert run(*job, "LNF,none")["total_weight"] == 3


@pytest.mark.parametrize("heading", ["ST", "Barcode"])
def test_numbers_that_may_name_the_profiles(run, refusal, tmp_path, heading):
    (tmp_path / "in.csv").write_text(f"{heading},a,b\n10,1,2\n11,1,2\n131,1,3\n")
    job = "mst", "in.csv", "--metric", "hamming", "--cpu"
    assert f"--name-column {heading}" in refusal(*job)
    assert run(*job, "--name-column", heading)["total_weight"] == 1
