"""Parquet as pandas and Polars write it, and as pyarrow reads it."""

import decimal
import os
import subprocess

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import PROGRAM
from scipy.spatial import distance

WRITERS = {
    "pandas": lambda frame, path: frame.to_parquet(path, row_group_size=700),
    "filtered": lambda frame, path: frame.set_axis(frame.index**2).to_parquet(path),
    "polars": lambda frame, path: pl.from_pandas(frame).write_parquet(path, row_group_size=900),
    "gzip": lambda frame, path: frame.to_parquet(path, compression="gzip", data_page_version="2.0"),
    "lz4": lambda frame, path: frame.to_parquet(path, compression="lz4", use_dictionary=False),
    "brotli": lambda frame, path: frame.to_parquet(path, compression="brotli"),
}
ENDS = {
    "ids": lambda ids: ids,
    "narrow": lambda ids: ids.astype(np.uint16),
    "wide": lambda ids: ids * 10**12 - 10**14,
    "names": lambda ids: [f'stop "{it}"' for it in ids],
    "categories": lambda ids: pd.Categorical([f"é{it}" for it in ids]),
}


def edges(count=3000, vertices=900, ends=ENDS["ids"]):
    random = np.random.default_rng(1)
    u, v = random.integers(vertices, size=(2, count))
    return pd.DataFrame({"cost": random.integers(99, size=count), "from": ends(u), "to": ends(v)})


def datasets(path):
    with h5py.File(path) as result:
        names = []
        result.visit(names.append)
        return {it: result[it][()].tolist() for it in names if isinstance(result[it], h5py.Dataset)}


def assert_as_csv(run, folder, frame, *flags):
    frame.to_csv(folder / "in.csv", index=frame.index.name is not None)
    for kind in ("csv", "parquet"):
        run("mst", f"in.{kind}", "--cpu", "--verify", "-o", f"{kind}.h5", *flags)
    assert datasets(folder / "parquet.h5") == datasets(folder / "csv.h5")


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("ends", ENDS)
def test_edges_read_as_their_csv_does(run, tmp_path, writer, ends):
    frame = edges(ends=ENDS[ends])
    WRITERS[writer](frame, tmp_path / "in.parquet")
    assert_as_csv(run, tmp_path, frame)


def test_whole_floats_are_ids(run, tmp_path):
    edges(ends=lambda ids: ids.astype(float)).to_parquet(tmp_path / "in.parquet")
    assert_as_csv(run, tmp_path, edges())


@pytest.mark.parametrize(
    ("weights", "total"),
    [
        (pa.array([2**62, -5], pa.int64()), 2**62 - 5),
        (pa.array([2**32 - 1, 1], pa.uint32()), 2**32),
        (pa.array([0.5, 0.25], pa.float32()), 0.75),
        (pa.array(np.array([0.5, 0.25], np.float16)), 0.75),
        (pa.array([decimal.Decimal("1.25"), decimal.Decimal("-0.50")]), 0.75),
    ],
)
def test_weights_are_exact(run, tmp_path, weights, total):
    pq.write_table(pa.table({"u": [1, 2], "v": [2, 3], "weight": weights}), tmp_path / "in.parquet")
    assert run("mst", "in.parquet", "--cpu")["total_weight"] == total


@pytest.mark.parametrize(
    ("column", "values", "cause"),
    [
        ("weight", [1, None, 3], "row 1 (from 0), `weight`: the value is missing"),
        ("weight", [1.0, 2.0, np.nan], "row 2 (from 0), `weight`: the value is missing"),
        ("weight", pa.array([1, 2, 2**63], pa.uint64()), "beyond the range of 64-bit integers"),
        ("weight", ["1.5", "2 km", "3"], "row 1 (from 0), `weight`: the weight `2 km` is not a"),
        ("u", ["a", None, "c"], "row 1 (from 0), `u`: the end is missing"),
        ("u", [1, None, 3], "row 1 (from 0), `u`"),
    ],
)
def test_bad_cells_are_located(refusal, tmp_path, column, values, cause):
    table = {"u": [1, 2, 3], "v": [2, 3, 4], "weight": [1, 2, 3]} | {column: values}
    pq.write_table(pa.table(table), tmp_path / "in.parquet")
    assert cause in refusal("mst", "in.parquet", "--cpu")


