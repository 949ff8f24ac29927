"""Notices and progress, as the native module hands them over."""

import logging
import sys

BAR = 32
WIDTH = 72

log = logging.getLogger("mst_cluster")
said: set[str] = set()
shown = ""


def notice(text: str) -> None:
    # That is about the machine, not about the call.
    if text.startswith("using the CPU"):
        if text in said:
            return
        said.add(text)
    clear()
    log.warning(text)


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return sys.stderr is not None and (is_notebook or sys.stderr.isatty())


def show(line: str) -> None:
    global shown
    if line != shown and is_watched() and log.isEnabledFor(logging.WARNING):
        shown = line
        print(f"\r{line:{WIDTH}}", end="" if line else "\r", file=sys.stderr, flush=True)


def progress(step: str, done: int, total: tuple[int, float] | None, seconds: float) -> None:
    """`total` also has the seconds that the step has taken so far."""
    bar = left = ""
    if total and total[0] > 0:
        share = min(done / total[0], 1)
        bar = f"[{'#' * round(BAR * share):{BAR}}] {share:.0%} "
        left = f", {total[1] * (1 / share - 1):.0f} s left" if share > 0 else ""
    show(f"{step or 'Working'} {bar}{seconds:.0f} s{left}")


def clear() -> None:
    show("")
