#!/usr/bin/env python3
"""Print the tables of docs/benchmarks.md, for the .egr graphs and the point files given.

A peer is timed beside ours if its binary's path is given. If it prints several times, as one
patched to solve repeatedly does, the first is dropped and the median of the rest is taken.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import (
    bits,
    calls,
    coloring,
    domains,
    embeddings,
    forest,
    in_place,
    metrics,
    points,
    reading,
    split,
)
from benchmarks.common import Bench

TABLES: dict[str, Callable[[Bench], str]] = {
    "forest": forest.on_gpu,
    "forest-cpu": forest.on_two_cores,
    "sequential": forest.over_sequential,
    "process": forest.whole_process,
    "python": forest.from_python,
    "split": split.forests,
    "partition": split.partitions,
    "huge": split.past_the_card,
    "large-road": split.large_road,
    "ranks": split.cpu_ranks,
    "files": split.files,
    "color": coloring.efforts,
    "color-parts": coloring.effects,
    "color-split": coloring.split,
    "color-python": coloring.from_python,
    "color-problems": coloring.problems,
    "color-growth": coloring.growth(on_gpu=True),
    "color-growth-cpu": coloring.growth(on_gpu=False),
    "jacobians": coloring.jacobians,
    "hessians": coloring.hessians(on_gpu=True),
    "hessians-cpu": coloring.hessians(on_gpu=False),
    "stencils": coloring.stencils,
    "trees": points.trees,
    "points-cpu": points.on_two_cores,
    "growth": points.growth(on_gpu=True),
    "growth-cpu": points.growth(on_gpu=False),
    "correlation": points.correlation,
    "clusters": points.clusters,
    "caps": domains.caps,
    "point-ranks": domains.cpu_ranks,
    "point-scaling": domains.scaling,
    "embeddings": embeddings.exact,
    "recall": embeddings.approximate(gpus=0),
    "recall-cpu": embeddings.approximate(cpu=True),
    "embeddings-split": embeddings.scaling,
    "tensors": in_place.of_graphs,
    "tensors-points": in_place.of_points,
    "profiles": metrics.profiles(100_000, gpus=0),
    "profiles-cpu": metrics.profiles(10_000, cpu=True),
    "bits": bits.on_gpu,
    "bits-cpu": bits.beside_linkage,
    "sparse": bits.texts(gpus=0),
    "sparse-cpu": bits.texts(cpu=True),
    "growth-ties": bits.growth(gpus=0),
    "growth-ties-cpu": bits.growth(cpu=True),
    "groups-cpu": metrics.groups_on_two_cores,
    "calls": calls.beside_peers,
    "reading": reading.beside_pyarrow,
    "folder": reading.folder_of_embeddings,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", help="separated by commas: " + ", ".join(TABLES))
    parser.add_argument("inputs", type=Path, nargs="*")
    parser.add_argument("--program", type=Path, default=Path("target/release/mst-cluster"))
    for peer in ("ecl-mst", "ecl-gc", "chroma"):
        parser.add_argument(f"--{peer}", type=Path, metavar="BINARY")
    arguments = parser.parse_args()
    names = arguments.tables.split(",")
    if unknown := set(names) - set(TABLES):
        parser.error(f"there is no table {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        peers = arguments.ecl_mst, arguments.ecl_gc, arguments.chroma
        bench = Bench(arguments.program.resolve(), arguments.inputs, Path(scratch), *peers)
        for name in names:
            print(f"{name}\n\n{TABLES[name](bench)}\n", flush=True)


if __name__ == "__main__":
    main()
