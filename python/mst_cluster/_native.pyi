from os import PathLike
from typing import Any

VERSION: str

def solve(
    tasks: list[str],
    keywords: dict[str, Any],
    input: tuple[Any, ...] | None,
    queries: tuple[Any, ...] | None,
) -> tuple[dict[str, Any], str, list[str]]: ...
def coordinates_of_frame(csv: str, keywords: dict[str, Any]) -> list[int]: ...
def load(path: str | PathLike[str]) -> tuple[dict[str, Any], str]: ...
def main(arguments: list[str]) -> int: ...
