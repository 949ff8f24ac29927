"""Our trees in the layout that the hdbscan package's plots and functions rely on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


def in_pairs(rows: NDArray[Any], points: int) -> NDArray[Any]:
    """The condensed tree, with each fork of three or more as forks of two at one density."""
    forks = rows[rows["child"] > points]
    crowded = np.flatnonzero(np.bincount(forks["parent"] - points) > 2) + points
    is_crowded = np.isin(forks["parent"], crowded)
    tied = np.sort(forks[is_crowded], order=["parent", "child"])
    paired, added = [], points + len(forks)
    for siblings in (
        np.split(tied, np.flatnonzero(np.diff(tied["parent"])) + 1) if len(tied) else ()
    ):
        parent, rest = siblings["parent"][0], siblings["child_size"].sum()
        for place, (_, child, density, size) in enumerate(siblings.tolist()):
            paired.append((parent, child, density, size))
            rest -= size
            if place + 2 < len(siblings):
                added += 1
                paired.append((parent, added, density, rest))
                parent = added
    parts = forks[~is_crowded], np.array(paired, rows.dtype), rows[rows["child"] < points]
    return np.concatenate(parts)


def laid_out(rows: NDArray[Any], selected: Indices, points: int) -> tuple[NDArray[Any], Indices]:
    """The condensed tree and its selected clusters, numbered so that those ascend with their labels.

    A parent's number stays below its children's, and its row before theirs.
    """
    rows = in_pairs(rows, points)
    forks = rows[rows["child"] > points]
    parents = np.zeros(len(forks) + 1, np.intp)
    parents[forks["child"] - points] = forks["parent"] - points
    # Each step doubles the distance that `above` spans.
    depths, above = (np.arange(len(parents)) > 0).astype(np.intp), parents
    is_over_selected = np.zeros(len(parents), bool)
    is_over_selected[parents[selected - points]] = is_over_selected[0] = True
    while above.any():
        is_over_selected[above[is_over_selected]] = True
        depths, above = depths + depths[above], above[above]
    tiers = np.where(is_over_selected, 0, 2)
    tiers[selected - points], depths[selected - points] = 1, np.arange(len(selected))
    tiers[0] = 0
    numbers = np.arange(points + len(parents))
    numbers[points + np.lexsort((depths, tiers))] = numbers[points:].copy()
    rows["parent"], rows["child"] = numbers[rows["parent"]], numbers[rows["child"]]
    return rows[np.argsort(rows["parent"], kind="stable")], numbers[selected]


class Gaps(NamedTuple):
    """Puts the rows that were not finite back into trees, as points that leave first."""

    is_finite: NDArray[np.bool_]

    def numbers(self, nodes: NDArray[Any]) -> Indices:
        finite, nodes = np.flatnonzero(self.is_finite), nodes.astype(np.intp)
        is_point = nodes < len(finite)
        others = nodes + len(self.is_finite) - len(finite)
        return np.where(is_point, finite[np.where(is_point, nodes, 0)], others)

    def condensed(self, rows: NDArray[Any]) -> NDArray[Any]:
        added = np.zeros((~self.is_finite).sum(), rows.dtype)
        added["parent"], added["child"] = len(self.is_finite), np.flatnonzero(~self.is_finite)
        added["child_size"] = 1
        rows["parent"], rows["child"] = self.numbers(rows["parent"]), self.numbers(rows["child"])
        return np.concatenate([added, rows])

    def linkage(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        others, rows = np.flatnonzero(~self.is_finite), rows.copy()
        rows[:, :2] = self.numbers(rows[:, :2])
        steps = np.arange(len(others))
        tops, sizes = len(self.is_finite) + len(rows) - 1 + steps, len(rows) + 2 + steps
        return np.vstack([rows, np.column_stack([others, tops, steps + np.inf, sizes])])


class Tree:
    """Takes the place of the package's classes of trees, where that is not installed."""

    def __init__(self, rows: NDArray[Any], headings: list[str] | None = None) -> None:
        self._rows, self._headings = rows, headings

    def to_numpy(self) -> NDArray[Any]:
        return self._rows.copy()

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self._rows, columns=self._headings)
