import json
import os
import re
import resource
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("MST_CLUSTER_PROGRAM", ROOT / "target/release/mst-cluster")
# Otherwise JAX takes three quarters of the GPU in each process, and tests side by side get none.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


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


def flags_offered(error):
    """The flags of each alternative that needs no choice."""
    advice = error.strip().partition("; give ")[2]
    flag = r"--[a-z-]+(?:[ =](?!(?:if|for|to|with|or|instead)\b|--)(?:'[^']*'|[^ ']*[^ ,']))?"
    found = (re.match(rf"(?:{flag} ?)+", it) for it in advice.split(", or "))
    lists = [shlex.split(it[0]) for it in found if it]
    return [it for it in lists if len(it) > 1 or "=" in it[0] or it == ["--points"]]


@pytest.fixture
def refusal(tmp_path):
    """Runs the program with 2 GiB of address space, and returns its error.

    The error's advice is pasted, and must not lead to the same cause again.
    """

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
        if not may_pass:
            for flags in flags_offered(done.stderr):
                after = error(*arguments, *flags, may_pass=True)
                assert after.partition("; give ")[0] != done.stderr.partition("; give ")[0], flags
                assert "unexpected argument" not in after and "does not apply" not in after, flags
        return done.stderr

    return error
