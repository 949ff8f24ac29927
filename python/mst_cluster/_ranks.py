"""A call that several processes make together, each with its own rows."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from . import _native

T = TypeVar("T")


class Board(Protocol):
    """Where rank 0 tells the others how to reach it, in the place of a file."""

    def post(self, text: str) -> None: ...
    def read(self) -> str | None: ...
    def host(self) -> str: ...

    def check(self) -> None:
        """Raises an exception if the job has been called off."""


@dataclass
class Seat:
    """This process's place in one job."""

    board: Board | str
    seconds: int | None = None
    place: tuple[int, int, int, int] | None = None
    """Its rank, the size, and the two on its machine. None leaves them to the launcher."""
    is_on_loopback: bool = False
    is_taken: bool = False
    has_points: bool = False
    """Whether the rows turned out to be points."""


CURRENT: ContextVar[Seat | None] = ContextVar("seat", default=None)


def together(seat: Seat, call: Callable[[], T]) -> T:
    """The job in `call` is that of all ranks. If it fails before they meet, they hear why."""
    token = CURRENT.set(seat)
    try:
        return call()
    except Exception as error:
        if not seat.is_taken:
            _native.withdraw(seat, str(error))
        raise
    finally:
        CURRENT.reset(token)


def count_of(data: Any) -> int:
    """The rows of what a rank may give."""
    if isinstance(data, tuple) and len(data) in (2, 3):
        return max(map(len, data))
    if isinstance(data, str | tuple) or hasattr(data, "tocoo") or not hasattr(data, "shape"):
        raise TypeError(
            "each rank gives its own rows: an array or a frame of points, a frame of edges, or "
            f"arrays (u, v[, weight]), and not a {type(data).__name__}"
        )
    return int(data.shape[0])
