#!/usr/bin/env python3
"""Check that several GPUs give the right forests and clusters, and measure their speed-up over the first.

It generates its inputs, which take about 15 GB of host memory, and needs only Python.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.common import Bench, Row, host_to_host, table

BLOBS = "[points]\n[cluster]\nmin_cluster_size = 100\nmin_samples = 15"
# Each input's recipe and task. Points in space are split only if they exceed a GPU, so those have a cap.
JOBS = {
    "road graph": ("kind = 'road'\nvertices = 100_000_000\n[mst]", ()),
    "random graph": ("kind = 'random'\nvertices = 10_000_000\nedges = 500_000_000\n[mst]", ()),
    "points in space": (
        f"kind = 'blobs'\npoints = 20_000_000\ndimensions = 3\n{BLOBS}",
        ("--device-memory", "4GiB"),
    ),
    "points in 128 dimensions": (
        f"kind = 'blobs'\npoints = 500_000\ndimensions = 128\n{BLOBS}",
        (),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", default="all", help="such as 0,1 (default: all)")
    parser.add_argument("--program", type=Path, default=Path("target/release/mst-cluster"))
    arguments = parser.parse_args()
    first = "0" if arguments.gpus == "all" else arguments.gpus.split(",")[0]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.program.resolve(), [], Path(scratch), None, None, None)
        config = bench.scratch / "job.toml"

        def row(name: str) -> Row:
            job, flags = JOBS[name]
            config.write_text(f"[input.generate]\n{job}\n")
            # Checking so many points would take minutes, so they are only compared.
            checks = ("--verify",) if name.endswith("graph") else ()
            one = bench.run("run", config, "--gpus", first, *flags)
            several = bench.run("run", config, "--gpus", arguments.gpus, *flags, *checks)
            if any(one.get(key) != several.get(key) for key in ("total_weight", "clusters")):
                sys.exit(f"the results of the {name} differ")
            return {
                "Input": name,
                "Workers": len(several["workers"]),
                "Transport": several["transport"],
                "Verified": str(several["verified"]),
                "One GPU, s": host_to_host(one),
                "All, s": host_to_host(several),
                "Speed-up": host_to_host(one) / host_to_host(several),
            }

        print(table(map(row, JOBS)))


if __name__ == "__main__":
    main()