@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_points_in_columns(run, tmp_path, writer):
    frame = pd.DataFrame(np.random.default_rng(2).random((2000, 3)), columns=["x", "y", "z"])
    frame.insert(0, "name", [f"p{it}" for it in range(2000)])
    frame = frame.set_index("name") if writer == "pandas" else frame
    WRITERS[writer](frame, tmp_path / "in.parquet")
    assert_as_csv(run, tmp_path, frame, "--points")


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.list_(pa.float32(), 8), pa.large_list(pa.float64())]
)
def test_points_in_lists(run, tmp_path, kind):
    points = np.random.default_rng(3).random((3000, 8), np.float32)
    table = pa.table({"id": np.arange(3000) + 50, "embedding": pa.array(points.tolist(), kind)})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=1100)
    run("knn", "in.parquet", "-k", 1, "--cpu", "-o", "out.parquet")
    found = pd.read_parquet(tmp_path / "out.parquet")
    square = distance.squareform(distance.pdist(points.astype(float))) + 9 * np.eye(3000)
    assert found["source"].tolist() == list(range(50, 3050))
    assert (found["target"] - 50).tolist() == square.argmin(axis=1).tolist()


@pytest.mark.parametrize("last", [[1.0], [], None, [1.0, None], [1.0, 2.0, 3.0]])
def test_an_uneven_list_is_located(refusal, tmp_path, last):
    pq.write_table(pa.table({"point": [[0.0, 1.0], [2.0, 3.0], last]}), tmp_path / "in.parquet")
    assert "row 2 (from 0), `point`" in refusal("mst", "in.parquet", "--points", "--cpu")


