"""Ranks that a launcher or Dask starts give the results of one process."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import mst_cluster
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from mst_cluster import distributed
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal

SCRIPT = Path(__file__).with_name("ranked.py")
RANDOM = np.random.default_rng(4)
# Uneven, and some are empty.
CHUNKS = (0, 700, 1, 0, 99, 250, 150, 0)
POINTS = RANDOM.integers(0, 30, (1200, 3)) + 40.0 * RANDOM.integers(0, 2, (1200, 1))
EDGES = pd.DataFrame(RANDOM.integers(0, [300, 300, 5], (1200, 3)), None, ["src", "dst", "weight"])


def launch(tmp_path, *words):
    done = subprocess.run(
        words, cwd=tmp_path, capture_output=True, text=True, check=False, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("rank is done") == 3
    assert sorted(os.listdir(tmp_path)) == ["labels.h5", "lists"]


def test_ranks_of_mpirun(tmp_path):
    mpirun = Path(sys.executable).with_name("mpirun")
    launch(
        tmp_path, mpirun, "-hosts", "127.0.0.1", "-iface", "lo", "-n", "3", sys.executable, SCRIPT
    )


@pytest.mark.gpu
def test_ranks_of_torchrun_with_rows_on_the_gpu(tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1"]
    launch(tmp_path, *torchrun, "--nproc-per-node=3", SCRIPT, "--gpu")


def test_without_a_launcher_or_a_cluster_one_process_does_the_work():
    expected = mst_cluster.cluster(POINTS)
    assert (distributed.rank(), distributed.size()) == (0, 1)
    assert_array_equal(distributed.cluster(POINTS), expected)
    assert_array_equal(mst_cluster.cluster(da.from_array(POINTS, 100)), expected)


@pytest.fixture(scope="module")
def client():
    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=3, threads_per_worker=1, **places) as cluster,
        Client(cluster) as it,
    ):
        yield it


def partitioned(frame):
    ends = np.cumsum(CHUNKS)
    parts = [frame[end - rows : end] for rows, end in zip(CHUNKS, ends, strict=True)]
    return dd.from_delayed(list(map(dask.delayed, parts)), frame[:0])


def check_points(points, on_host=np.asarray):
    labels = mst_cluster.cluster(points, min_cluster_size=8)
    assert labels.chunks == (CHUNKS,)
    assert_array_equal(on_host(labels.compute()), mst_cluster.cluster(POINTS, min_cluster_size=8))
    for found, expected in zip(
        mst_cluster.knn(points, k=3), mst_cluster.knn(POINTS, 3), strict=True
    ):
        assert_array_equal(on_host(found.compute()), expected)
    tree = mst_cluster.minimum_spanning_tree(data=points, points=True).compute()
    assert_array_equal(tree, mst_cluster.minimum_spanning_tree(POINTS, points=True).to_pandas())
    assert_array_equal(
        mst_cluster.pairs(points, 2).compute(), mst_cluster.pairs(POINTS, 2).to_pandas()
    )


def check_arrays_of_edges(columns, on_host=np.asarray):
    whole = tuple(EDGES[it].to_numpy() for it in EDGES)
    found = mst_cluster.minimum_spanning_tree(columns).compute()
    assert_frame_equal(found, mst_cluster.minimum_spanning_tree(whole).to_pandas())
    assert_array_equal(on_host(mst_cluster.color(columns).compute()), mst_cluster.color(whole))


def test_arrays(client):
    check_points(da.from_array(POINTS, (CHUNKS, 2)))
    check_arrays_of_edges(tuple(da.from_array(EDGES[it].to_numpy(), 100 * len(it)) for it in EDGES))


@pytest.mark.gpu
def test_arrays_on_the_gpu(client):
    import cupy

    points = da.from_array(POINTS, (CHUNKS, 3)).map_blocks(cupy.asarray)
    check_points(points, lambda it: it.get())
    columns = (da.from_array(EDGES[it].to_numpy(), (CHUNKS,)) for it in EDGES)
    check_arrays_of_edges(tuple(it.map_blocks(cupy.asarray) for it in columns), lambda it: it.get())


def test_frames(client):
    for edges in (
        EDGES,
        EDGES.assign(src=EDGES.src.map("v{}".format), dst=EDGES.dst.map("v{}".format)),
    ):
        forest = mst_cluster.minimum_spanning_tree(partitioned(edges)).compute()
        expected = mst_cluster.minimum_spanning_tree(edges).to_pandas()
        assert_array_equal(forest.reset_index(), expected.reset_index())
        colors, expected = mst_cluster.color(partitioned(edges)).compute(), mst_cluster.color(edges)
        assert_array_equal(colors.reset_index(), expected.to_pandas().reset_index())

    frame = pd.DataFrame(POINTS, np.arange(1200) * 7, list("xyz"))
    points = dd.from_pandas(frame, 5)
    labelled = points.assign(cluster=mst_cluster.cluster(points)).compute()
    assert_series_equal(labelled.cluster, mst_cluster.cluster(frame).to_pandas())


def test_no_row_passes_through_the_client(client, monkeypatch):
    gathered, gather = [], client.gather
    monkeypatch.setattr(client, "gather", lambda *it: gathered.append(gather(*it)) or gathered[-1])
    points = da.random.default_rng(1).random((6000, 2), chunks=(1000, 2))
    assert mst_cluster.knn(points, 2).indices.shape == (6000, 2)
    assert 0 < dask.sizeof.sizeof(gathered) < points.nbytes / 10


def test_a_mistake_in_one_partition_is_raised_as_it_is(client):
    with pytest.raises(ValueError, match="(?i)nan"):
        mst_cluster.cluster(da.from_array(np.vstack([POINTS, [np.nan] * 3]), 100))


def test_a_killed_worker_raises_one_error_and_the_cluster_takes_the_next_job(client):
    columns = tuple(da.from_array(EDGES[it].to_numpy(), 100) for it in EDGES)
    earlier = mst_cluster.color(columns)
    worker, process = min(client.run(os.getpid).items())
    killed = []

    def kill_once_it_runs():
        while not any("minimum_spanning_tree" in str(it) for it in client.processing()[worker]):
            time.sleep(0.05)
        time.sleep(1)
        killed.append(time.monotonic())
        os.kill(process, signal.SIGKILL)

    threading.Thread(target=kill_once_it_runs, daemon=True).start()
    with pytest.raises(RuntimeError, match=f"{worker} was lost during the job"):
        mst_cluster.minimum_spanning_tree(columns, repeat=10**8)
    assert time.monotonic() - killed[0] < 30
    with pytest.raises(RuntimeError, match="lost with its part of this result"):
        earlier.compute()
    check_arrays_of_edges(columns)
