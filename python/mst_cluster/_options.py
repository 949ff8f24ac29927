"""The keyword options that every call takes."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

Path = str | os.PathLike[str]
Metric = Literal[
    "euclidean",
    "l2",
    "manhattan",
    "cityblock",
    "l1",
    "chebyshev",
    "cosine",
    "pearson",
    "correlation",
    "spearman",
    "haversine",
    "hamming",
    "jaccard",
    "tanimoto",
    "precomputed",
]
Unit = Literal["radians", "km", "m", "share"]
Box = float | Sequence[float]


class Devices(TypedDict, total=False):
    gpus: int | Sequence[int] | Literal["all"]
    cpu: bool
    workers: int
    threads: int
    device_memory: int | str
    host_memory: int | str
    partitioner: Literal["metis", "range"]
    partition_file: Path
    transport: Literal["channel", "nccl"]


class Running(TypedDict, total=False):
    output: Path
    keep_columns: Sequence[int | str]
    verify: bool
    repeat: int
    in_turn: bool


class Reading(TypedDict, total=False):
    format: str
    source_column: int | str
    target_column: int | str
    weight_column: int | str
    columns: Sequence[int | str]
    name_column: int | str
    ignore_columns: Sequence[int | str]
    missing: Sequence[int | str]
    min_present: float
    packed_bits: bool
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


class Groups(NamedTuple):
    """The options as the native module takes them."""

    reading: dict[str, Any]
    devices: dict[str, Any]
    running: dict[str, Any]


def grouped(options: Mapping[str, Any]) -> Groups:
    """Without `vertices`, which describes the input."""
    if unknown := options.keys() - Options.__annotations__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    groups = Groups({}, {}, {})
    for key, value in plain(**options).items():
        if key in Reading.__annotations__:
            groups.reading[key] = value
        elif key in Running.__annotations__:
            groups.running[key] = value
        elif key != "vertices":
            groups.devices[key] = value
    return groups


def plain(**keywords: Any) -> dict[str, Any]:
    """The keywords that were given, as values that a config could hold."""

    def convert(key: str, value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if key in ("columns", "ignore_columns", "keep_columns", "missing"):
            return [str(column) for column in np.atleast_1d(value)]
        return value if isinstance(value, str | int) else np.asarray(value).tolist()

    return {key: convert(key, value) for key, value in keywords.items() if value is not None}
