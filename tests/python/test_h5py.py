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
