"""Spanning forests of graphs."""

import statistics
import subprocess
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from .common import GPU, Bench, Row, name, peer_time, seconds_of, solve_ms, table, two_cores


def edge_file(bench: Bench, graph: Path) -> Path:
    path = bench.scratch / "edges.h5"
    path.unlink(missing_ok=True)
    bench.run("convert", graph, path)
    return path


def edges_of(bench: Bench, graph: Path) -> list[NDArray[Any]]:
    with h5py.File(edge_file(bench, graph)) as file:
        return [file[column][:] for column in ("u", "v", "weight")]


def with_fractions(bench: Bench, graph: Path) -> Path:
    path = edge_file(bench, graph)
    with h5py.File(path, "r+") as file:
        weights = file.pop("weight")[:]
        file["weight"] = weights + np.random.default_rng(1).random(len(weights))
    return path


def on_gpu(bench: Bench) -> str:
    def row(graph: Path) -> Row:
        ours = bench.run("mst", graph, *GPU, "--repeat", 20)
        decimal = bench.run("mst", with_fractions(bench, graph), *GPU, "--repeat", 20)
        cells: Row = {"Graph": name(graph), "Solve, ms": solve_ms(ours)}
        if bench.ecl_mst:
            output = subprocess.check_output([bench.ecl_mst, graph], text=True)
            theirs = 1000 * peer_time(output, r"Dev.:\s*([\d.]+) s")
            cells |= {"ECL-MST, ms": theirs, "Speed-up": theirs / solve_ms(ours)}
        size = ours["edges"] + ours["vertices"]
        return cells | {
            "f64 weights, ms": solve_ms(decimal),
            "Device bytes an edge or vertex": ours["peak_device_bytes"] / size,
            "With f64": decimal["peak_device_bytes"] / size,
        }

    return table(map(row, bench.inputs))


def scipy_seconds(bench: Bench, graph: Path) -> float:
    u, v, weights = edges_of(bench, graph)
    vertices = int(max(u.max(), v.max())) + 1
    matrix = coo_array((weights.astype(float), (u, v)), shape=(vertices, vertices)).tocsr()
    return seconds_of(lambda: minimum_spanning_tree(matrix))


def on_two_cores(bench: Bench) -> str:
    def row(graph: Path) -> Row:
        ours = solve_ms(bench.run("mst", graph, "--cpu", "--repeat", 5)) / 1000
        theirs = scipy_seconds(bench, graph)
        return {
            "Graph": name(graph),
            "Solve, s": ours,
            "SciPy, s": theirs,
            "Speed-up": theirs / ours,
        }

    with two_cores():
        return table(map(row, bench.inputs))


def over_sequential(bench: Bench) -> str:
    def row(graph: Path) -> Row:
        gpu = solve_ms(bench.run("mst", graph, *GPU, "--repeat", 20))
        one = solve_ms(bench.run("mst", graph, "--cpu", "--threads", 1))
        return {
            "Graph": name(graph),
            "GPU, ms": gpu,
            "All cores, ms": solve_ms(bench.run("mst", graph, "--cpu", "--repeat", 3)),
            "One thread, ms": one,
            "GPU's speed-up over one thread": one / gpu,
        }

    return table(map(row, bench.inputs))


def whole_process(bench: Bench) -> str:
    def row(graph: Path) -> Row:
        text = bench.scratch / "graph.gr"
        bench.run("convert", graph, "-o", text)
        runs = [
            bench.run_watched("mst", text, *GPU, "-o", bench.scratch / f"{run}.h5")
            for run in range(3)
        ]
        summary, seconds, peak = sorted(runs, key=lambda run: run[1])[1]
        steps = {
            f"{step.title()}, s": summary["seconds"][step] for step in ("read", "upload", "write")
        }
        sizes = {"Graph": name(graph), "File, GB": text.stat().st_size / 1e9}
        return {**sizes, "Whole process, s": seconds, **steps, "Peak memory, GB": peak / 1e9}

    return table(map(row, bench.inputs))


def from_python(bench: Bench) -> str:
    import mst_cluster

    def row(graph: Path) -> Row:
        u, v, weights = edges_of(bench, graph)
        calls = [
            seconds_of(lambda: mst_cluster.minimum_spanning_tree((u, v, weights), gpus=0))
            for _ in range(6)
        ]
        later = statistics.median(calls[2:])
        return {
            "Graph": name(graph),
            "First call, s": calls[0],
            "Second, s": calls[1],
            "Later, s": later,
        }

    return table(map(row, bench.inputs))
