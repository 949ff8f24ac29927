"""What an input calls its vertices and rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Naming:
    names: Any = None
    """A sequence, or the first of consecutive numbers. None leaves them to the library."""
    point_index: Any = None
    """The pandas index of a frame of points."""
    edge_index: Any = None
    """That of a frame of edges."""
    originals: dict[str, Any] | None = None
    """The objects that the library knows by their text."""

    def completed(self, names: Any) -> "Naming":
        """With the library's names, if it had none."""
        if self.names is not None:
            return self
        if self.originals is not None and isinstance(names, list):
            names = [self.originals.get(name, name) for name in names]
        return Naming(names, self.point_index, self.edge_index)

    def of_vertices(self, count: int) -> NDArray[Any]:
        if isinstance(self.names, int):
            return np.arange(self.names, self.names + count)
        if isinstance(self.names, list):
            return np.fromiter(self.names, object, len(self.names))
        return np.asarray(self.names)

    def index(self, count: int) -> Any:
        """For pandas, so that a result lines up with the frame that it came from."""
        return self.as_index(count) if self.point_index is None else self.point_index

    def as_index(self, count: int) -> Any:
        import pandas

        return pandas.Index(self.of_vertices(count), name="vertex").infer_objects()

    def for_files(self) -> Any:
        """A file holds integers or text."""
        if self.names is None or isinstance(self.names, int):
            return self.names
        if type(self.names).__name__ == "RangeIndex" and self.names.step == 1:
            return self.names.start
        names = self.of_vertices(0).tolist()
        if all(type(name) is int and abs(name) < 2**63 for name in names):
            return np.array(names, np.int64)
        return list(map(str, names))
