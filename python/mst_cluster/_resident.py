"""Calls on arrays that are on a GPU, whose results stay there."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _arrays, _native
from ._devices import Place, capsule_of, on_host, place_of
from ._naming import Naming
from ._options import Reading
from ._results import Forest, Result, result_of

# A call on the host's arrays and queries, which gives what `result_of` takes.
OnHost = Callable[[Any, Any], tuple[dict[str, Any], str, Naming, Naming]]


class Capsules(NamedTuple):
    arrays: list[Any]
    are_points: bool
    vertices: int | None
    provenance: str | None


def arrays_of(data: Any, queries: Any) -> list[Any]:
    if isinstance(data, Forest):
        data = data.u, data.v, data.weight
    return [*(data if isinstance(data, tuple) else [data]), *([] if queries is None else [queries])]


def common_place(data: Any, queries: Any) -> Place | None:
    places = list(map(place_of, arrays_of(data, queries)))
    if len({place and (place.gpu,) for place in places}) > 1:
        raise ValueError("the arrays are on different devices; move them to one")
    return places[0] if places else None


def solve(
    place: Place,
    tasks: list[str],
    data: Any,
    queries: Any,
    keywords: dict[str, Any],
    solve_on_host: OnHost,
) -> Result:
    """What cannot be done in place is done from a copy on the host."""
    capsules = in_place(tasks, data, queries, keywords)
    others = {key: value for key, value in keywords.items() if key != "vertices"}
    if capsules and (solved := _native.solve_in_place(tasks, others, capsules)):
        datasets = {name: place.adopt(array) for name, array in solved[0].items()}
        return result_of(datasets | {"vertices": 0}, solved[1], Naming(), Naming(), place)
    if isinstance(data, Forest):
        copy: Any = data.on_host()
    else:
        copy = tuple(map(on_host, data)) if isinstance(data, tuple) else on_host(data)
    datasets, provenance, naming, query_naming = solve_on_host(copy, on_host(queries))
    for name, values in datasets.items():
        if not isinstance(values, int):
            datasets[name] = place.receive(np.asarray(values))
    return result_of(datasets, provenance, naming, query_naming, place)


def in_place(
    tasks: list[str], data: Any, queries: Any, keywords: dict[str, Any]
) -> Capsules | None:
    """None for all that is unusual, so that the host's checks and messages apply to it."""
    arrays, vertices = arrays_of(data, queries), keywords.get("vertices")
    asks_for_points = _arrays.asks_for_points(tasks, keywords)
    provenance = None
    if isinstance(data, Forest):
        is_usual = vertices is None and not asks_for_points
        vertices, provenance = (
            len(data.components),
            data._provenance if tasks == ["cluster"] else None,
        )
    elif isinstance(data, tuple):
        is_usual = len(data) in (2, 3) and not asks_for_points and 0 <= (vertices or 0) < 2**32 - 1
    else:
        # A square matrix may be one of distances.
        is_plain = "metric" in keywords or len(set(data.shape)) > 1
        is_usual = is_plain and vertices is None and (asks_for_points or tasks == ["cluster"])
    are_points = not isinstance(data, tuple | Forest)
    if not is_usual or any(len(it.shape) != 1 + are_points for it in arrays):
        return None
    if keywords.get("problem") in ("columns", "rows") or keywords.keys() & Reading.__annotations__:
        return None
    return Capsules(list(map(capsule_of, arrays)), are_points, vertices, provenance)
