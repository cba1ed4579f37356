"""Kernels that run many times in a row use their large buffers again, and so skip page faults."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom import _core

_WORTH_KEEPING = 1 << 16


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


class Spares:
    """Likewise for columns of node positions. It keeps no more columns than were in use at once."""

    def __init__(self) -> None:
        self._free: list[NDArray[np.int32]] = []

    def empty(self, size: int) -> NDArray[np.int32]:
        if size < _WORTH_KEEPING:
            return np.empty(size, np.int32)
        free = self._free
        fitting = [at for at, own in enumerate(free) if size <= len(own) <= size + size // 4]
        if fitting:
            room = free.pop(fitting[-1])
        else:
            del free[:1]
            room = np.empty(size + size // 16, np.int32)
        # Through a memoryview, so that views keep this array alive and not just `room`.
        lent = np.frombuffer(room.data, np.int32, size)
        weakref.finalize(lent, free.append, room)
        return lent

    def __reduce__(self) -> tuple[Any, ...]:
        return Spares, ()
