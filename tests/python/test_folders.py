"""A folder or a glob gives the result of its files joined."""

import gzip
import itertools
import json
import os
import re
import struct
import subprocess

import h5py
import mst_cluster
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import scipy.sparse
from conftest import PROGRAM

# Thirteen files, so that `part-10` follows `part-9`. Some are empty, and some have one row.
CUTS = [0, 0, 1, 3, 40, 40, 41, 700, 900, 1300, 1301, 1900, 2400, 2400]
ROWS = CUTS[-1]
RANDOM = np.random.default_rng(5)
EDGES = pd.DataFrame(RANDOM.integers(0, [400, 400, 4], (ROWS, 3)), None, ["src", "dst", "weight"])
NAMED_EDGES = EDGES.assign(src=EDGES.src.map("v{}".format), dst=EDGES.dst.map("v{}".format))
POINTS = RANDOM.integers(0, 40, (ROWS, 3)).astype(np.float32) / 4
NAMED_POINTS = pd.DataFrame(POINTS, None, list("abc"))
NAMED_POINTS.insert(0, "name", [f"p{it}" for it in range(ROWS)])


def write_stream(path, frame):
    table = pa.Table.from_pandas(frame, preserve_index=False)
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write_table(table, max_chunksize=300)


def write_datasets(path, **datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)


def write_fvecs(path, rows):
    np.column_stack([np.full(len(rows), 3, np.int32).view(np.float32), rows]).tofile(path)


TABLES = {
    "csv": lambda path, rows: rows.to_csv(path, index=False),
    "csv.gz": lambda path, rows: rows.to_csv(path, index=False, sep=";", lineterminator="\r\n"),
    "txt": lambda path, rows: path.write_text(rows.to_csv(index=False, header=False).strip()),
    "xlsx": lambda path, rows: rows.to_excel(path, index=False),
    "parquet": lambda path, rows: rows.to_parquet(path, row_group_size=300),
    "feather": lambda path, rows: pa.feather.write_feather(rows, path, chunksize=300),
    "arrow": write_stream,
}
ARRAYS = {
    "npy": lambda path, rows: np.save(path, np.asfortranarray(rows) if len(rows) % 2 else rows),
    "npz": lambda path, rows: np.savez_compressed(path, rows=rows, extra=np.ones(3)),
    "safetensors": lambda path, rows: safetensors.numpy.save_file({"rows": rows}, path),
    "h5": lambda path, rows: write_datasets(path, rows=rows),
    "fvecs": write_fvecs,
}
GRAPHS = TABLES | {
    "h5": lambda path, it: write_datasets(path, u=it.src, v=it.dst, weight=it.weight)
}


def write_both(tmp_path, ending, write, rows):
    """The folder `parts`, and the file of all its rows."""
    folder = tmp_path / "parts"
    folder.mkdir()
    for number, (start, end) in enumerate(itertools.pairwise(CUTS)):
        write(folder / f"part-{number}.{ending}", rows[start:end])
    for note in ("_SUCCESS", f".part-0.{ending}.crc", "README.md", "dataset_info.json"):
        (folder / note).write_text("a note")
    write(tmp_path / f"whole.{ending}", rows)
    return folder, tmp_path / f"whole.{ending}"


def assert_same(found, expected):
    for column in ("u", "v", "weight", "edge", "names"):
        np.testing.assert_array_equal(getattr(found, column), getattr(expected, column))


def run_ranks(folder, count, *arguments):
    words = [PROGRAM, *arguments, "--cpu", "--rendezvous", "meet", "--json"]
    places = [{"RANK": f"{rank}", "WORLD_SIZE": f"{count}"} for rank in range(count)]
    shared = os.environ | {"LOCAL_WORLD_SIZE": f"{count}"}
    ranks = [
        subprocess.Popen(words, cwd=folder, env=shared | it, stdout=subprocess.PIPE)
        for it in places
    ]
    printed = [rank.communicate()[0] for rank in ranks]
    assert [rank.returncode for rank in ranks] == [0] * count
    return json.loads(printed[0])


