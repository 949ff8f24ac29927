"""Runs the manual's examples and the notebook.

A page's `sh` and `python` blocks run in order, in one folder. A block that needs a GPU, a download
or a build is marked `shell` or `py`. Such a block, or one of `toml`, that starts with `# NAME` is saved
under that name. The scripts in launchers/ stand in for torchrun and srun, and set the variables that those do.
"""

import functools
import gzip
import http.server
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import guide_data
import nbclient
import nbformat
import pytest
from conftest import PROGRAM, ROOT

NOTEBOOK = ROOT / "notebooks/colab.ipynb"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target

    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    guide_data.prepare(page, tmp_path)
    launchers = Path(__file__).with_name("launchers")
    environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}:{launchers}:{os.environ['PATH']}"}
    runners = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language in runners:
            subprocess.run([*runners[language], code], cwd=tmp_path, env=environment, check=True)
        elif name := re.match(r"# (\S+\.(?:toml|py))\n", code):
            (tmp_path / name[1]).write_text(code)


@pytest.mark.parametrize("can_download", [True, False])
def test_the_notebook_runs(can_download, tmp_path, server, monkeypatch):
    if can_download:
        roads = "p sp 12 11\n" + "".join(f"a {it} {it + 1} 5\n" for it in range(1, 12))
        places = "p aux sp co 12\n" + "".join(f"v {it} {it} {it % 3}\n" for it in range(1, 13))
        for name, text in (("USA.gr.gz", roads), ("USA.co.gz", places)):
            (tmp_path / name).write_bytes(gzip.compress(text.encode()))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("MST_CLUSTER_CACHE", str(tmp_path / "cache"))
    text, count = re.subn(r"https://www[^\\]*d\.USA", f"{server}/USA", NOTEBOOK.read_text())
    assert count == 1
    notebook = nbformat.reads(text, as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 5
    assert ("total weight 55\n" in "".join(it.get("text", "") for it in outputs)) == can_download


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}"
        listening.shutdown()
