"""An index in which small whole numbers are their own codes, and so need no look-up."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom import _core
from dynhom.cells import to_numpy
from dynhom.tables.ids import Codes, IdIndex, native_integers
from dynhom.threads import thread_count

_CODES_PER_ROW = 16  # a batch may claim so many codes, used or not
_WHOLE = (pa.int32(), pa.int64())


class LiveIds(IdIndex):
    """It may hold ids that never came. A monitor ignores nodes that no row mentions."""

    _own = 0  # the ids below this are their own codes

    def encode(self, ids: Any, threads: int | None = None, out: Codes | None = None) -> Codes:
        if isinstance(ids, pa.ChunkedArray) and ids.type in _WHOLE and not ids.null_count:
            ids = to_numpy(ids)
        if isinstance(ids, np.ndarray) and ids.dtype.kind == "i":
            out = np.empty(len(ids), np.int32) if out is None else out
            largest = _core.narrow_ids(native_integers(ids), out, thread_count(threads))
            if self._own == len(self) <= largest and self._has_room(largest, out):
                super().encode(np.arange(self._own, largest + 1, dtype=np.int32), threads)
                self._own = largest + 1
            if largest < self._own:
                return out
        return super().encode(ids, threads, out)

    def encode_stored(self, arrays: dict[str, NDArray[Any]]) -> Codes:
        """Stored ids keep their order."""
        if "integers" not in arrays:
            return super().encode_stored(arrays)
        codes = super().encode(arrays["integers"])
        self._own = int(np.append(codes != arrays["integers"], True).argmax())
        return codes

    def _has_room(self, largest: int, ids: Codes) -> bool:
        if largest < min(_CODES_PER_ROW * len(ids), _core.MAX_NODES):
            return len(ids) > 0
        return largest < self._own + len(ids) and bool(ids.min() >= self._own)  # a list of new ids

    def truncate(self, size: int) -> None:
        self._own = min(self._own, size)
        super().truncate(size)
