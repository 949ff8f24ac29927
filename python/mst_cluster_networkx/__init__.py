"""Describes the NetworkX back end. NetworkX imports this as it starts, so it imports nothing heavy."""

from typing import Any

TREES = "Whatever the algorithm, the result is that of Kruskal's."
COLORS = "For largest_first and smallest_last, without interchange. Ties are broken differently."


def get_info() -> dict[str, Any]:
    notes = {
        f"{goal}_spanning_{form}": TREES
        for goal in ("minimum", "maximum")
        for form in ("tree", "edges")
    } | {"greedy_color": COLORS}
    return {
        "backend_name": "mst_cluster",
        "project": "mst-cluster",
        "package": "mst_cluster",
        "short_summary": "Exact spanning trees and colourings on GPUs and CPUs.",
        "functions": {name: {"additional_docs": note} for name, note in notes.items()},
    }
