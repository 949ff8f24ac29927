"""Dask collections as the input of a call."""

import sys
from collections.abc import Callable
from typing import Any

import dask


def solve(
    function: Callable[..., Any], data: Any, arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Without a cluster, the collections are computed in this process."""
    try:
        client = sys.modules["distributed"].get_client()
    except (KeyError, ValueError):
        return function(dask.compute(data)[0], *arguments, **options)
    from ._dask_job import solve_on

    return solve_on(client, function, data, arguments, options)
