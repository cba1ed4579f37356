"""What an `rng=` argument may be, and the keys that kernels draw their random numbers from."""

from typing import TypeAlias

import numpy as np

from dynhom.errors import InputError

# Quoted, because NumPy loads its random module on first use and that is slow.
Seed: TypeAlias = "int | list[int] | np.random.Generator | np.random.SeedSequence | None"


def generator(rng: Seed) -> "np.random.Generator":
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"rng must be a whole number of at least 0 or a NumPy Generator, not {rng!r}"
        ) from None


def draw_key(rng: "np.random.Generator") -> int:
    return int(rng.integers(2**63))