@pytest.mark.parametrize("index", [range(101, 105), range(9, 0, -2)[:4], range(4)])
def test_an_evenly_spaced_index_gives_the_names(run, tmp_path, index):
    pd.DataFrame({"x": [0.5, 1, 7, 9]}, index).to_parquet(tmp_path / "in.parquet")
    run("cluster", "in.parquet", "--clusters", 2, "--cpu", "-o", "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["vertex"].tolist() == list(index)


def test_distances_with_names(run, tmp_path):
    names = list("dacb")
    square = distance.squareform([4.0, 1.0, 7.0, 2.0, 9.0, 3.0])
    frame = pd.DataFrame(square, pd.Index(names, name="strain"), names)
    frame.to_parquet(tmp_path / "in.parquet")
    assert_as_csv(run, tmp_path, frame, "--metric", "precomputed")


def test_profiles_with_gaps(run, tmp_path):
    frame = pd.DataFrame(
        {"aroE": pd.array([1, None, 2, 2], "Int64"), "gdh": ["7", "8", "-", "8"]},
        pd.Index(list("abcd"), name="strain"),
    )
    frame.to_parquet(tmp_path / "in.parquet")
    assert_as_csv(run, tmp_path, frame, "--metric", "hamming", "--min-present", 0.5)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("form", ["lists", "fixed lists", "columns"])
def test_threads_that_share_a_row_group_keep_the_rows_in_order(form, version, run, tmp_path):
    points = np.random.default_rng(1).random((20_001, 130), np.float32)
    columns = {
        "lists": {"e": list(points)},
        "fixed lists": {"e": pa.FixedSizeListArray.from_arrays(points.ravel(), 130)},
        "columns": {f"e{axis}": points[:, axis] for axis in range(130)},
    }
    pq.write_table(pa.table(columns[form]), tmp_path / "in.parquet", data_page_version=version)
    np.save(tmp_path / "one.npy", points[:1])
    run("knn", "one.npy", "--queries", "in.parquet", "-k", 1, "--threads", 3, "--cpu", "-o", "k.h5")
    with h5py.File(tmp_path / "k.h5") as result:
        distances = result["knn/distance"][:, 0]
    assert np.allclose(distances, np.linalg.norm(points - points[0], axis=1), rtol=1e-5)


def test_a_large_file_is_streamed(run, tmp_path):
    edges(3_000_000, 20_000).to_parquet(tmp_path / "in.parquet", row_group_size=100_000)
    run("mst", "in.parquet", "--cpu", "-o", "whole.h5")
    summary = run("mst", "in.parquet", "--cpu", "--host-memory", "32MiB", "-o", "streamed.h5")
    assert "edges" not in summary
    assert datasets(tmp_path / "streamed.h5") == datasets(tmp_path / "whole.h5")


def test_each_rank_reads_its_share(run, tmp_path):
    edges(400_000, 20_000).to_parquet(tmp_path / "in.parquet", row_group_size=30_000)
    run("mst", "in.parquet", "--cpu", "-o", "whole.h5")
    command = [PROGRAM, "mst", "in.parquet", "--cpu", "--rendezvous", "meet", "-o", "shared.h5"]
    launcher = os.environ | {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    ranks = [subprocess.Popen(command, cwd=tmp_path, env=launcher | {"RANK": it}) for it in "01"]
    assert [rank.wait() for rank in ranks] == [0, 0]
    assert datasets(tmp_path / "shared.h5") == datasets(tmp_path / "whole.h5")
    size = (tmp_path / "in.parquet").stat().st_size
    assert all(it["bytes_read"] < 0.6 * size for it in run("show", "shared.h5")["workers"])


def test_a_pipe_is_read(tmp_path):
    frame = pd.DataFrame({"u": [1, 2], "v": [2, 3], "weight": [40, 2]})
    command = [PROGRAM, "mst", "-", "--cpu", "--json"]
    done = subprocess.run(command, input=frame.to_parquet(), capture_output=True, check=True)
    assert b'"total_weight":42' in done.stdout.replace(b" ", b"")


def test_a_footer_as_dremio_writes_it(run, tmp_path):
    """It has a dictionary at offset 0, and a list where the format now has a Bloom filter's length."""
    pq.write_table(pa.table({"x": [1.5, 4.0]}), tmp_path / "in.parquet", use_dictionary=False)
    whole = (tmp_path / "in.parquet").read_bytes()
    start = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    footer = whole[start:-8]
    for old, new in (("26083c", "260826001c"), ("191c150015001502", "391c150015001502")):
        assert footer.count(bytes.fromhex(old)) == 1
        footer = footer.replace(bytes.fromhex(old), bytes.fromhex(new))
    ending = len(footer).to_bytes(4, "little") + b"PAR1"
    (tmp_path / "in.parquet").write_bytes(whole[:start] + footer + ending)
    assert run("mst", "in.parquet", "--points", "--cpu")["total_weight"] == 2.5


def test_damaged_files(refusal, tmp_path):
    whole = edges(300, ends=ENDS["names"]).to_parquet()
    for length in (3, 8, len(whole) // 2, len(whole) - 1):
        (tmp_path / "in.parquet").write_bytes(whole[:length])
        assert "cut off or damaged" in refusal("mst", "in.parquet", "--cpu")
    random = np.random.default_rng(4)
    for _ in range(150):
        changed = np.frombuffer(whole, np.uint8).copy()
        changed[random.integers(len(whole), size=3)] = random.integers(256, size=3)
        (tmp_path / "in.parquet").write_bytes(changed.tobytes())
        error = refusal("mst", "in.parquet", "--cpu", may_pass=True)
        assert "error" not in error or "in.parquet" in error


def test_a_file_that_expands_hugely(refusal, tmp_path):
    table = pa.table({"u": ["a" * 10**7] * 40, "v": ["b"] * 40})
    pq.write_table(table, tmp_path / "in.parquet", compression="zstd", use_dictionary=False)
    assert "expands past the limit" in refusal("mst", "in.parquet", "--cpu")

    with pq.ParquetWriter(tmp_path / "in.parquet", pa.schema({"u": "int8", "v": "int8"})) as file:
        for _ in range(20):
            file.write_table(pa.table({it: np.ones(10**7, np.int8) for it in "uv"}), 10**7)
    assert "memory" in refusal("color", "in.parquet", "--cpu")
