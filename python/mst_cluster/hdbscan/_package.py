"""The hdbscan package, where it is installed."""

import importlib
from typing import Any

try:
    PACKAGE: Any = importlib.import_module("hdbscan")
except ModuleNotFoundError:
    PACKAGE = None


def borrowed(module: str, name: str) -> Any:
    """What the package has under a name that we do not replace."""
    if PACKAGE is None or name.startswith("__"):
        raise AttributeError(f"`{name}` comes from the hdbscan package; install that to use it")
    return getattr(importlib.import_module(module), name)
