import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("MST_CLUSTER_PROGRAM", ROOT / "target/release/mst-cluster")


@pytest.fixture
def run(tmp_path):
    """Runs the program in the test's folder and returns its summary."""

    def summary(*arguments):
        command = [PROGRAM, *map(str, arguments), "--json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return summary
