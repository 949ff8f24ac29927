"""What a Dask worker does as one rank of a job."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from distributed import get_client, secede
from distributed.comm import get_address_host

from ._ranks import Seat, together
from ._results import Forest, Neighbours, Pairs, VertexValues

# The arrays of one partition, or its frame or series alone.
Piece = tuple[Any, ...]


@dataclass(frozen=True)
class SchedulerBoard:
    """The ranks meet through the scheduler, since they need not share a file system."""

    key: str
    address: str = ""

    def open(self, client: Any) -> None:
        client.set_metadata([self.key], {"is_open": True})

    def close(self, client: Any) -> None:
        client.set_metadata([self.key], {})

    def post(self, text: str) -> None:
        get_client().set_metadata([self.key, "invitation"], text)

    def read(self) -> str | None:
        text: str | None = get_client().get_metadata([self.key], {}).get("invitation")
        return text

    def host(self) -> str:
        return str(get_address_host(self.address))

    def check(self) -> None:
        if not get_client().get_metadata([self.key], {}).get("is_open"):
            raise RuntimeError(
                "a worker was lost with its part of this result, which only all workers together "
                "can compute; make the call again"
            )


def visible_gpus() -> str | None:
    return os.environ.get("CUDA_VISIBLE_DEVICES")


def run(
    seat: Seat, call: Callable[..., Any], is_tuple: bool, empty: Piece, partitions: list[Piece]
) -> list[Piece]:
    """Its part of the result: a piece for each of its partitions of points, or else just one."""
    assert isinstance(seat.board, SchedulerBoard) and seat.place is not None
    seat.board.check()
    # It waits for the other ranks, whose data this worker may still have to compute.
    secede()
    rank, size, _, local_size = seat.place
    columns = tuple(map(joined, zip(*(partitions or [empty]), strict=True)))
    threads = {"threads": max(1, len(os.sched_getaffinity(0)) // local_size)}
    found = together(seat, lambda: call(columns if is_tuple else columns[0], threads))

    is_frame = hasattr(columns[0], "iloc")
    if isinstance(found, Forest | Pairs):
        return [(found.to_pandas(),)]
    if isinstance(found, VertexValues):
        found = found.to_pandas() if is_frame else np.asarray(found)
    values = tuple(found) if isinstance(found, Neighbours) else (found,)
    if seat.has_points:
        bounds = np.cumsum([0, *(len(it[0]) for it in partitions)]).tolist()
    else:
        bounds = [len(found) * rank // size, len(found) * (rank + 1) // size]
    return [rows_of(values, start, end) for start, end in pairwise(bounds)]


def rows_of(piece: Piece, start: int, end: int) -> Piece:
    return tuple((it.iloc if hasattr(it, "iloc") else it)[start:end] for it in piece)


def joined(parts: tuple[Any, ...]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if hasattr(parts[0], "iloc"):
        from dask.dataframe.methods import concat

        return concat([it for it in parts if len(it)] or parts[:1])
    return np.concatenate(parts)


def outline(pieces: list[Piece]) -> list[tuple[int, Piece]]:
    """Each piece's length, and the piece without its rows."""
    return [(len(it[0]), tuple(v.copy() for v in rows_of(it, 0, 0))) for it in pieces]


def column_of(pieces: list[Piece], piece: int, column: int) -> Any:
    return pieces[piece][column]
