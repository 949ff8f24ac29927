"""A file of points that is read in stretches, or by ranks, gives the results of its rows."""

import h5py
import mst_cluster
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_folders import assert_same, run_ranks

DEVICES = ["--cpu", pytest.param("--gpus=0", marks=pytest.mark.gpu)]
RANDOM = np.random.default_rng(3)
COUNT, WIDTH = 40_000, 20
# Tight clumps keep the searches short.
ROWS = RANDOM.normal(size=(400, WIDTH))[RANDOM.integers(400, size=COUNT)] * 50
ROWS = (ROWS + RANDOM.normal(size=ROWS.shape)).astype(np.float32)
NAMES = [f"text {it}" for it in range(COUNT)]


def table_of(rows, names):
    lists = pa.FixedSizeListArray.from_arrays(rows.ravel(), WIDTH)
    return pa.table({"name": names, "embedding": lists})


def write(folder, form, rows):
    """Returns the input's name, and flags that make two or three stretches of it."""
    path = folder / f"rows.{form}"
    if form == "npy":
        np.save(path, rows)
    elif form == "h5":
        with h5py.File(path, "w") as file:
            file["rows"] = rows
    elif form == "parquet":
        pq.write_table(table_of(rows, NAMES), path, row_group_size=1700)
    else:
        path.mkdir()
        # Later files hold more rows in as many bytes, so the first stretch foretells too few.
        for part, first in enumerate(range(0, COUNT, 2000)):
            table = table_of(rows[first : first + 2000], NAMES[first : first + 2000])
            pq.write_table(table, path / f"part-{part}.parquet", use_dictionary=part < 7)
    size = sum(it.stat().st_size for it in [path, *path.glob("*")] if it.is_file())
    return [path.name, "--threads=2", f"--device-memory={size * 20 >> 10}KiB"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("form", "kind", "metric"),
    [
        ("npy", np.float16, "cosine"),
        ("h5", np.float64, "manhattan"),
        ("parquet", np.float32, "euclidean"),
        ("folder", np.float32, "pearson"),
    ],
)
def test_embeddings_go_to_the_device_in_stretches(tmp_path, run, device, form, kind, metric):
    rows = ROWS.astype(kind)
    job = ["knn", *write(tmp_path, form, rows), "-k", 3, "--metric", metric, device]
    assert run(*job, "-o", "out.h5")["read_as"].endswith("sent to the device in 2 stretches")
    found, right = (
        mst_cluster.load(tmp_path / "out.h5").knn,
        mst_cluster.knn(rows, 3, metric=metric, cpu=True),
    )
    np.testing.assert_array_equal(found.indices, right.indices)
    np.testing.assert_array_equal(found.distances, right.distances)
    # This compares the names and the checksum with those of the file read whole.
    run("verify", "out.h5", job[1])


@pytest.mark.parametrize("device", DEVICES)
def test_sent_rows_serve_queries_and_come_back_for_a_check(tmp_path, run, device):
    job = ["knn", *write(tmp_path, "npy", ROWS), "-k", 2, "--queries", "new.npy", device]
    # The second queries are so large that the points have to be scaled with them.
    for queries in (ROWS[:50] + 1, ROWS[:50].astype(np.float64) * 1e200):
        np.save(tmp_path / "new.npy", queries)
        summary = run(*job, "--verify", "-o", "out.h5")
        assert summary["verified"] and "stretches" in summary["read_as"]


def test_a_fault_in_a_later_stretch_names_the_row_of_the_file(tmp_path, refusal):
    for value, cause in [(np.nan, "row 39000, column 0"), (0, "39000")]:
        rows = ROWS.copy()
        rows[39_000] = value
        job = ["knn", *write(tmp_path, "npy", rows), "-k", 2, "--metric", "cosine", "--cpu"]
        assert cause in refusal(*job)


@pytest.mark.parametrize("index", [None, pd.RangeIndex(5, 2 * COUNT + 5, 2), NAMES])
def test_each_rank_reads_its_own_rows_of_a_parquet_file(tmp_path, index):
    path = tmp_path / "rows.parquet"
    pd.DataFrame(ROWS[:, :3], index, list("xyz")).to_parquet(path, row_group_size=9000)
    summary = run_ranks(tmp_path, 3, "mst", path.name, "--points", "-o", "ranks.h5")
    assert all(worker["bytes_read"] > 0 for worker in summary["workers"])
    expected = mst_cluster.minimum_spanning_tree(path, points=True)
    assert_same(mst_cluster.load(tmp_path / "ranks.h5").forest, expected)
