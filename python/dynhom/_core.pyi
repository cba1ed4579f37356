from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_CLASSES: int
MAX_NODES: int

def max_threads() -> int: ...
def infect(
    src: NDArray[Any],
    dst: NDArray[Any],
    infected: NDArray[Any],
    infectiousness: NDArray[Any],
    susceptibility: NDArray[Any],
    directed: bool,
    key: int,
    out: NDArray[Any],
    threads: int,
    /,
) -> None: ...
def plant(
    by_class: NDArray[Any],
    negatives: int,
    chance: NDArray[Any],
    key: int,
    out: NDArray[Any],
    threads: int,
    /,
) -> None: ...

class IdTable:
    def __len__(self) -> int: ...
    def truncate(self, size: int, /) -> None: ...
    def encode_integers(self, ids: NDArray[Any], out: NDArray[Any], threads: int, /) -> None: ...
    def encode_text(
        self, offsets: NDArray[Any], text: NDArray[Any], out: NDArray[Any], threads: int, /
    ) -> None: ...
    def contents(self) -> tuple[NDArray[np.uint8], NDArray[np.uint64]]: ...
    def spell(self) -> tuple[NDArray[np.int64], NDArray[np.uint8]]: ...

def text_order(offsets: NDArray[Any], text: NDArray[Any], threads: int, /) -> NDArray[np.int32]: ...
def renumber(codes: NDArray[np.int32], new_codes: NDArray[np.int32], threads: int, /) -> None: ...
