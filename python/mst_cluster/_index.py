"""Points that stay loaded between searches."""

# `help` then shows the names of the types, not all that they stand for.
from __future__ import annotations

from typing import Any, Unpack

import numpy as np

from . import _frames, _inputs, _native
from ._calls import check_all_apply, place_of_all, present, read_queries
from ._devices import copied
from ._inputs import Points
from ._naming import Naming
from ._options import Box, Groups, Metric, Options, Running, Unit, grouped, plain
from ._results import Neighbours, Pairs, Result, result_of


class Index:
    """Points that are checked, copied to their device and indexed once, for many searches.

    The first search builds the index. Deleting this object frees its memory.

    metric, unit, box: The distance between points, as for `knn`.
    copy: Keep a copy of an array of points. Without one, the array must never change.
    options: The command line's flags, such as `gpus=[0]` or `cpu=True`.

    After each search, `summary` has its figures. `summary["indexed_points"]` is 0 if it used the
    index of an earlier one.
    """

    summary: dict[str, Any]

    def __init__(
        self,
        points: Points,
        *,
        metric: Metric | None = None,
        unit: Unit | None = None,
        box: Box | None = None,
        copy: bool = True,
        **options: Unpack[Options],
    ) -> None:
        self._distance, self._options = plain(metric=metric, unit=unit, box=box), options
        self._place, self._headings = place_of_all(points), _frames.headings_of(points)
        groups = grouped(options)
        job = _native.Job.neighbours(self._distance | {"k": 1}, groups)
        if copy and self._place:
            points = copied(points)
        elif copy and hasattr(points, "__array__") and not _frames.is_frame(points):
            points = np.array(points, order="C", subok=True)
        given = _inputs.read(points, job, groups, options.get("vertices"))
        check_all_apply(groups, given, None)
        self._naming = given.naming
        self._native = _native.Index(job, given.for_native(is_written=True))
        self.summary = {}

    def knn(
        self,
        k: int,
        *,
        queries: Points | None = None,
        recall: float | None = None,
        **options: Unpack[Running],
    ) -> Neighbours:
        """Each point's exact `k` nearest others, or each of the `queries`' `k` nearest points.

        The results are where the queries are, or else where the points are. Ties go to the lower index.

        recall: The share that a search of embeddings has to find, if it need not find all.
        options: `output` and `verify`, as for any call.
        """
        groups = self._grouped(options)
        job = _native.Job.neighbours(self._distance | plain(k=k, recall=recall), groups)
        return present(self._solve(job, groups, queries).knn)

    def pairs(
        self, radius: float, *, recall: float | None = None, **options: Unpack[Running]
    ) -> Pairs:
        """All pairs of the points that are at most `radius` apart, as `pairs` gives them.

        recall: The share that a search of embeddings has to find, if it need not find all.
        options: `output` and `verify`, as for any call.
        """
        groups = self._grouped(options)
        job = _native.Job.pairs(plain(radius=radius), self._distance | plain(recall=recall), groups)
        return present(self._solve(job, groups, None).pairs)

    def _solve(self, job: _native.Job, groups: Groups, queries: Points | None) -> Result:
        place = self._place if queries is None else place_of_all(queries)
        others = read_queries(job, groups, self._headings, queries)
        is_written = "output" in groups.running
        found, indexed = self._native.solve(job, others.for_native(is_written) if others else None)
        result = result_of(found, self._naming, others.naming if others else Naming(), place)
        self.summary = result.summary | {"indexed_points": indexed}
        return result

    def _grouped(self, running: Running) -> Groups:
        if fixed := running.keys() - Running.__annotations__:
            raise TypeError(f"unexpected keyword argument {min(fixed)!r}")
        return grouped({**self._options, **running})
