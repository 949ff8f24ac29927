"""One job on the processes of torchrun, mpirun or Slurm, each of which has some of the rows.

Every process makes the same call with its own rows, which may be none. The rows are numbered in the
order of the ranks, and the results are those of one process that has them all. Without a launcher,
the process works alone.

The functions take the arguments of their namesakes in `mst_cluster`, and two more:

rendezvous: A file, not yet there, through which the ranks meet. By default it is in the working
    directory, so every rank must see the same one.
rendezvous_seconds: How long they wait for each other. The default is 600.
"""

import hashlib
import itertools
import os
from collections.abc import Callable
from typing import Any, TypeVar

from . import _api, _native
from ._options import Path
from ._ranks import Seat, together

__all__ = ["cluster", "color", "knn", "minimum_spanning_tree", "pairs", "rank", "size"]

T = TypeVar("T")

# The first variable of each tells the launcher, and the others tell its job from any other.
_LAUNCHERS = [
    ("RANK", "MASTER_ADDR", "MASTER_PORT"),
    ("OMPI_COMM_WORLD_RANK", "PMIX_NAMESPACE"),
    ("PMI_RANK", "PMI_JOBID"),
    ("SLURM_PROCID", "SLURM_JOB_ID", "SLURM_STEP_ID"),
]
_CALLS = itertools.count()


def rank() -> int:
    """This process's number among those that the launcher started, from 0."""
    return (_native.launched() or (0, 1, True))[0]


def size() -> int:
    """How many processes the launcher started."""
    return (_native.launched() or (0, 1, True))[1]


def _default_rendezvous() -> str:
    names = next(names for first, *names in _LAUNCHERS if first in os.environ)
    job = [os.environ.get(name) for name in names]
    if None in job:
        if not (_native.launched() or (0, 1, True))[2]:
            raise ValueError("the launcher does not name its job; give rendezvous= a new file")
        job = [str(os.getppid())]
    return f".mst-cluster-{hashlib.sha256(repr(job).encode()).hexdigest()[:16]}-{next(_CALLS)}"


def _among_ranks(function: Callable[..., T], gives: str) -> Callable[..., T]:
    def call(
        *arguments: Any,
        rendezvous: Path | None = None,
        rendezvous_seconds: int = 600,
        **options: Any,
    ) -> T:
        if size() == 1:
            return function(*arguments, **options)
        file = _default_rendezvous() if rendezvous is None else os.fspath(rendezvous)
        return together(Seat(file, rendezvous_seconds), lambda: function(*arguments, **options))

    call.__name__ = call.__qualname__ = function.__name__
    call.__doc__ = f"As `mst_cluster.{function.__name__}`. Each rank gets {gives}."
    return call


minimum_spanning_tree = _among_ranks(
    _api.minimum_spanning_tree,
    "the forest's edges among its rows, or those whose first end is one of its points",
)
color = _among_ranks(_api.color, "the colours of all vertices")
knn = _among_ranks(_api.knn, "the neighbours of its own points")
pairs = _among_ranks(_api.pairs, "the pairs whose first point is its own")
cluster = _among_ranks(_api.cluster, "the labels of its own points, or of all vertices of a graph")
