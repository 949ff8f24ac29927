"""The course of every call: from a caller's objects to a job's input, and back from its datasets."""

from typing import Any, TypeVar

from . import _frames, _inputs, _native
from ._devices import Place, common_place
from ._inputs import Input
from ._naming import Naming
from ._options import Groups
from ._results import Forest, Result, result_of

T = TypeVar("T")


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
    job: _native.Job, groups: Groups, data: Any, vertices: int | None = None, queries: Any = None
) -> Result:
    """The job has these `groups` of options."""
    place, is_written = place_of_all(data, queries), job.needs_names
    given = _inputs.read(data, job, groups, vertices)
    others = read_queries(
        job, groups, None if queries is None else _frames.headings_of(data), queries
    )
    check_all_apply(groups, given, others)
    found = job.solve(
        given.for_native(is_written), others.for_native(is_written) if others else None
    )
    return result_of(found, given.naming, others.naming if others else Naming(), place)
