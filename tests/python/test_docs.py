"""Runs the manual's examples and the notebook.

A page's `sh` and `python` blocks run in order, in one folder. A block that needs a GPU, a download
or a build is marked `shell`. A `toml` block that starts with `# NAME` is saved under that name.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from conftest import PROGRAM, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target

    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    runners = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language in runners:
            subprocess.run([*runners[language], code], cwd=tmp_path, env=environment, check=True)
        elif language == "toml" and (name := re.match(r"# (\S+\.toml)\n", code)):
            (tmp_path / name[1]).write_text(code)


def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks/colab.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 5
