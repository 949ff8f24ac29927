"""Points that are split into domains: under a cap, among ranks, and among modelled GPUs."""

import subprocess
from pathlib import Path

import numpy as np

from .common import GPU, Bench, Row, Summary, host_to_host, name, on_cores, summary_of, table
from .points import HDBSCAN

CORES_OF_A_RANK = 4


def jobs_of(points: Path) -> dict[str, tuple[object, ...]]:
    """DBSCAN's radius gives a typical point about as many neighbours as make a core point."""
    rows = np.load(points, mmap_mode="r")
    # The nearest of every tenth point is about as far as the tenth nearest of all.
    tenth = np.array(rows[::10])
    nearest = [np.einsum("ij,ij->i", tenth - it, tenth - it).min() for it in rows[1:90:10]]
    radius = float(np.sqrt(np.median(nearest)))
    return {
        "16 neighbours": ("knn", points, "-k", 16),
        "Tree": ("mst", points, "--points"),
        "HDBSCAN": ("cluster", points, *HDBSCAN),
        "DBSCAN": (
            "cluster",
            points,
            "--method",
            "dbscan",
            "--epsilon",
            radius,
            "--min-samples",
            10,
        ),
    }


def caps(bench: Bench) -> str:
    """Without a cap, under an eighth of the memory that that took, and on the CPU."""

    def cell(job: tuple[object, ...]) -> str:
        whole = bench.run(*job, *GPU)
        capped = bench.run(*job, *GPU, "--device-memory", whole["peak_device_bytes"] // 8)
        if any(whole.get(key) != capped.get(key) for key in ("total_weight", "clusters")):
            raise RuntimeError(f"the results of {job} differ")
        seconds, on_cpu = host_to_host(capped), bench.start(*job, "--cpu")
        try:
            # The CPU is stopped once it has plainly lost.
            on_cpu.wait(1.25 * seconds + 0.2)
            peer = f"{host_to_host(summary_of(on_cpu)):.2f}"
        except subprocess.TimeoutExpired:
            on_cpu.kill()
            on_cpu.communicate()
            peer = "more"
        return f"{host_to_host(whole):.2f}, {seconds:.2f}, {peer}"

    def row(points: Path) -> Row:
        return {"Points": name(points)} | {key: cell(job) for key, job in jobs_of(points).items()}

    return table(map(row, bench.inputs))


def particle_jobs(points: Path) -> dict[str, tuple[object, ...]]:
    """For points in the periodic unit box. The linking length is a fifth of their mean spacing."""
    length = 0.2 * len(np.load(points, mmap_mode="r")) ** (-1 / 3)
    job = "cluster", points, "--box", 1
    return {
        "Friends-of-friends": (*job, "--height", length, "--min-cluster-size", 20),
        "HDBSCAN": (*job, *HDBSCAN),
    }


def cpu_ranks(bench: Bench) -> str:
    def peak(summary: Summary, workers: slice) -> int:
        return max(int(it["peak_host_bytes"]) for it in summary["workers"][workers])

    def row(points: Path, title: str, job: tuple[object, ...]) -> Row:
        with on_cores(slice(CORES_OF_A_RANK)):
            one = bench.run(*job, "--cpu")
        four = bench.run_ranks(4, *job, "--cpu", cores_each=CORES_OF_A_RANK)
        return {
            "Points": name(points),
            "Job": title,
            "One rank, s": one["seconds"]["total"],
            "Four, s": four["seconds"]["total"],
            "Speed-up": one["seconds"]["total"] / four["seconds"]["total"],
            "Most memory of ranks 1 to 3": peak(four, slice(1, 4)) / peak(one, slice(1)),
        }

    return table(row(it, *job) for it in bench.inputs for job in particle_jobs(it).items())


def scaling(bench: Bench) -> str:
    """A model: the workers take turns on one GPU, and all but the busiest one's time is left out."""

    def modelled(job: tuple[object, ...], workers: int) -> float:
        gpus = ",".join("0" * workers)
        summary = bench.run(*job, "--gpus", gpus, "--in-turn", "--device-memory", "4GiB")
        busy = [float(it["busy_seconds"]) for it in summary["workers"]]
        return host_to_host(summary) - sum(busy) + max(busy)

    def row(points: Path, title: str, job: tuple[object, ...]) -> Row:
        times: Row = {str(workers): modelled(job, workers) for workers in (1, 2, 4, 8)}
        return {"Points": name(points), "Job": title} | times

    return table(row(it, *job) for it in bench.inputs for job in particle_jobs(it).items())
