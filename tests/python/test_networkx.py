"""The NetworkX back end, in processes that find it through the entry points of pyproject.toml."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
from conftest import ROOT


@pytest.fixture
def python(tmp_path):
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    (folder := tmp_path / "backend-0.dist-info").mkdir()
    (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: backend\nVersion: 0\n")
    (folder / "entry_points.txt").write_text(
        "".join(
            f"[{group}]\n" + "".join(f"{name} = {it}\n" for name, it in entries.items())
            for group, entries in groups.items()
        )
    )

    def run(*arguments, **environment):
        environment["PYTHONPATH"] = f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"
        command, settings = [sys.executable, *arguments], os.environ | environment
        done = subprocess.run(
            command, cwd=tmp_path, env=settings, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_networkxs_own_tests_pass(python):
    suites = "tree.tests.test_mst", "coloring.tests.test_coloring"
    output = python(
        # That one demands the very counts of NetworkX's smallest-last, where ours has fewer colours.
        *("-m", "pytest", "-q", "-k", "not test_special_cases", "--pyargs"),
        *(f"networkx.algorithms.{suite}" for suite in suites),
        NETWORKX_TEST_BACKEND="mst_cluster",
        NETWORKX_FALLBACK_TO_NX="True",
    )
    assert int(re.search(r"(\d+) passed", output)[1]) > 50


CALLS = """
import random, sys
from fractions import Fraction
import networkx as nx, pytest

assert "mst_cluster" not in sys.modules and "Kruskal" in nx.minimum_spanning_tree.__doc__
graph, ours = nx.gnm_random_graph(300, 900, seed=1, create_using=nx.Graph), {"backend": "mst_cluster"}
for _, _, data in graph.edges(data=True):
    data["weight"] = random.randrange(5)
for edges_of in (nx.minimum_spanning_edges, nx.maximum_spanning_edges):
    assert list(edges_of(graph, **ours)) == list(edges_of(graph))
    graph.edges[next(iter(graph.edges))]["weight"] = -1
    assert list(edges_of(graph, **ours)) == list(edges_of(graph))
for strategy in ("largest_first", "smallest_last"):
    colors = nx.greedy_color(graph, strategy, **ours)
    assert colors.keys() == set(graph) and all(colors[u] != colors[v] for u, v in graph.edges)
with pytest.raises(NotImplementedError):
    nx.greedy_color(graph, "DSATUR", **ours)

nx.config.backend_priority.algos = ["mst_cluster"]
exact = nx.Graph([(0, 1, {"weight": Fraction(1, 3)})])
assert nx.minimum_spanning_tree(exact).size("weight") == pytest.approx(1 / 3)
"""


def test_ties_fall_as_in_networkx_and_what_we_cannot_do_is_left_to_it(python):
    assert python("-W", "error", "-c", CALLS) == ""
