#!/usr/bin/env python3
"""Check that several GPUs give the right forests, and measure their speed-up over the first.

It generates its graphs, which take about 10 GB of host memory, and needs only Python.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.common import Bench, Row, host_to_host, table

GRAPHS = {"road": (100_000_000, ""), "random": (10_000_000, "edges = 500_000_000")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", default="all", help="such as 0,1 (default: all)")
    parser.add_argument("--program", type=Path, default=Path("target/release/mst-cluster"))
    arguments = parser.parse_args()
    first = "0" if arguments.gpus == "all" else arguments.gpus.split(",")[0]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.program.resolve(), [], Path(scratch), None, None, None)
        config = bench.scratch / "job.toml"

        def row(kind: str) -> Row:
            vertices, edges = GRAPHS[kind]
            config.write_text(
                f"[input.generate]\nkind = '{kind}'\nvertices = {vertices}\n{edges}\n[mst]\n"
            )
            one = bench.run("run", config, "--gpus", first)
            several = bench.run("run", config, "--gpus", arguments.gpus, "--verify")
            if one["total_weight"] != several["total_weight"]:
                sys.exit(f"the forests of the {kind} graph differ")
            return {
                "Graph": kind,
                "Workers": len(several["workers"]),
                "Transport": several["transport"],
                "Verified": str(several["verified"]),
                "One GPU, s": host_to_host(one),
                "All, s": host_to_host(several),
                "Speed-up": host_to_host(one) / host_to_host(several),
            }

        print(table(map(row, GRAPHS)))


if __name__ == "__main__":
    main()
