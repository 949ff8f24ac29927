"""Results as h5py and SciPy see them."""

import json

import h5py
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
