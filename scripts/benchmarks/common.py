"""Running the program and its peers, and printing tables."""

import contextlib
import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Summary = dict[str, Any]
Row = dict[str, object]
GPU = ("--gpus", 0)


@dataclass
class Bench:
    program: Path
    inputs: list[Path]
    scratch: Path
    ecl_mst: Path | None
    ecl_gc: Path | None
    chroma: Path | None

    def start(self, *arguments: object, **environment: str) -> "subprocess.Popen[bytes]":
        command = [str(self.program), *map(str, arguments), "--json"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment)

    def run(self, *arguments: object) -> Summary:
        return summary_of(self.start(*arguments))

    def run_ranks(self, count: int, *arguments: object, cores_each: int = 0) -> Summary:
        """On one GPU, over loopback: NCCL allows that if each rank poses as its own host."""
        shared = {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1", "NCCL_NET": "Socket"}
        shared["WORLD_SIZE"] = str(count)
        arguments += ("--rendezvous", self.scratch / "rendezvous")
        ranks = []
        for rank in range(count):
            with on_cores(slice(rank * cores_each, (rank + 1) * cores_each or None)):
                ranks.append(
                    self.start(*arguments, RANK=str(rank), NCCL_HOSTID=str(rank), **shared)
                )
        summary = summary_of(ranks[0])
        if any(rank.wait() for rank in ranks):
            raise RuntimeError("a rank failed")
        return summary

    def run_watched(self, *arguments: object) -> tuple[Summary, float, int]:
        """Also the wall time, and the peak of resident memory that no file backs."""
        start, peak = time.perf_counter(), 0
        process = self.start(*arguments)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            sizes = re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status)
            peak = max(peak, 1024 * sum(map(int, sizes)))
            time.sleep(0.002)
        return summary_of(process), time.perf_counter() - start, peak


def summary_of(process: "subprocess.Popen[bytes]") -> Summary:
    output = process.communicate()[0]
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    summary: Summary = json.loads(output)
    return summary


def solve_ms(summary: Summary) -> float:
    return 1000 * float(summary["seconds"]["solve"])


def host_to_host(summary: Summary) -> float:
    """From the parsed input in host memory to the result's columns there."""
    steps = ("partition", "build", "upload", "solve", "download", "extract", "cluster")
    return float(sum(summary["seconds"].get(step, 0) for step in steps))


def peer_time(output: str, pattern: str) -> float:
    times = [float(found) for found in re.findall(pattern, output)]
    return statistics.median(times[1:] or times)


def seconds_of(
    step: Callable[[], object], runs: int = 1, clock: Callable[[], float] = time.perf_counter
) -> float:
    def once() -> float:
        start = clock()
        step()
        return clock() - start

    return statistics.median(once() for _ in range(runs))


@contextlib.contextmanager
def on_cores(chosen: slice) -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[chosen])
    yield
    os.sched_setaffinity(0, cores)


def two_cores() -> contextlib.AbstractContextManager[None]:
    return on_cores(slice(2))


def name(path: Path) -> str:
    return path.name.split(".")[0]


def table(rows: Iterable[Row]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    lines = list(rows)
    rule = ["---", *["---:"] * (len(lines[0]) - 1)]
    cells = [list(lines[0]), rule, *([cell(value) for value in line.values()] for line in lines)]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
