"""How many threads a call uses."""

from dynhom import _core
from dynhom.errors import whole_number


def thread_count(threads: int | None = None) -> int:
    """Resolve a `threads=` argument, anew for each call so that threadpoolctl is obeyed."""
    if threads is None:
        return _core.max_threads()
    return whole_number(threads, "threads", least=1, most=1024)
