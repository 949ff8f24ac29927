"""Results as h5py and SciPy see them."""

import json

import h5py
import mst_cluster
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree


@pytest.mark.parametrize(
    ("flags", "weight_type"), [((), np.uint32), (("--decimal-weights",), np.float64)]
)
def test_forest_matches_scipy(run, tmp_path, flags, weight_type):
    run("generate", "random", "--vertices", 5000, "--edges", 5000, *flags, "-o", "in.gr")
    summary = run("mst", "in.gr", "--cpu", "-o", "out.h5")
    arcs = np.loadtxt(tmp_path / "in.gr", skiprows=1, usecols=(1, 2, 3))
    ends = arcs[:, :2].astype(int) - 1
    by_weight = np.argsort(arcs[:, 2])
    lightest = by_weight[np.unique(ends[by_weight], axis=0, return_index=True)[1]]
    graph = coo_array((arcs[lightest, 2], ends[lightest].T), shape=(5000, 5000))

    with h5py.File(tmp_path / "out.h5") as result:
        u, v, weight, edge = (result["forest"][name][:] for name in ("u", "v", "weight", "edge"))
        assert weight.dtype == weight_type
        assert weight.sum() == pytest.approx(minimum_spanning_tree(graph).sum(), rel=1e-13)
        first_id = result.attrs["first_id"]
        assert (arcs[edge] == np.column_stack([u + first_id, v + first_id, weight])).all()
        assert (result["components"][:] == connected_components(graph)[1]).all()
        assert result.attrs["format_version"] == 1
        assert result.attrs["input_name"] == "in.gr"
        assert result.attrs["input_size"] == (tmp_path / "in.gr").stat().st_size
        assert json.loads(result.attrs["summary"])["total_weight"] == summary["total_weight"]
        assert json.loads(result.attrs["configuration"])["devices"]["cpu"]


def swap_merges(linkage):
    linkage[[0, 1], :2] = linkage[[1, 0], :2]
    return linkage


@pytest.mark.parametrize(
    ("job", "dataset", "damage", "mention"),
    [
        ("cluster in.csv --clusters 2", "forest/edge", np.zeros_like, "edge numbers"),
        ("cluster in.csv --clusters 2", "linkage", swap_merges, "row 0 of the linkage"),
        ("cluster in.csv --clusters 2", "clusters/label", lambda _: [0, 1, 0, 1], "pieces"),
        ("partition in.gr --parts 2 --verify", "partition/part", np.zeros_like, "cuts 0 edges"),
        ("partition in.gr --parts 2 --verify", "partition/part", lambda part: part + 7, "2 parts"),
    ],
)
def test_verify_catches_an_edited_dataset(run, tmp_path, job, dataset, damage, mention):
    (tmp_path / "in.csv").write_text("0\n1\n10\n12\n")
    (tmp_path / "in.gr").write_text("p sp 4 3\na 1 2 1\na 2 3 1\na 3 4 1\n")
    run(*job.split(), "-o", "out.h5")
    assert run("verify", "out.h5", job.split()[1])["verified"]
    with h5py.File(tmp_path / "out.h5", "r+") as result:
        result[dataset][:] = damage(result[dataset][:])
    with pytest.raises(AssertionError, match=mention):
        run("verify", "out.h5", job.split()[1])


@pytest.mark.parametrize("cut", [("--height", 1), ("--clusters", 2)])
@pytest.mark.parametrize(
    ("labels", "figures", "mention"),
    [
        ([0, 1, 2, 3], {"clusters": 4}, "0 and 1 together"),
        ([0, 0, 0, 0], {"clusters": 1}, "1 and 2 apart"),
        ([0, 0, -1, -1], {"clusters": 1, "noise": 2}, "noise"),
        ([0, 0, 1, 1], {"forest_edges": 2}, "forest_edges as 2"),
        ([0, 0, 1, 1], {"vertices": 3}, "vertices as 3"),
    ],
)
def test_verify_refuses_other_labels_or_figures(run, tmp_path, cut, labels, figures, mention):
    (tmp_path / "in.csv").write_text("0\n1\n5\n6\n")
    summary = run("cluster", "in.csv", "--cpu", *cut, "-o", "out.h5")
    with h5py.File(tmp_path / "out.h5", "r+") as result:
        result["clusters/label"][:] = labels
        result.attrs["summary"] = json.dumps(summary | figures)
    with pytest.raises(AssertionError, match=mention):
        run("verify", "out.h5", "in.csv")


