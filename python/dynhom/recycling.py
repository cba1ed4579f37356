"""Kernels that run many times in a row use their large buffers again, and so skip page faults."""

import weakref
from typing import Any

from dynhom import _core


class Recycling:
    """It lasts until `end`, the end of its `with` block, or the object's own end."""

    def __init__(self) -> None:
        _core.recycle(True)
        self.end = weakref.finalize(self, _core.recycle, False)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.end()

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycling, ()
