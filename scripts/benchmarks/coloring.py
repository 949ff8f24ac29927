"""Graph colouring."""

import contextlib
import functools
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .common import (
    GPU,
    Bench,
    Row,
    Summary,
    host_to_host,
    name,
    peer_time,
    seconds_of,
    solve_ms,
    table,
    two_cores,
)
from .forest import edges_of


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
        return cells | {"Building CSR, ms": 1000 * ours["seconds"]["build"]}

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
        quarter = "--device-memory", whole["peak_device_bytes"] // 4
        most = "--device-memory", whole["peak_device_bytes"] * 7 // 8
        runs = {
            "`--cpu`": bench.run("color", graph, "--cpu"),
            "`--gpus 0`": whole,
            "`--gpus 0,0`": bench.run("color", graph, "--gpus", "0,0"),
            "The same, if it does not fit one": bench.run("color", graph, "--gpus", "0,0", *most),
            "A quarter of the memory": bench.run("color", graph, *GPU, *quarter),
        }
        if any(run["class_sizes"] != whole["class_sizes"] for run in runs.values()):
            raise RuntimeError("the colours differ")
        return {"Graph": name(graph)} | {it: 1000 * host_to_host(run) for it, run in runs.items()}

    return table(map(row, bench.inputs))


def from_python(bench: Bench) -> str:
    import mst_cluster

    def row(graph: Path) -> Row:
        u, v, _ = edges_of(bench, graph)
        first = seconds_of(lambda: mst_cluster.color((u, v), gpus=0))
        later = seconds_of(lambda: mst_cluster.color((u, v), gpus=0), 5)
        return {"Graph": name(graph), "First call, ms": 1000 * first, "Later, ms": 1000 * later}

    return table(map(row, bench.inputs))


def problems(bench: Bench) -> str:
    def row(graph: Path) -> Row:
        far, even = color(bench, graph, "--problem", "distance-2"), color(bench, graph, "--balance")
        return {
            "Graph": name(graph),
            "Distance 2": outcome(solve_ms(far), far["colors"]),
            "Lower bound": far["lower_bound"],
            "`--balance`, ms": solve_ms(even),
            "Its largest class over the mean": f"{unevenness(even):.1%}",
        }

    return table(map(row, bench.inputs))


def unevenness(summary: Summary) -> float:
    return float(max(summary["class_sizes"]) * summary["colors"] / summary["vertices"] - 1)


def jacobians(bench: Bench) -> str:
    """Of Matrix Market files. Cells are for columns / rows."""
    from scipy import io
    from scipy.optimize._numdiff import group_columns

    def row(path: Path) -> Row:
        matrix = io.mmread(path, spmatrix=False)
        matrix.data[:] = 1
        ours = [bench.run("color", path, "--cpu", "--problem", it) for it in ("columns", "rows")]
        return {
            "Matrix": name(path),
            "Lower bound": " / ".join(str(it["lower_bound"]) for it in ours),
            "Ours": " / ".join(str(it["colors"]) for it in ours),
            "SciPy": " / ".join(str(group_columns(it).max() + 1) for it in (matrix, matrix.T)),
        }

    return table(map(row, bench.inputs))


def hessians(on_gpu: bool) -> Callable[[Bench], str]:
    """Star colouring from host to host, with its check."""

    def rows(bench: Bench) -> str:
        def row(graph: Path) -> Row:
            arguments = "color", graph, *(GPU if on_gpu else ("--cpu",)), "--problem"
            with contextlib.nullcontext() if on_gpu else two_cores():
                stars = bench.run(*arguments, "hessian")
            seconds = host_to_host(stars) + stars["seconds"]["verify"]
            return {
                "Graph": name(graph),
                "ms / colours": outcome(1000 * seconds, stars["colors"]),
                "Colours at distance 2": bench.run(*arguments, "distance-2")["colors"],
            }

        return table(map(row, bench.inputs))

    return rows


def stencils(_: Bench) -> str:
    """The columns of a grid's matrix, from SciPy's CSR to NumPy, on two cores."""
    import mst_cluster
    from scipy import sparse
    from scipy.optimize._numdiff import group_columns

    def row(sides: tuple[int, ...], has_corners: bool) -> Row:
        lines = (sparse.diags_array([1.0] * 3, offsets=[-1, 0, 1], shape=(it, it)) for it in sides)
        matrix = functools.reduce(sparse.kron if has_corners else sparse.kronsum, lines).tocsr()
        matrix.eliminate_zeros()

        def cell(color: Callable[[], Any]) -> str:
            with two_cores():
                return outcome(1000 * seconds_of(color, 5), color().max() + 1)

        return {
            "Grid": " x ".join(map(str, sides)),
            "Points": np.diff(matrix.indptr).max(),
            "Ours": cell(lambda: mst_cluster.color(matrix, problem="columns", cpu=True)),
            "SciPy": cell(lambda: group_columns(matrix)),
        }

    grids = (500, 600), (37, 41, 53), (70, 70, 70)
    return table(row(sides, has_corners) for sides in grids for has_corners in (False, True))


def growth(on_gpu: bool) -> Callable[[Bench], str]:
    """A band, in which each vertex is joined to the next eight, beside cliques of twelve."""

    def rows(bench: Bench) -> str:
        def seconds(edges: int, effort: str) -> float:
            length, cliques = edges // 16, edges // 132
            band = np.arange(length).repeat(8) + [[0], [1]] * np.tile(np.arange(1, 9), length)
            firsts = length + 8 + 12 * np.arange(cliques).repeat(66)
            ends = np.hstack([band, np.tile(np.triu_indices(12, 1), cliques) + firsts])
            np.savetxt(path := bench.scratch / "band.txt", ends.T, "%d")
            device = GPU if on_gpu else ("--cpu",)
            return host_to_host(
                bench.run("color", path, "--effort", effort, *device, "--repeat", 2)
            )

        def row(effort: str) -> Row:
            small, large = seconds(200_000, effort), seconds(2_000_000, effort)
            return {"Effort": effort, "ms": 1000 * small, "Ten times the edges": large / small}

        return table(map(row, ("default", "exact")))

    return rows
