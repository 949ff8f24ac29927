"""A call on Dask collections. Each worker is one rank, and no row passes through the client."""

import contextlib
import functools
import uuid
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from distributed import wait
from distributed.comm import get_address_host

from . import _dask_rank
from ._dask_rank import SchedulerBoard
from ._ranks import Seat
from ._results import NeighbourArrays

LOOK_SECONDS = 0.2
# The client calls the job off if a worker is lost, so the ranks can wait for a busy one.
MEETING_SECONDS = 24 * 3600


def solve_on(
    client: Any,
    function: Callable[..., Any],
    data: Any,
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    columns = aligned(data if isinstance(data, tuple) else (data,))
    blocks = [client.compute(list(np.ravel(it.to_delayed()))) for it in columns]
    lengths = client.gather(client.map(len, blocks[0]))
    runs = runs_of_workers(client, blocks[0], lengths)

    board, workers = SchedulerBoard(f"mst-cluster-{uuid.uuid4().hex}"), list(runs)
    call = functools.partial(call_with, function, arguments, options)
    rank = functools.partial(
        _dask_rank.run,
        call=call,
        is_tuple=isinstance(data, tuple),
        empty=tuple(it._meta for it in columns),
    )
    board.open(client)
    try:
        ranks = [
            client.submit(
                functools.partial(rank, seat),
                partitions=[tuple(column[it] for column in blocks) for it in runs[worker]],
                key=f"{function.__name__}-{board.key}-{number}",
                workers=[worker],
                priority=100,
            )
            for number, (worker, seat) in enumerate(
                zip(workers, seats(client, board, workers), strict=True)
            )
        ]
        with watched(client, workers, ranks) as complete:
            outlines = complete([client.submit(_dask_rank.outline, it) for it in ranks])
            outlines = client.gather(outlines)
            pieces = [
                (it, at) for it, own in zip(ranks, outlines, strict=True) for at in range(len(own))
            ]
            counts, empties = zip(*(it for own in outlines for it in own), strict=True)
            empty = empties[int(np.argmax(counts))]
            found = [
                complete([client.submit(_dask_rank.column_of, *it, column) for it in pieces])
                for column in range(len(empty))
            ]
        # Otherwise Dask would wait without end to run a lost rank again, on the worker that is gone.
        client.sync(client.scheduler.set_restrictions, worker={it.key: [] for it in ranks})
    finally:
        board.close(client)
    like = columns[0] if list(counts) == lengths else None
    results = [collection(own, counts, meta, like) for own, meta in zip(found, empty, strict=True)]
    return NeighbourArrays(*results) if len(results) == 2 else results[0]


def call_with(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    data: Any,
    defaults: dict[str, Any],
) -> Any:
    return function(data, *arguments, **(defaults | options))


def aligned(columns: tuple[Any, ...]) -> list[Any]:
    """With whole rows in each partition, and the same rows in those of each column."""
    if not all(hasattr(it, "to_delayed") for it in columns):
        raise TypeError("u, v and the weights must all be Dask collections, or none of them")
    if len({it.shape[0] for it in columns if hasattr(it, "chunks") and it.shape[0] >= 0}) > 1:
        raise ValueError(f"u, v and the weights differ in length: {[len(it) for it in columns]}")

    def whole_rows(column: Any) -> Any:
        if not hasattr(column, "chunks"):
            return column
        chunks = dict.fromkeys(range(1, column.ndim), -1)
        first = getattr(columns[0], "chunks", [[np.nan]])[0]
        return column.rechunk(
            chunks if np.isnan(sum(first) + column.shape[0]) else chunks | {0: first}
        )

    found = list(map(whole_rows, columns))
    if len({it.npartitions for it in found}) > 1:
        raise ValueError("u, v and the weights must have the same partitions")
    return found


def runs_of_workers(client: Any, blocks: list[Any], lengths: list[int]) -> dict[str, list[int]]:
    """Consecutive partitions for each worker, since the order of the ranks is that of the rows."""
    client.wait_for_workers(1)
    free, holders, runs = sorted(client.nthreads()), client.who_has(blocks), {}
    middles = np.cumsum(lengths) - np.array(lengths) / 2
    ranks = np.minimum(middles * len(free) // max(sum(lengths), 1), len(free) - 1)
    for rank in range(len(free)):
        run, held = np.flatnonzero(ranks == rank).tolist(), Counter[str]()
        for block in run:
            held.update(dict.fromkeys(holders.get(blocks[block].key, ()), lengths[block]))
        worker = max(free, key=held.__getitem__)
        free.remove(worker)
        runs[worker] = run
    return runs


def seats(client: Any, board: SchedulerBoard, workers: list[str]) -> list[Seat]:
    hosts = list(map(get_address_host, workers))
    visible = client.run(_dask_rank.visible_gpus, workers=workers)
    # Dask-CUDA shows each worker its own GPU first. Workers that see the same ones take them in turn.
    views = [(host, visible[worker]) for host, worker in zip(hosts, workers, strict=True)]
    is_on_loopback = len(set(hosts)) == 1
    return [
        Seat(
            SchedulerBoard(board.key, worker),
            MEETING_SECONDS,
            (rank, len(workers), views[:rank].count(views[rank]), hosts.count(hosts[rank])),
            is_on_loopback,
        )
        for rank, worker in enumerate(workers)
    ]


@contextlib.contextmanager
def watched(client: Any, workers: list[str], ranks: list[Any]) -> Any:
    """Gives a function that waits for futures, and raises one error if any rank fails."""

    def complete(futures: list[Any]) -> list[Any]:
        while not all(it.status == "finished" for it in futures):
            with contextlib.suppress(TimeoutError):
                wait(futures, LOOK_SECONDS)
            has_failed = any(it.status in ("error", "cancelled") for it in ranks + futures)
            if has_failed:
                # The rank that failed first has the cause, and the others only its words.
                with contextlib.suppress(TimeoutError):
                    wait(ranks, 10 * LOOK_SECONDS)
            if lost := set(workers) - set(client.nthreads()):
                raise RuntimeError(
                    f"the Dask worker {min(lost)} was lost during the job; see its log for the "
                    "cause, and make the call again"
                )
            if has_failed:
                errors = [it.exception() for it in ranks + futures if it.status == "error"]
                raise min(
                    errors,
                    key=lambda it: isinstance(it, RuntimeError),
                    default=RuntimeError("the job was cancelled"),
                )
        return futures

    try:
        yield complete
    except BaseException:
        client.cancel(ranks)
        raise


def collection(futures: list[Any], counts: tuple[int, ...], empty: Any, like: Any) -> Any:
    """With the divisions of the frame that it is `like`."""
    if hasattr(empty, "iloc"):
        import dask.dataframe

        divisions = like.divisions if getattr(like, "known_divisions", False) else None
        is_aligned = (
            divisions is not None and empty.ndim == 1 and empty.index.name == like.index.name
        )
        return dask.dataframe.from_delayed(
            futures, empty, divisions if is_aligned else None, verify_meta=False
        )
    import dask.array

    # Not by `concatenate`, which would drop the empty partitions.
    name, rest = f"mst-cluster-{uuid.uuid4().hex}", empty.shape[1:]
    blocks = {(name, at, *(0 for _ in rest)): future for at, future in enumerate(futures)}
    return dask.array.Array(blocks, name, (counts, *((it,) for it in rest)), meta=empty)
