"""The keyword options that every call takes, and the config that they make."""

import os
from collections.abc import Sequence
from typing import Any, Literal, TypedDict

import numpy as np

Path = str | os.PathLike[str]


class Devices(TypedDict, total=False):
    gpus: int | Sequence[int] | Literal["all"]
    cpu: bool
    workers: int
    threads: int
    device_memory: int | str
    partitioner: Literal["metis", "range"]
    partition_file: Path
    transport: Literal["channel", "nccl"]


class Running(TypedDict, total=False):
    output: Path
    verify: bool
    repeat: int


class Reading(TypedDict, total=False):
    format: str
    source_column: int | str
    target_column: int | str
    weight_column: int | str
    ignore_columns: Sequence[int | str]
    transpose: bool
    dataset: str
    delimiter: str
    header: bool
    skip_lines: int
    comments: str
    decimal_comma: bool
    encoding: str


class Common(Devices, Running, Reading, total=False):
    vertices: int


class Options(Common, total=False):
    """The command line's flags, with `_` for `-`; `vertices` counts those of `(u, v)` arrays."""

    parts: int


TABLES = {
    "devices": {*Devices.__annotations__, "parts"},
    "run": set(Running.__annotations__),
    "input": set(Reading.__annotations__),
}
# These are read as their flags are, from text.
AS_FLAGS = {
    "gpus",
    "device_memory",
    "theta",
    "source_column",
    "target_column",
    "weight_column",
}


def table(**values: Any) -> dict[str, Any]:
    """A config table of the values that were given."""

    def plain(key: str, value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if key == "ignore_columns":
            return [str(column) for column in np.atleast_1d(value)]
        if key in AS_FLAGS:
            return ",".join(map(str, np.atleast_1d(value)))
        if isinstance(value, float | np.floating) and not np.isfinite(value):
            raise ValueError(f"`{key}` must be finite, not {value}")
        return value.item() if isinstance(value, np.generic) else value

    return {key: plain(key, value) for key, value in values.items() if value is not None}


def config(options: dict[str, Any]) -> dict[str, dict[str, Any]]:
    if unknown := set(options).difference(*TABLES.values()):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {name: table(**{key: options.get(key) for key in keys}) for name, keys in TABLES.items()}
