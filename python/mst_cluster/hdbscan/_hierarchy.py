"""A condensed tree as arrays over its points and its clusters, for work on all points at once."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._trees import Indices

Floats = NDArray[np.float64]


class Hierarchy:
    """A node is a cluster of the tree, counted from the root. A parent comes before its children."""

    def __init__(self, rows: NDArray[Any], selected: Indices) -> None:
        points = int(rows["parent"].min())
        self.selected = np.asarray(selected, np.intp) - points
        parents, densities = np.zeros(rows["child"].max() + 2, np.intp), rows["lambda_val"]
        births = np.zeros(len(parents))
        parents[rows["child"]], births[rows["child"]] = rows["parent"] - points, densities
        end = rows["parent"].max() + 1
        self.homes, self.parents = parents[:points], parents[points:end]
        self.exits, self.births = births[:points], births[points:end]
        self.deaths = np.zeros(len(self.parents))
        np.maximum.at(self.deaths, rows["parent"] - points, densities)
        self._rows, self._points = rows, points

    @cached_property
    def labels(self) -> Indices:
        """Of each node that is selected or lies within a selected one. The others have -1."""
        labels = np.full(len(self.parents), -1)
        labels[self.selected] = np.arange(len(self.selected))
        for node, parent in enumerate(self.parents.tolist()):
            labels[node] = max(labels[node], labels[parent])
        return labels

    @cached_property
    def peaks(self) -> Floats:
        """The highest density at or below each node."""
        peaks = self.deaths.copy()
        for node in range(len(peaks) - 1, 0, -1):
            peaks[self.parents[node]] = max(peaks[self.parents[node]], peaks[node])
        return peaks

    @cached_property
    def exemplars(self) -> list[Indices]:
        """For each cluster, the points that stay longest in each of its leaves."""
        is_leaf = ~np.isin(np.arange(len(self.parents)), self.parents[1:])
        last = np.flatnonzero(is_leaf[self.homes] & (self.exits == self.deaths[self.homes]))
        labels = self.labels[self.homes[last]]
        return [last[labels == label] for label in range(len(self.selected))]

    def persistence(self, labels: Indices) -> Floats:
        """Each cluster's stability, as a share of the most that a cluster of its size could have."""
        rows, highest = self._rows, self.deaths.max()
        if not 0 < highest < np.inf:
            return np.ones(len(self.selected))
        nodes = rows["parent"] - self._points
        stability = np.bincount(
            nodes, (rows["lambda_val"] - self.births[nodes]) * rows["child_size"]
        )
        sizes = np.bincount(labels[labels >= 0], minlength=len(self.selected))
        return np.asarray(stability[self.selected] / (sizes * highest))

    def home_at(self, points: Indices, densities: Floats) -> Indices:
        """The node that holds each of these points at a density."""
        nodes = self.homes[points]
        rising = np.flatnonzero(self.exits[points] > densities)
        while len(rising):
            rising = rising[(nodes[rising] > 0) & (self.births[nodes[rising]] >= densities[rising])]
            nodes[rising] = self.parents[nodes[rising]]
        return nodes

    def parting_densities(self, nodes: Indices, densities: Floats) -> Floats:
        """For points that leave these nodes at these densities: where each parts from each cluster."""
        partings = self._partings[nodes]
        return np.where(np.isnan(partings), densities[:, None], partings)

    @cached_property
    def _partings(self) -> Floats:
        """For each node and cluster, or NaN if one of them lies within the other."""
        is_related = self.labels[:, None] == np.arange(len(self.selected))
        for node in range(len(self.parents) - 1, 0, -1):
            is_related[self.parents[node]] |= is_related[node]
        partings = np.full(is_related.shape, np.nan)
        for node, parent in list(enumerate(self.parents.tolist()))[1:]:
            parts_here = is_related[parent] & ~is_related[node]
            partings[node] = np.where(parts_here, self.births[node], partings[parent])
        return partings
