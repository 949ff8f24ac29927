"""Reading edge lists, Matrix Market and Parquet files, side by side with pyarrow."""

import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from .common import Bench, Row, table, two_cores

EDGES = 30_000_000
EDGES_A_VERTEX = 10
RUNS = 5
SHARDS, SHARD_ROWS, DIMENSIONS = 100, 5000, 384
TIME_PYARROW = """
import sys, time
from pyarrow import csv, dataset, parquet
path, delimiter, skipped = sys.argv[1:]
reading = csv.ReadOptions(autogenerate_column_names=True, skip_rows=int(skipped))
start = time.perf_counter()
if delimiter:
    table = csv.read_csv(path, reading, csv.ParseOptions(delimiter=delimiter))
else:
    table = parquet.read_table(path)
print(time.perf_counter() - start)
"""
REPORT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Case:
    title: str
    name: str
    delimiter: str
    """Empty for Parquet."""
    weights: str | None = None
    is_two_way: bool = False
    is_sorted: bool = False
    id_step: int = 1

    @property
    def is_matrix(self) -> bool:
        return self.name.endswith(".mtx")


CASES = [
    Case("Edge list, no weights", "edges.txt", "\t"),
    Case("Edge list, both ways, sorted", "edges.txt", "\t", is_two_way=True, is_sorted=True),
    Case("Edge list, both ways, unsorted", "edges.txt", "\t", is_two_way=True),
    Case("CSV, integer weights", "edges.csv", ",", "integer"),
    Case("CSV, real weights, gaps in the ids", "edges.csv", ",", "real", id_step=7),
    Case("CSV, integer weights, 64-bit ids", "edges.csv", ",", "integer", id_step=10**9 + 7),
    Case("Matrix Market, integer", "edges.mtx", " ", "integer"),
    Case("Matrix Market, real", "edges.mtx", " ", "real"),
    Case("Parquet, integer weights", "edges.parquet", "", "integer"),
    Case("Parquet, real weights, gaps in the ids", "edges.parquet", "", "real", id_step=7),
]


def write(case: Case, rows: int, path: Path) -> None:
    """Random ends, so that the two directions are mixed and no order helps."""
    rng = np.random.default_rng(1)
    vertices = rows // EDGES_A_VERTEX
    ends = rng.integers(1, vertices + 1, (2, rows // 2 if case.is_two_way else rows))
    if case.is_two_way:
        ends = np.concatenate([ends, ends[::-1]], axis=1)
    if case.is_sorted:
        keys = np.sort(ends[0] << 32 | ends[1])
        ends = np.stack([keys >> 32, keys & 0xFFFFFFFF])
    columns = {"u": ends[0] * case.id_step, "v": ends[1] * case.id_step}
    if case.weights:
        is_real = case.weights == "real"
        columns["weight"] = rng.random(rows) if is_real else rng.integers(1, 100_000, rows)
    if not case.delimiter:
        pyarrow.parquet.write_table(pyarrow.table(columns), path)
        return
    with path.open("wb") as file:
        if case.is_matrix:
            file.write(f"%%MatrixMarket matrix coordinate {case.weights} general\n".encode())
            file.write(f"{vertices} {vertices} {rows}\n".encode())
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=case.delimiter)
        pyarrow.csv.write_csv(pyarrow.table(columns), file, options)


def ours(program: Path, path: Path) -> tuple[float, int]:
    """Seconds to read, and the peak resident bytes of the whole `mst` job."""
    # A child's peak starts from its parent's, so a small process stands between.
    command = [sys.executable, "-c", REPORT_PEAK, str(program), "mst", str(path), "--cpu", "--json"]
    summary, peak = subprocess.check_output(command, text=True).strip().rsplit("\n", 1)
    return float(json.loads(summary)["seconds"]["read"]), int(peak) * 1024


def theirs(case: Case, path: Path) -> float:
    """In a process of its own, as ours is, so that both start without memory to reuse."""
    arguments = [str(path), case.delimiter, str(2 if case.is_matrix else 0)]
    return float(subprocess.check_output([sys.executable, "-c", TIME_PYARROW, *arguments]))


def row(bench: Bench, case: Case) -> Row:
    program, path = bench.program, bench.scratch / case.name
    write(case, EDGES // 10, path)
    small = [ours(program, path) for _ in range(RUNS)]
    write(case, EDGES, path)
    large, peer = zip(
        *[(ours(program, path), theirs(case, path)) for _ in range(RUNS)], strict=True
    )
    path.unlink()
    seconds, memory = map(statistics.median, zip(*large, strict=True))
    small_seconds, small_memory = map(statistics.median, zip(*small, strict=True))
    return {
        "Rows": case.title,
        "Ours, s": seconds,
        "pyarrow, s": statistics.median(peer),
        "Time for ten times the rows": seconds / small_seconds,
        "Memory for ten times the rows": memory / small_memory,
    }


def beside_pyarrow(bench: Bench) -> str:
    with two_cores():
        return table(row(bench, case) for case in CASES)


def folder_of_embeddings(bench: Bench) -> str:
    """The search is for a single query, so that it takes little time."""
    rng, folder, query = np.random.default_rng(1), bench.scratch / "shards", bench.scratch / "q.npy"
    folder.mkdir()
    for number in range(SHARDS):
        values = rng.standard_normal(SHARD_ROWS * DIMENSIONS, np.float32)
        ids = np.arange(SHARD_ROWS) + number * SHARD_ROWS
        starts = np.arange(SHARD_ROWS + 1, dtype=np.int32) * DIMENSIONS
        rows = pyarrow.table(
            {"id": ids, "embedding": pyarrow.ListArray.from_arrays(starts, values)}
        )
        pyarrow.parquet.write_table(rows, folder / f"part-{number}.parquet")
    np.save(query, values[None, :DIMENSIONS])

    def once() -> tuple[float, float]:
        summary = bench.run("knn", folder, "-k", 1, "--queries", query, "--cpu")
        return summary["seconds"]["read"], theirs(Case("", "", ""), folder)

    own, peer = map(statistics.median, zip(*(once() for _ in range(RUNS)), strict=True))
    return table([{"Ours, s": own, "pyarrow, s": peer}])
