from os import PathLike
from typing import Any

VERSION: str

def solve(
    settings: str, input: tuple[Any, ...] | None
) -> tuple[dict[str, Any], str, list[str]]: ...
def load(path: str | PathLike[str]) -> tuple[dict[str, Any], str]: ...
def main(arguments: list[str]) -> int: ...
