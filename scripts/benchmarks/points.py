"""Neighbours, trees and clusters of points."""

from pathlib import Path

import numpy as np

from .common import GPU, Bench, Row, name, seconds_of, solve_ms, table, two_cores


def trees(bench: Bench) -> str:
    def row(points: Path) -> Row:
        repeat = 9 if np.load(points, mmap_mode="r").shape[1] <= 4 else 0
        tree = bench.run("mst", points, "--points", *GPU, "--repeat", repeat)
        return {
            "Points": name(points),
            "Exact tree, ms": solve_ms(tree),
            "Weight": f"{tree['total_weight']:.6f}",
            "16 neighbours, ms": solve_ms(bench.run("knn", points, "-k", 16, *GPU)),
        }

    return table(map(row, bench.inputs))


def on_two_cores(bench: Bench) -> str:
    """For whitespace tables."""

    def row(points: Path) -> Row:
        import quitefastmst

        ours, values = (
            solve_ms(bench.run("mst", points, "--points", "--cpu", "--repeat", 15)),
            np.loadtxt(points),
        )
        theirs = 1000 * seconds_of(lambda: quitefastmst.mst_euclid(values), 15)
        return {"Points": name(points), "Exact tree, ms": ours, "quitefastmst, ms": theirs}

    with two_cores():
        return table(map(row, bench.inputs))


def correlation(bench: Bench) -> str:
    def row(points: Path) -> Row:
        job = "mst", points, "--points", "--metric", "pearson"
        gpu = solve_ms(bench.run(*job, *GPU, "--repeat", 5))
        cpu = solve_ms(bench.run(*job, "--cpu", "--threads", 1))
        return {
            "Points": name(points),
            "GPU, ms": gpu,
            "One thread, ms": cpu,
            "Speed-up": cpu / gpu,
        }

    return table(map(row, bench.inputs))


def clusters(bench: Bench) -> str:
    def row(points: Path) -> Row:
        single = bench.run("cluster", points, *GPU, "--clusters", 1000)["seconds"]
        dense = bench.run("cluster", points, *GPU, "--min-cluster-size", 15)["seconds"]
        return {
            "Points": name(points),
            "Single linkage, s": single["download"] + single["cluster"],
            "HDBSCAN, s": dense["download"] + dense["cluster"],
            "HDBSCAN's core distances and tree, s": dense["solve"],
        }

    return table(map(row, bench.inputs))
