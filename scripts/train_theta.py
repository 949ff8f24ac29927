#!/usr/bin/env python3
"""Train the theta predictors and write src/color/theta_model.json.

Each graph is coloured on the CPU at rising theta, without bumping. A theta costs a colour if it
needs more than theta 0 does under any of a few numberings of the vertices, since ties alone move
the count. A graph's label is the last theta before one that does. A regression tree groups the graphs by their degree
features, and each leaf predicts a low quantile of its labels: the highest quantile whose overshoot
rate, cross-validated on the training graphs, stays within the predictor's limit.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

ROOT = Path(__file__).resolve().parents[1]
THETAS = (1, 2, 3, 4, 6, 8, 12, 16)
OVERSHOOT_LIMITS = {"cep": 0.01, "aep": 0.05}
NUMBERINGS = 4
HELD_OUT_ONE_IN = 4
# Published graphs that the benchmarks use, or are built from.
BENCHMARKS = ("USA-road-d.NY", "pace16-NE", "facebook", "Email-Enron", "wiki-Vote")

Edges = NDArray[np.int64]
Random = np.random.Generator
Node = dict[str, Any]


@dataclass
class Sweep:
    features: dict[str, float]
    is_real: bool
    usual_colors: int = 0
    # Colours and rounds, by theta.
    outcomes: dict[int, tuple[int, int]] = field(default_factory=dict)

    def costs_colour(self, theta: int) -> bool:
        return self.outcomes[theta][0] > self.usual_colors

    def label(self) -> int:
        harmful = min((theta for theta in THETAS if self.costs_colour(theta)), default=np.inf)
        return max(theta for theta in (0, *THETAS) if theta < harmful)


def summary(program: Path, *arguments: object) -> dict[str, Any]:
    command = [str(program), *map(str, arguments), "--json"]
    result: dict[str, Any] = json.loads(subprocess.check_output(command))
    return result


def sweep(program: Path, graph: Path, is_real: bool) -> Sweep:
    """`graph` is an HDF5 file of edges, which this renumbers."""

    def color(theta: object) -> dict[str, Any]:
        flags = ("--cpu", "--threads", 1, "--theta", theta, "--bumping", "false")
        return summary(program, "color", graph, *flags)

    found = Sweep(color("cep")["degree_features"], is_real)
    for theta in (0, *THETAS):
        outcome = color(theta)
        found.outcomes[theta] = outcome["colors"], outcome["rounds"]
    found.usual_colors = found.outcomes[0][0]
    for seed in range(1, NUMBERINGS):
        with h5py.File(graph, "r+") as file:
            ends = np.stack([file["u"][:], file["v"][:]])
            file["u"][:], file["v"][:] = np.random.default_rng(seed).permutation(ends.max() + 1)[
                ends
            ]
        found.usual_colors = max(found.usual_colors, color(0)["colors"])
    return found


def nearby(random: Random, vertices: int, degree: float) -> Edges:
    points = random.random((vertices, random.integers(2, 5)))
    ends = KDTree(points).query(points, 2 + int(degree / 2))[1]
    return np.column_stack([np.repeat(ends[:, 0], ends.shape[1]), ends.ravel()])


def power_law(random: Random, vertices: int, degree: float) -> Edges:
    shares = np.arange(1, vertices + 1) ** -random.uniform(0.4, 0.95)
    return random.choice(vertices, (int(vertices * degree / 2), 2), p=shares / shares.sum())


def overlapping_cliques(random: Random, vertices: int, degree: float) -> Edges:
    sizes = np.minimum(1 + random.zipf(random.uniform(2.2, 3.2), int(vertices * degree / 16)), 90)
    groups = (random.integers(vertices, size=size) for size in sizes)
    return np.vstack([group[np.transpose(np.triu_indices(len(group), 1))] for group in groups])


def few_sided(random: Random, vertices: int, degree: float) -> Edges:
    ends, sides = (
        random.integers(vertices, size=(int(vertices * degree), 2)),
        random.integers(2, 20),
    )
    kept: Edges = ends[ends[:, 0] % sides != ends[:, 1] % sides]
    return kept


def generated(program: Path, folder: Path, count: int) -> Iterator[Path]:
    own: list[Callable[[Random, int, float], Edges]]
    own = [nearby, power_law, overlapping_cliques, few_sided]
    kinds = ["road", "mesh", "random", "rmat"]
    for seed in range(count):
        random = np.random.default_rng(seed)
        vertices = int(10 ** random.uniform(2.3, 5))
        degree = min(10 ** random.uniform(0.5, 2), vertices / 3, 300_000 / vertices)
        family, path = random.integers(len(own) + len(kinds)), folder / "graph.h5"
        path.unlink(missing_ok=True)
        if family < len(own):
            with h5py.File(path, "w") as file:
                file["u"], file["v"] = own[family](random, vertices, degree).T
        else:
            kind = kinds[family - len(own)]
            edges = () if kind in ("road", "mesh") else ("--edges", int(vertices * degree / 2))
            summary(program, "generate", kind, "--vertices", vertices, *edges, "--seed", seed, path)
        yield path


def published(program: Path, folder: Path, data: Path) -> Iterator[Path]:
    for line in (data / "expected.tsv").read_text().splitlines()[1:]:
        name, kind, *_ = line.split("\t")
        # The .egr files repeat other rows.
        if kind != "egr" and not any(word in name for word in BENCHMARKS):
            summary(program, "convert", data / name, folder / "graph.h5")
            yield folder / "graph.h5"


def fit(sweeps: list[Sweep], quantiles: dict[str, float]) -> Node:
    names = list(sweeps[0].features)
    features = np.array([list(one.features.values()) for one in sweeps])
    labels = np.array([one.label() for one in sweeps])
    model = DecisionTreeRegressor(max_depth=5, min_samples_leaf=25, random_state=0)
    leaves, tree = model.fit(features, np.log1p(labels)).apply(features), model.tree_

    def node(index: int) -> Node:
        if tree.children_left[index] < 0:
            own = labels[leaves == index]
            lower = {
                name: np.quantile(own, share, method="lower") for name, share in quantiles.items()
            }
            return {"leaf": {name: int(theta) for name, theta in lower.items()}}
        below, above = node(tree.children_left[index]), node(tree.children_right[index])
        test = {
            "feature": names[tree.feature[index]],
            "threshold": float(f"{tree.threshold[index]:.6g}"),
        }
        return below if below == above else {"split": {**test, "below": below, "above": above}}

    return node(0)


def predict(node: Node, one: Sweep, predictor: str) -> int:
    while split := node.get("split"):
        node = split["below" if one.features[split["feature"]] <= split["threshold"] else "above"]
    return int(node["leaf"][predictor])


def calibrate(sweeps: list[Sweep], limit: float) -> float:
    def overshoot_rate(quantile: float) -> float:
        overshoots = 0
        for seen, unseen in KFold(5, shuffle=True, random_state=0).split(sweeps):
            model = fit([sweeps[index] for index in seen], {"theta": quantile})
            overshoots += sum(
                predict(model, sweeps[i], "theta") > sweeps[i].label() for i in unseen
            )
        return overshoots / len(sweeps)

    return max(
        (share / 100 for share in range(30) if overshoot_rate(share / 100) <= limit), default=0
    )


def report(model: Node, held_out: list[Sweep]) -> None:
    print(
        "| Predictor | Held-out graphs | Mean theta | Overshoots | Cost a colour | Rounds saved |"
    )
    print("| --- " * 6 + "|")
    groups = {"all": held_out, "published": [one for one in held_out if one.is_real]}
    for predictor in OVERSHOOT_LIMITS:
        for name, group in groups.items():
            pairs = [(one, predict(model, one, predictor)) for one in group]
            shares = (
                statistics.mean(theta > one.label() for one, theta in pairs),
                statistics.mean(one.costs_colour(theta) for one, theta in pairs),
                statistics.mean(
                    1 - one.outcomes[theta][1] / one.outcomes[0][1] for one, theta in pairs
                ),
            )
            mean = statistics.mean(theta for _, theta in pairs)
            cells = [
                predictor,
                f"{len(group)} ({name})",
                f"{mean:.1f}",
                *(f"{x:.1%}" for x in shares),
            ]
            print("|", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="published graphs, listed in its expected.tsv")
    parser.add_argument("--program", type=Path, default=ROOT / "target/release/mst-cluster")
    parser.add_argument("--generated", type=int, default=800, help="number of generated graphs")
    arguments = parser.parse_args()
    program = arguments.program
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sweeps = [sweep(program, path, True) for path in published(program, folder, arguments.data)]
        sweeps += [
            sweep(program, path, False) for path in generated(program, folder, arguments.generated)
        ]

    training = [one for index, one in enumerate(sweeps) if index % HELD_OUT_ONE_IN != 0]
    quantiles = {name: calibrate(training, limit) for name, limit in OVERSHOOT_LIMITS.items()}
    model = fit(training, quantiles)
    (ROOT / "src/color/theta_model.json").write_text(json.dumps(model, indent=1) + "\n")
    print(f"{len(training)} training graphs; quantiles {quantiles}")
    report(model, sweeps[::HELD_OUT_ONE_IN])


if __name__ == "__main__":
    main()
