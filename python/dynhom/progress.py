"""A progress bar for long work, on stderr and only if that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_WIDTH = 24


@contextmanager
def progress(task: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield `advance(amount)`. The bar appears after a second and is wiped at the end.

    Without a `total`, the amount done so far stands in for the bar.
    """
    stream = sys.stderr
    if stream is None or stream.closed or not stream.isatty():
        yield lambda amount: None
        return
    done, drawn = 0.0, 0
    next_draw = time.monotonic() + _QUIET_SECONDS

    def advance(amount: float) -> None:
        nonlocal done, drawn, next_draw
        done += amount
        if time.monotonic() < next_draw:
            return
        next_draw = time.monotonic() + _REDRAW_SECONDS
        if total:
            share = min(done / total, 1.0)
            line = f"{task} [{'#' * int(share * _WIDTH):<{_WIDTH}}] {share:4.0%}"
        else:
            line = f"{task}: {done:,.0f}"
        drawn = max(drawn, len(line))
        print(f"\r{line}", end="", file=stream, flush=True)

    try:
        yield advance
    finally:
        if drawn:
            print(f"\r{' ' * drawn}\r", end="", file=stream, flush=True)