JOBS = [
    "cluster in.csv --min-cluster-size 2",
    "cluster in.csv --method mst-knn",
    "cluster tree.h5 --height 1",
    "mst in.csv --points --approximate -k 2",
    "knn in.csv -k 2",
    "knn in.csv -k 2 --queries in.csv",
    "mst in.mtx --parts 2 --partitioner range",
    "color in.mtx",
    "color in.mtx --problem distance-2",
    "color in.mtx --problem columns",
    "color in.mtx --problem rows",
    "partition in.mtx --parts 2",
]


@pytest.fixture(params=JOBS)
def saved(request, run, tmp_path):
    """A result's path, and the arguments that verify it."""
    (tmp_path / "in.csv").write_text("0\n1\n2\n10\n12\n13\n")
    entries = "4 4 5\n1 2 1\n1 3 2\n1 4 3\n3 2 4\n3 3 5\n"
    (tmp_path / "in.mtx").write_text(f"%%MatrixMarket matrix coordinate real general\n{entries}")
    run("mst", "in.csv", "--points", "-o", "tree.h5")
    run(*request.param.split(), "--cpu", "-o", "out.h5")
    arguments = "verify", "out.h5", "in.mtx" if "mtx" in request.param else "in.csv"
    assert run(*arguments)["verified"]
    return tmp_path / "out.h5", arguments


def test_verify_refuses_a_result_that_lacks_any_dataset(saved, refusal):
    (path, arguments), names = saved, []
    whole = path.read_bytes()
    with h5py.File(path) as result:
        result.visit(names.append)
    for name in names:
        path.write_bytes(whole)
        with h5py.File(path, "r+") as result:
            del result[name]
        assert refusal(*arguments)


def test_verify_refuses_any_change_of_the_summary(saved, refusal):
    path, arguments = saved
    with h5py.File(path) as result:
        summary = json.loads(result.attrs["summary"])
    counts = [key for key, value in summary.items() if type(value) is int]
    for key in counts:
        with h5py.File(path, "r+") as result:
            result.attrs["summary"] = json.dumps(summary | {key: summary[key] + 1})
        assert "verification failed" in refusal(*arguments)
    # Without its checksum, it is like a result of an earlier release.
    for key in {"k", "lower_bound", "dimensions", "queries"}.intersection(counts):
        with h5py.File(path, "r+") as result:
            result.attrs.pop("description_checksum", None)
            result.attrs["summary"] = json.dumps(summary | {key: summary[key] + 1})
        if not (key == "k" and summary.get("approximate")):
            assert f"gives {key} as" in refusal(*arguments)


@pytest.mark.parametrize("ends", [[4_000_000_000, 1, 2], [0, 0, 1]])
def test_a_forest_that_is_none_is_neither_loaded_nor_cut(run, refusal, tmp_path, ends):
    (tmp_path / "in.csv").write_text("0\n1\n5\n6\n")
    run("mst", "in.csv", "--points", "-o", "out.h5")
    forest = mst_cluster.load(tmp_path / "out.h5").forest
    forest.u[:], forest.v[:] = ends, [1, 2, 2]
    with pytest.raises(ValueError, match="not those of a forest"):
        mst_cluster.cluster(forest, clusters=2)
    with h5py.File(tmp_path / "out.h5", "r+") as result:
        result["forest/u"][:], result["forest/v"][:] = forest.u, forest.v
    with pytest.raises(ValueError, match="do not agree"):
        mst_cluster.load(tmp_path / "out.h5")
    assert "do not agree" in refusal("cluster", "out.h5", "--clusters", 2)


def test_a_result_in_memory_still_guards_its_files(tmp_path):
    points, tree = tmp_path / "in.csv", tmp_path / "tree.h5"
    points.write_text("0\n1\n5\n6\n")
    forest = mst_cluster.minimum_spanning_tree(points, points=True, output=tree)
    for earlier, output in [(forest, points), (mst_cluster.load(tree), tree)]:
        with pytest.raises(ValueError, match="it is the input"):
            mst_cluster.cluster(earlier, clusters=2, output=output)