@pytest.mark.parametrize(
    ("ending", "edges"),
    [(it, EDGES) for it in GRAPHS] + [("csv", NAMED_EDGES), ("parquet", NAMED_EDGES)],
)
def test_edges_in_one_process_and_among_ranks(tmp_path, command, ending, edges):
    folder, whole = write_both(tmp_path, ending, GRAPHS[ending], edges)
    expected = mst_cluster.minimum_spanning_tree(whole)
    assert_same(mst_cluster.minimum_spanning_tree(folder), expected)
    assert_same(mst_cluster.minimum_spanning_tree(f"{folder}/part-*"), expected)
    summary = run_ranks(tmp_path, 5, "mst", "parts", "-o", "ranks.h5", "--verify")
    assert_same(mst_cluster.load(tmp_path / "ranks.h5").forest, expected)
    read = [worker["bytes_read"] for worker in summary["workers"]]
    assert max(read) < 0.5 * sum(read)
    checked = subprocess.run(
        [PROGRAM, "verify", "ranks.h5", "parts"], cwd=tmp_path, capture_output=True, check=True
    )
    assert b"byte for byte" not in checked.stderr


@pytest.mark.parametrize(
    ("ending", "points"), [(it, NAMED_POINTS) for it in TABLES] + [(it, POINTS) for it in ARRAYS]
)
def test_points(tmp_path, ending, points):
    write = (ARRAYS if points is POINTS else TABLES)[ending]
    folder, whole = write_both(tmp_path, ending, write, points)
    expected = mst_cluster.minimum_spanning_tree(whole, points=True)
    assert (
        expected.total_weight == mst_cluster.minimum_spanning_tree(POINTS, points=True).total_weight
    )
    assert_same(mst_cluster.minimum_spanning_tree(folder, points=True), expected)
    np.testing.assert_array_equal(mst_cluster.cluster(folder), mst_cluster.cluster(POINTS))
    summary = run_ranks(tmp_path, 3, "mst", "parts", "--points", "-o", "ranks.h5")
    assert_same(mst_cluster.load(tmp_path / "ranks.h5").forest, expected)
    # Only the first of pandas' Parquet files has no index, so its rank reads other columns.
    assert all(worker["bytes_read"] > 0 for worker in summary["workers"]) or ending == "parquet"


def test_a_table_that_was_split_has_its_header_only_once(tmp_path):
    lines = NAMED_EDGES.to_csv(index=False).splitlines(keepends=True)
    for number, start in enumerate(range(0, len(lines), 1100)):
        (tmp_path / f"x{number}").write_text("".join(lines[start : start + 1100]))
    expected = mst_cluster.minimum_spanning_tree(NAMED_EDGES)
    assert_same(mst_cluster.minimum_spanning_tree(tmp_path), expected)


def test_a_folder_is_streamed_by_its_files_under_a_cap(tmp_path, run):
    (tmp_path / "parts").mkdir()
    edges = pd.DataFrame(RANDOM.integers(0, 900, (30_000, 3))).to_csv(index=False, header=False)
    for number in range(40):
        (tmp_path / f"parts/{number}.csv.gz").write_bytes(gzip.compress(edges.encode(), 1))
    capped = run("mst", "parts", "--cpu", "--host-memory", "64MiB", "--threads", 2, "--verify")
    assert "edges" not in capped
    assert capped["total_weight"] == run("mst", "parts/0.csv.gz")["total_weight"]


