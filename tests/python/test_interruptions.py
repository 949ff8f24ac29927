"""Signals, and running out of memory, each in a process of its own."""

import os
import signal
import subprocess
import sys

import pytest

PRELUDE = """
import os, signal, sys, threading
import mst_cluster, numpy as np

def still_works():
    print(mst_cluster.minimum_spanning_tree(([0, 1], [1, 2], [3, 4]), cpu=True).total_weight)
"""


def python(code, folder):
    command = [sys.executable, "-c", PRELUDE + code]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, check=False
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_command(number, tmp_path):
    os.mkfifo(tmp_path / "in.gr")
    command = [sys.executable, "-m", "mst_cluster", "mst", "in.gr", "--cpu", "-o", "out.h5"]
    # Opening the pipe waits until the command is reading it.
    with subprocess.Popen(command, cwd=tmp_path) as process, open(tmp_path / "in.gr", "w"):
        process.send_signal(number)
        assert process.wait(timeout=60) == 1
    assert os.listdir(tmp_path) == ["in.gr"]


def test_ctrl_c_ends_a_call_that_would_take_hours(tmp_path):
    done = python(
        """
points = np.random.default_rng(1).random((1_000_000, 64), np.float32)
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    mst_cluster.cluster(points, cpu=True, output="out.h5")
except KeyboardInterrupt:
    still_works()
""",
        tmp_path,
    )
    assert (done.returncode, done.stdout, os.listdir(tmp_path)) == (0, "7\n", []), done.stderr


def test_metis_leaves_signals_to_python(tmp_path):
    done = python(
        """
import time
heard, is_done = [], False
signal.signal(signal.SIGTERM, lambda *_: heard.append(1))

def pester():
    while not is_done:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.002)

u = np.arange(200_000)
grid = np.r_[u, u], np.r_[u + 1, u + 500]
expected = mst_cluster.partition(grid, 64, threads=2)
thread = threading.Thread(target=pester)
thread.start()
found = [mst_cluster.partition(grid, 64, threads=2) for _ in range(3)]
is_done = True
thread.join()
print(bool(heard), all((it == expected).all() for it in found))
""",
        tmp_path,
    )
    assert (done.returncode, done.stdout) == (0, "True True\n"), done.stderr


@pytest.mark.parametrize(
    "call",
    [
        "color(([0], [1]), vertices=400_000_000, cpu=True)",
        "knn(np.arange(60_000.0)[:, None], 59_000, cpu=True)",
    ],
)
def test_running_out_of_memory_is_an_exception(call, tmp_path):
    done = python(
        f"""
import resource
still_works()
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 2**30, resource.RLIM_INFINITY))
try:
    mst_cluster.{call}
except MemoryError:
    still_works()
""",
        tmp_path,
    )
    assert (done.returncode, done.stdout) == (0, "7\n7\n"), done.stderr
