"""Graph colouring."""

import re
import subprocess
from pathlib import Path

from .common import GPU, Bench, Row, Summary, name, peer_time, solve_ms, table


def color(bench: Bench, graph: Path, *flags: object) -> Summary:
    return bench.run("color", graph, *GPU, "--repeat", 3, *flags)


def outcome(milliseconds: float, colors: object) -> str:
    return f"{milliseconds:.{0 if milliseconds >= 100 else 1 if milliseconds >= 10 else 2}f} / {colors}"


def peer(command: list[object], pattern: str, to_milliseconds: float) -> str:
    output = subprocess.check_output(list(map(str, command)), text=True)
    return outcome(
        to_milliseconds * peer_time(output, pattern), re.findall(r"colors used: (\d+)", output)[0]
    )


def efforts(bench: Bench) -> str:
    def row(graph: Path) -> Row:
        cells: Row = {"Graph": name(graph)}
        for effort, theta in (("fast", None), ("default", 2), ("exact", 0)):
            ours = color(bench, graph, "--effort", effort)
            cells[f"`{effort}`"] = outcome(solve_ms(ours), ours["colors"])
            if theta is None and bench.ecl_gc:
                cells["ECL-GC"] = peer([bench.ecl_gc, graph], r"runtime:\s*([\d.]+) s", 1000)
            if theta is not None and bench.chroma:
                command = [bench.chroma, "-f", graph, "-a", 1, "-e", theta]
                cells[f"CHROMA, theta {theta}"] = peer(command, r"Total runtime: ([\d.]+)", 1)
        return cells | {"Build, s": ours["seconds"]["build"]}

    return table(map(row, bench.inputs))


def effects(bench: Bench) -> str:
    """Priority allocation's time, the whole solve's, and the colours."""

    def row(title: str, *flags: object) -> Row:
        def cell(summary: Summary) -> str:
            priority = 1000 * summary["seconds"]["priority"]
            return outcome(priority, outcome(solve_ms(summary), summary["colors"]))

        on = ("--repeat", 3, *GPU) if "--cpu" not in flags else ()
        return {"Settings": title} | {
            name(graph): cell(bench.run("color", graph, *on, *flags)) for graph in bench.inputs
        }

    off = "--bumping", "false"
    return table(
        [
            row("cep, bumping (the default)"),
            row("The default without adaptive decrement", "--adaptive-decrement", "false"),
            row("cep, no bumping", *off),
            row("aep, bumping", "--theta", "aep"),
            row("aep, no bumping", "--theta", "aep", *off),
            row("No predictor (theta 0), bumping", "--theta", 0, "--bumping", "true"),
            row("No predictor, no bumping (`exact`)", "--effort", "exact"),
            row("The default on all CPU cores", "--cpu"),
        ]
    )


def split(bench: Bench) -> str:
    def row(graph: Path) -> Row:
        whole = bench.run("color", graph, *GPU)
        runs = {"Unsplit": whole}
        for parts in (2, 4, 8):
            runs[f"{parts} parts, `--gpus 0,0`"] = bench.run(
                "color", graph, "--gpus", "0,0", "--parts", parts
            )
        quarter = "--device-memory", whole["peak_device_bytes"] // 4
        runs["A quarter of the memory"] = bench.run("color", graph, *GPU, *quarter)
        runs["2 NCCL ranks"] = bench.run_ranks(2, "color", graph, *GPU, "--transport", "nccl")
        return {"Graph": name(graph)} | {
            title: outcome(solve_ms(run), run["colors"]) for title, run in runs.items()
        }

    return table(map(row, bench.inputs))
