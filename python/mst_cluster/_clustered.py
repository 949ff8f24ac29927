"""What a loaded result's clusters give with their points: a summary, and the clusters of new ones."""

from typing import Any

import numpy as np

from . import _frames, _inputs, _native
from ._calls import check_all_apply
from ._naming import Naming
from ._options import grouped, plain
from ._results import Result, VertexValues, labels_of, vertex_values


class Clustered:
    def __init__(self, result: Result, options: dict[str, Any]) -> None:
        if result._path is None:
            raise ValueError("this takes a result from `mst_cluster.load`")
        distance = plain(**{key: result.summary.get(key) for key in ("metric", "unit", "box")})
        self.result, self.file, self.groups = (
            result,
            (result._path, result._provenance),
            grouped(options),
        )
        if self.groups.running:
            raise TypeError(f"unexpected keyword argument {min(self.groups.running)!r}")
        self.job = _native.Job.neighbours(distance | {"k": 1}, self.groups)

    def read(self, data: Any) -> _inputs.Input:
        """Points in memory are read with those of the result's options that apply to them."""
        choices = _frames.CHOICES if _frames.is_frame(data) else _frames.OF_VALUES
        saved = self.result._provenance.reading()
        reading = {key: saved[key] for key in choices if key in saved}
        if headings := _frames.headings_of(data):
            reading = without_absent_columns(reading, headings)
        reading |= self.groups.reading
        return _inputs.read(data, self.job, self.groups._replace(reading=reading), None)

    def own(self, points: Any) -> "_native.Named | None":
        return None if points is None else self.read(points).for_native(False)

    def summary(self, points: Any) -> Any:
        import pandas

        columns = _native.cluster_summary(self.file, self.job, self.own(points))
        return pandas.DataFrame({name: column_of(values) for name, values in columns})

    def predict(self, new: Any, points: Any) -> VertexValues:
        given, fitted = self.read(new), labels_of(self.result)
        check_all_apply(self.groups, given, None)
        cuts, table = _native.predict(
            self.file, self.job, given.for_native(False), self.own(points)
        )
        labels = np.asarray(cuts[0]) if fitted.ndim == 1 else np.column_stack(cuts)
        naming: Naming = given.naming.completed(column_of(table[0][1]))
        return vertex_values(labels, naming, fitted._heading, None, fitted.cluster_names)


def without_absent_columns(reading: dict[str, Any], headings: list[Any]) -> dict[str, Any]:
    """New points need not have the old ones' names, nor the columns that were left out."""
    known = {str(it).lower() for it in headings}

    def is_there(column: str) -> bool:
        return column.lower() in known or column.replace("-", "").isdigit()

    kept = dict(reading)
    kept["ignore_columns"] = list(filter(is_there, kept.get("ignore_columns", ())))
    if not is_there(kept.get("name_column") or ""):
        kept.pop("name_column", None)
    return kept


def column_of(values: Any) -> Any:
    return values if isinstance(values, list) else np.asarray(values)
