"""How many threads a call uses."""

import math
import os
from functools import cache
from pathlib import Path

from dynhom import _core
from dynhom.errors import whole_number

_FORKED_WITHOUT_EXEC = 0x40  # among the flags in /proc/self/stat


def thread_count(threads: int | None = None) -> int:
    """Resolve a `threads=` argument, anew for each call so that threadpoolctl is obeyed."""
    if threads is not None:
        threads = whole_number(threads, "threads", least=1, most=1024)
    if _IMPORTED_AFTER_FORK:
        return 1
    return threads or min(_core.max_threads(), _own_quota(), 1024)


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
