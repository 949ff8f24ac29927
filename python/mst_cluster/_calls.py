"""The course of every call: from a caller's objects to a job's input, and back from its datasets."""

import functools
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ParamSpec, TypeVar

from . import _frames, _inputs, _native, _ranks
from ._devices import Place, common_place
from ._inputs import Input
from ._naming import Naming
from ._options import Groups
from ._results import Forest, Result, result_of
from ._seeds import seeded

T = TypeVar("T")
P = ParamSpec("P")


def present(value: T | None) -> T:
    assert value is not None, "a task always gives its result"
    return value


def place_of_all(data: Any, queries: Any = None) -> Place | None:
    arrays = data.u if isinstance(data, Forest) else data
    arrays = arrays if isinstance(arrays, tuple) else (arrays,)
    return common_place(arrays if queries is None else (*arrays, queries))


def read_queries(
    job: _native.Job, groups: Groups, headings: list[Any] | None, queries: Any
) -> Input | None:
    """`headings` are those of the points, if they are a frame."""
    if queries is None:
        return None
    return _inputs.read(_frames.in_order_of(headings, queries), job, groups, None)


def check_all_apply(groups: Groups, given: Input, queries: Input | None) -> None:
    if unused := groups.reading.keys() - {*given.choices, *(queries.choices if queries else ())}:
        raise TypeError(f"`{min(unused)}` goes with a file, not with this input")


def solve(
    job: _native.Job,
    groups: Groups,
    data: Any,
    vertices: int | None = None,
    queries: Any = None,
    seeds: Any = None,
) -> Result:
    """The job has these `groups` of options."""
    if seat := _ranks.CURRENT.get():
        if queries is not None:
            raise TypeError("ranks search only among their own points, and take no `queries`")
        return solve_own(seeded(job, seeds, Naming()), groups, data, vertices, seat)
    place, is_written = place_of_all(data, queries), job.needs_names
    given = _inputs.read(data, job, groups, vertices)
    others = read_queries(
        job, groups, None if queries is None else _frames.headings_of(data), queries
    )
    check_all_apply(groups, given, others)
    found = seeded(job, seeds, given.naming).solve(
        given.for_native(is_written), others.for_native(is_written) if others else None
    )
    return result_of(found, given.naming, others.naming if others else Naming(), place)


def solve_own(
    job: _native.Job, groups: Groups, data: Any, vertices: int | None, seat: _ranks.Seat
) -> Result:
    """As one of several ranks. A table without rows may not even show its columns."""
    rows, place = _ranks.count_of(data), place_of_all(data)
    named, naming = None, Naming()
    # Edges and lists lead to other ranks' points.
    needs_names = job.needs_names or not job.is_clustering
    if rows or isinstance(data, tuple) and vertices is not None:
        given = _inputs.read(data, job, groups, vertices)
        check_all_apply(groups, given, None)
        named, naming = given.for_native(needs_names), given.naming
    elif hasattr(data, "iloc"):
        naming = Naming(point_index=data.index)
    seat.is_taken = True
    found = job.solve_own(named, rows, place.gpu if place else None, seat)
    seat.has_points = "dimensions" in found[2].summary()
    if not seat.has_points:
        naming = replace(naming, point_index=None, edge_index=None)
    return result_of(found, naming, Naming(), place, is_part=True)


def takes_collections(function: Callable[P, T]) -> Callable[P, T]:
    """Lets its first argument be Dask's, or a tuple of Dask's."""
    first = function.__code__.co_varnames[0]

    @functools.wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        data = arguments[0] if arguments else options.get(first)
        columns = data if type(data) is tuple else (data,)
        if "dask" not in sys.modules or not any(
            hasattr(type(it), "__dask_graph__") for it in columns
        ):
            return function(*arguments, **options)
        from . import _dask

        others = {key: value for key, value in options.items() if key != first}
        found: T = _dask.solve(call, data, arguments[1:], others)
        return found

    return call
