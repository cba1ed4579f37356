from typing import Any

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
