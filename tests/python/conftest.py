import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("MST_CLUSTER_PROGRAM", ROOT / "target/release/mst-cluster")


@pytest.fixture
def command(tmp_path):
    """Runs the program in the test's folder and returns what it prints."""

    def output(*arguments):
        words = [PROGRAM, *map(str, arguments)]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return output


@pytest.fixture
def run(command):
    """Runs a job and returns its summary."""
    return lambda *arguments: json.loads(command(*arguments, "--json"))


@pytest.fixture
def refusal(tmp_path):
    """Runs the program with 2 GiB of address space, and returns its error."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    def error(*arguments, may_pass=False):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"RAYON_NUM_THREADS": "2"},
            capture_output=True,
            text=True,
            check=False,
            preexec_fn=cap,
        )
        assert done.returncode in ((0, 1) if may_pass else (1, 2)), done.stderr
        assert "panicked" not in done.stderr
        return done.stderr

    return error