def test_a_key_of_the_folders_is_a_column_if_it_has_a_role(tmp_path, refusal):
    edges = EDGES.assign(year=np.arange(ROWS) // 200 + 1).sort_values(
        ["year", "weight"], kind="stable"
    )
    edges.to_parquet(tmp_path / "edges", partition_cols=["year", "weight"], index=False)
    for column in ("weight", "year"):
        chosen = {"weight_column": "year"} if column == "year" else {}
        expected = mst_cluster.minimum_spanning_tree(edges, weight_column=column)
        assert_same(mst_cluster.minimum_spanning_tree(tmp_path / "edges", **chosen), expected)

    points = NAMED_POINTS.assign(year=np.arange(ROWS) // 200)
    points.to_parquet(tmp_path / "points", partition_cols=["year"], index=False)
    found = mst_cluster.minimum_spanning_tree(tmp_path / "points", points=True)
    assert_same(found, mst_cluster.minimum_spanning_tree(NAMED_POINTS, points=True))

    (tmp_path / "text/weight=2").mkdir(parents=True)
    (tmp_path / "text/weight=2/a.csv").write_text("src,dst\n1,2\n")
    assert "`weight` stands only in the names of its folders" in refusal("mst", "text")


@pytest.mark.parametrize("counts", ["NumPart_ThisFile", "Nsubgroups_ThisFile"])
def test_a_snapshot_in_several_files_has_its_ids_as_names(tmp_path, counts):
    ids = RANDOM.permutation(ROWS).astype(np.uint64)
    for number, (start, end) in enumerate(itertools.pairwise(CUTS)):
        with h5py.File(tmp_path / f"snap.{number}.hdf5", "w") as file:
            file.create_group("Header").attrs[counts] = [0, end - start]
            if end > start:
                file["PartType1/Coordinates"] = POINTS[start:end]
                file["PartType1/Velocities"] = -POINTS[start:end]
                file["PartType1/ParticleIDs"] = ids[start:end]
    choices = {"dataset": "PartType1/Coordinates", "name_column": "ParticleIDs"}
    labels = mst_cluster.cluster(f"{tmp_path}/snap.*.hdf5", **choices)
    np.testing.assert_array_equal(labels.names, ids)
    np.testing.assert_array_equal(labels, mst_cluster.cluster(POINTS))


@pytest.mark.parametrize("odd", [0, 1, 2])
def test_a_part_with_another_delimiter_is_named(tmp_path, refusal, odd):
    (tmp_path / "parts").mkdir()
    for part in range(3):
        path = tmp_path / f"parts/{part}.csv"
        EDGES[:50].to_csv(path, index=False, sep=";" if part == odd else ",")
    assert re.search(rf"{odd}\.csv(, line 1: it)? is semicolon-separated", refusal("mst", "parts"))


@pytest.mark.parametrize(
    ("ending", "rows", "change", "mention"),
    [
        ("parquet", EDGES, lambda it: it.drop(columns="weight"), "it lacks `weight`"),
        ("parquet", EDGES, lambda it: it[["dst", "src", "weight"]], "another order"),
        ("parquet", EDGES, lambda it: it.assign(weight=np.nan), "row 0 (from 0)"),
        ("arrow", NAMED_POINTS, lambda it: it.astype({"b": float}), "`b` is Float64 here"),
        ("csv", NAMED_EDGES, lambda it: it[["weight", "src", "dst"]], "columns differ"),
        ("csv", NAMED_EDGES[["src", "dst"]], lambda it: it[["dst", "src"]], "columns differ"),
        (
            "csv",
            EDGES,
            lambda it: it.astype(object).assign(weight=[1] * 599 + ["x"] * 1)[:600],
            "line 601",
        ),
        ("txt", EDGES, lambda it: it.assign(more=1), "line 1: the table has 3 columns"),
        ("npy", POINTS, lambda it: it[:, :2], "it has 2, and that has 3"),
    ],
)
def test_a_file_that_differs_is_named(tmp_path, refusal, ending, rows, change, mention):
    write = (TABLES | ARRAYS)[ending]
    folder, _ = write_both(tmp_path, ending, write, rows)
    write(folder / f"part-10.{ending}", change(rows[:600]))
    error = refusal(
        "mst",
        "parts",
        *(["--points"] if rows is POINTS or rows is NAMED_POINTS else []),
        may_pass=True,
    )
    assert f"part-10.{ending}" in error and mention in error


def test_what_is_no_data_set_is_refused(tmp_path, refusal):
    folder, _ = write_both(tmp_path, "csv", TABLES["csv"], EDGES)
    assert "no file of data matches" in refusal("mst", "parts/*.tsv")
    assert "a glob in quotes" in refusal("mst", "parts/part-1.csv", "parts/part-2.csv")
    for name in ("a.gr", "b.gr"):
        (folder / name).write_text("p sp 2 1\na 1 2 3\n")
    assert "not of one format" in refusal("mst", "parts")
    assert "is a whole graph" in refusal("mst", "parts/*.gr")
    (folder / "_delta_log").mkdir()
    assert "Delta Lake" in refusal("mst", "parts")


@pytest.mark.parametrize("change", ["added", "removed", "changed"])
def test_verify_notices_another_folder(tmp_path, command, change):
    folder, _ = write_both(tmp_path, "csv", TABLES["csv"], EDGES)
    last = folder / "part-13.csv"
    last.write_text("src,dst,weight\n1,2,8\n")
    command("mst", "parts", "-o", "forest.h5")
    # None of these changes the forest.
    if change == "removed":
        last.unlink()
    else:
        (last if change == "changed" else folder / "z.csv").write_text("src,dst,weight\n1,2,9\n")
    words = [PROGRAM, "verify", "forest.h5", "parts"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "not byte for byte the input" in done.stderr


def test_no_output_lands_in_or_over_an_input_folder(tmp_path, command, refusal):
    folder, whole = write_both(tmp_path, "csv", TABLES["csv"], EDGES)
    (folder / "part-20.csv").symlink_to(whole)
    (tmp_path / "alias").symlink_to(folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for source in ("parts", "parts/*.csv", "par*"):
        for output in ("parts/new.csv", "parts/part-3.csv", "alias/new.csv", "whole.csv"):
            assert "it would be in the input" in refusal("mst", source, "-o", output)
    command("mst", "parts", "-o", "forest.h5")
    assert "it would be in the input" in refusal("export", "forest.h5", "-o", "parts/part-3.csv")
    assert "it would be in the input" in refusal("convert", "parts", "-o", "parts/all.egr")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    command("mst", "parts/*.csv", "-o", "parts/forest.h5")
    (tmp_path / "days/first").mkdir(parents=True)
    EDGES.to_parquet(tmp_path / "days/first/edges.parquet")
    assert "it would be in the input" in refusal("mst", "days/*/*.parquet", "-o", "days/forest/")


@pytest.mark.parametrize(
    ("rows", "job"),
    [
        (NAMED_EDGES, ["mst"]),
        (EDGES, ["color"]),
        (NAMED_POINTS, ["knn", "-k3"]),
        (NAMED_POINTS, ["pairs", "--radius=0.5"]),
        (NAMED_POINTS, ["cluster"]),
        (NAMED_POINTS, ["cluster", "--method=dbscan", "--epsilon=0.7"]),
    ],
)
def test_each_rank_writes_its_own_rows(tmp_path, run, rows, job):
    write_both(tmp_path, "csv", TABLES["csv"], rows)
    whole = run(*job, "whole.csv", "-o", "whole.parquet")
    expected = pd.read_parquet(tmp_path / "whole.parquet")
    # The second result replaces the first, which has more files.
    for count in (3, 2, 1):
        summary = run_ranks(tmp_path, count, *job, "parts", "-o", "out/")
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out"), expected)
        files = list((tmp_path / "out").glob("part-*"))
        assert len(files) == count
        assert min(len(pd.read_parquet(it)) for it in files) > len(expected) / count / 3
        for key in ("clusters", "noise", "core_points", "total_weight", "colors"):
            assert summary.get(key) == whole.get(key)
    assert sorted(os.listdir(tmp_path)) == ["out", "parts", "whole.csv", "whole.parquet"]


def test_a_folder_of_results_replaces_nothing_else_and_appears_whole(tmp_path, command, refusal):
    write_both(tmp_path, "parquet", TABLES["parquet"], EDGES)
    command("mst", "parts", "-o", "out/")
    assert "it would be in the input" in refusal("mst", "parts", "-o", "parts/out/")
    assert "it would be in the input" in refusal("mst", "out", "-o", "out")
    assert "the input is in it" in refusal("mst", "out/part-00000.parquet", "-o", "out")
    assert "holds other files" in refusal("mst", "whole.parquet", "-o", "parts")
    assert "holds Parquet" in refusal("mst", "whole.parquet", "-o", "out.csv/")

    # Rank 1 may write no file, and so the earlier result stays.
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    line = f"{PROGRAM} color parts --cpu --rendezvous meet -o out/"
    script = f"export WORLD_SIZE=2 LOCAL_WORLD_SIZE=2; (ulimit -f 0; RANK=1 {line}) & RANK=0 {line}"
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 1 and b"rank 1" in done.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
    assert sorted(os.listdir(tmp_path)) == ["out", "parts", "whole.parquet"]


def test_data_may_be_named_like_a_note(tmp_path):
    names = ["LICENSES.csv", "domain=point.md/0.csv", "domain=point.org/0.csv"]
    for name, rows in zip(names, (EDGES[:800], EDGES[800:1600], EDGES[1600:]), strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        rows.to_csv(tmp_path / name, index=False)
    for note in ("LICENSE.txt", "LICENSE-MIT"):
        (tmp_path / note).write_text("a note")
    found, whole = map(mst_cluster.minimum_spanning_tree, (tmp_path, EDGES))
    assert_same(found, whole)


def test_a_kept_column_has_the_widest_type_of_its_files(tmp_path, command):
    (tmp_path / "parts").mkdir()
    columns = {"note": [[None] * 2, ["a", "b"]], "speed": [[1, 2], [2.5, 0.5]]}
    for part in range(2):
        kept = {name: values[part] for name, values in columns.items()}
        table = pa.table({"u": [0, 0], "v": [2 * part + 1, 2 * part + 2], "weight": [1, 2], **kept})
        pq.write_table(table, tmp_path / f"parts/{part}.parquet")
    command("mst", "parts", "--keep-columns=note,speed", "-o", "forest.parquet")
    found = pq.read_table(tmp_path / "forest.parquet", columns=list(columns)).to_pydict()
    assert found == {"note": [None, None, "a", "b"], "speed": [1, 2, 2.5, 0.5]}


def test_places_in_two_reference_systems_are_refused(tmp_path, refusal):
    (tmp_path / "parts").mkdir()
    table = pa.table({"place": [struct.pack("<BI2d", 1, 1, it, it) for it in range(3)]})
    for code in (32632, 32633):
        system = {"type": "ProjectedCRS", "id": {"authority": "EPSG", "code": code}}
        column = {"encoding": "WKB", "geometry_types": ["Point"], "crs": system}
        note = json.dumps({"primary_column": "place", "columns": {"place": column}})
        noted = table.replace_schema_metadata({"geo": note})
        pq.write_table(noted, tmp_path / f"parts/{code}.parquet")
    assert "another coordinate reference system" in refusal("knn", "parts", "-k1")


def test_a_folder_is_refused_where_only_a_file_will_do(tmp_path, command, refusal):
    EDGES.to_csv(tmp_path / "edges.csv", index=False)
    command("mst", "edges.csv", "-o", "forest/")
    assert "this is a folder" in refusal("export", "forest", "-o", "forest.csv")
    assert "this is a folder" in refusal("mst", "edges.csv", "--partition-file", "forest")
    (tmp_path / "rows").mkdir()
    for part in range(2):
        scipy.sparse.save_npz(tmp_path / f"rows/{part}.npz", scipy.sparse.csr_array(POINTS))
    assert "scipy.sparse.vstack" in refusal("knn", "rows", "-k1")
