"""How many threads a call uses, and the way Python spreads jobs over them."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

from dynhom import _core
from dynhom.errors import whole_number

T = TypeVar("T")
_FORKED_WITHOUT_EXEC = 0x40  # among the flags in /proc/self/stat


def thread_count(threads: int | None = None) -> int:
    """Resolve a `threads=` argument, anew for each call so that threadpoolctl is obeyed."""
    if threads is not None:
        threads = whole_number(threads, "threads", least=1, most=1024)
    if _IMPORTED_AFTER_FORK:
        return 1
    return threads or min(_core.max_threads(), _own_quota(), 1024)


def in_order(lanes: int, jobs: Iterable[Callable[[], T]]) -> Generator[T, None, None]:
    """Run the jobs on threads, never far ahead of the caller, who need not wait to leave early."""
    from concurrent.futures import Future, ThreadPoolExecutor  # slow to import, through logging

    pool = ThreadPoolExecutor(lanes)
    pending: deque[Future[T]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(job))
            if len(pending) > lanes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def cpu_quota(root: Path, groups: str) -> float:
    """The least quota, in CPUs, of the control groups that `groups` lists and their parents."""
    quota = math.inf
    for line in groups.splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            fields = " ".join(_read(root / controllers / group / name) for name in names).split()
            if len(fields) == 2 and fields[0].isdigit():
                quota = min(quota, int(fields[0]) / int(fields[1]))
    return quota


@cache
def _own_quota() -> int:
    quota = cpu_quota(Path("/sys/fs/cgroup"), _read(Path("/proc/self/cgroup")))
    return math.ceil(min(quota, 2**31))


def _inherited_openmp() -> bool:
    """Whether this is a forked child whose parent may have run another library's OpenMP threads.

    The core ends those before a fork, but only once it is loaded.
    """
    fields = _read(Path("/proc/self/stat")).rpartition(")")[2].split()
    if len(fields) < 7 or not int(fields[6]) & _FORKED_WITHOUT_EXEC:
        return False
    return "libgomp" in _read(Path(f"/proc/{os.getppid()}/maps"))


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


_IMPORTED_AFTER_FORK = _inherited_openmp()
