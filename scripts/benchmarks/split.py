"""Forests of graphs that are split among workers, ranks or stretches."""

import os
import subprocess
import zlib
from collections.abc import Sequence
from pathlib import Path

from .common import GPU, Bench, Row, Summary, host_to_host, name, seconds_of, table

PLANTED = "[input.generate]\nkind = 'planted'\nvertices = {}\nedges = {}\n[mst]\n"
LARGE_ROAD = "[input.generate]\nkind = 'road'\nvertices = 1_000_000_000\n[mst]\n"
LARGE_ROAD_CAP = ("--device-memory", "15GiB")
RUNS = 3


def median_run(bench: Bench, *arguments: object) -> Summary:
    return sorted((bench.run(*arguments) for _ in range(RUNS)), key=host_to_host)[RUNS // 2]


def forests(bench: Bench) -> str:
    ways: dict[str, Sequence[object]] = {
        "--cpu": ["--cpu"],
        "--gpus 0": GPU,
        "--gpus 0,0": ["--gpus", "0,0"],
        "256 MiB": [*GPU, "--device-memory", "256MiB"],
    }

    def row(graph: Path) -> Row:
        found = {way: median_run(bench, "mst", graph, *flags) for way, flags in ways.items()}
        if len({summary["total_weight"] for summary in found.values()}) > 1:
            raise RuntimeError("the forests differ")
        times = {f"{way}, ms": 1000 * host_to_host(summary) for way, summary in found.items()}
        plans = {f"Plan, {way}": found[way]["plan"].split(":")[0] for way in list(ways)[2:]}
        return {"Graph": name(graph), **times, **plans}

    return table(map(row, bench.inputs))


def partitions(bench: Bench) -> str:
    def row(graph: Path) -> Row:
        gpu, cpu = (
            median_run(bench, "partition", graph, "--parts", 8, *flags)
            for flags in (GPU, ["--cpu"])
        )
        if gpu["cut_edges"] != cpu["cut_edges"]:
            raise RuntimeError("the partitions differ")
        times = {"GPU, s": host_to_host(gpu), "CPU, s": host_to_host(cpu)}
        quality = {"Cut edges": gpu["cut_edges"], "Imbalance": f"{gpu['imbalance']:.1%}"}
        return {"Graph": name(graph), **times, **quality, "Partitioner": gpu["partitioner"]}

    return table(map(row, bench.inputs))


def scaling(bench: Bench, config: str, total: int | None, *flags: str) -> str:
    """A model: the workers take turns on one GPU, and the slowest stands for all."""
    path = bench.scratch / "large.toml"
    path.write_text(config)

    def row(workers: int) -> Row:
        summary = bench.run("run", path, "--gpus", ",".join("0" * workers), "--in-turn", *flags)
        totals.add(summary["total_weight"])
        busy = [worker["busy_seconds"] for worker in summary["workers"]]
        serial = host_to_host(summary) - sum(busy)
        return {
            "Workers": workers,
            "Slowest worker, s": max(busy),
            "Serial, s": serial,
            "Sum, s": max(busy) + serial,
            "Sent, MB": sum(worker["bytes_sent"] for worker in summary["workers"]) / 1e6,
            "Partitioner": summary["partitioner"],
        }

    totals = {total} - {None}
    rows = table(map(row, (1, 2, 4, 8)))
    if len(totals) > 1:
        raise RuntimeError("the forests differ")
    return rows


def past_the_card(bench: Bench) -> str:
    # An unsplit solve takes more than 28 bytes an edge.
    memory = bench.run("devices")["gpus"][0]["memory_bytes"]
    # The workers share the card's memory, so the graph keeps its proportions to that.
    vertices, edges = min(2**27, 2**27 * memory // 150_000_000_000), memory // 28
    return scaling(bench, PLANTED.format(vertices, edges), vertices * (vertices - 1) // 2)


def large_road(bench: Bench) -> str:
    return scaling(bench, LARGE_ROAD, None, *LARGE_ROAD_CAP)


def cpu_ranks(bench: Bench) -> str:
    """Each rank has four cores of its own."""

    def row(graph: Path) -> Row:
        text = bench.scratch / "graph.gr"
        bench.run("convert", graph, "-o", text)
        one, four = (
            sorted(
                (bench.run_ranks(count, "mst", text, "--cpu", cores_each=4) for _ in range(RUNS)),
                key=total,
            )[RUNS // 2]
            for count in (1, 4)
        )
        read = max(worker["bytes_read"] for worker in four["workers"]) / text.stat().st_size
        peaks = [
            " ".join(f"{it['peak_host_bytes'] / 1e9:.2f}" for it in run["workers"])
            for run in (one, four)
        ]
        times = {
            "One rank, s": total(one),
            "Four, s": total(four),
            "Speed-up": total(one) / total(four),
        }
        return {
            "Graph": name(graph),
            **times,
            "Most read": f"{read:.1%}",
            "Peak, GB": peaks[0],
            "Peaks of four": peaks[1],
        }

    return table(map(row, bench.inputs))


def total(summary: Summary) -> float:
    return float(summary["seconds"]["total"])


def files(bench: Bench) -> str:
    """Reading gzip beside decompressing it, and writing beside a plain write and sync."""

    def decompress(path: Path) -> None:
        with path.open("rb") as file:
            member = zlib.decompressobj(31)
            while data := member.unused_data or file.read(1 << 18):
                member = zlib.decompressobj(31) if member.eof else member
                member.decompress(data)

    def write_and_sync(content: bytes) -> None:
        with (bench.scratch / "plain").open("wb") as file:
            file.write(content)
            os.fsync(file.fileno())
        (bench.scratch / "plain").unlink()

    def row(graph: Path) -> Row:
        packed, result = bench.scratch / "graph.gr.gz", bench.scratch / "forest.h5"
        bench.run("convert", graph, "-o", packed)
        subprocess.run("sync", check=True)
        bench.run("mst", graph, *GPU, "-o", result)
        (one, one_wall, _), (_, two_wall, _) = (
            bench.run_watched("mst", packed, "--gpus", gpus, "-o", result) for gpus in ("0", "0,0")
        )
        content = result.read_bytes()
        return {
            "Graph": name(graph),
            "Read, s": one["seconds"]["read"],
            "zlib alone, s": seconds_of(lambda: decompress(packed)),
            "Write, s": one["seconds"]["write"],
            "Plain write and sync, s": seconds_of(lambda: write_and_sync(content), RUNS),
            "Process, s": one_wall,
            "With --gpus 0,0": two_wall,
        }

    return table(map(row, bench.inputs))
