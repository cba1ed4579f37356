"""The sums that the counting kernel returns. They add up over rows and over receiving nodes."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.edges import EdgeBlock
from dynhom.labels import LabelHistory
from dynhom.scoring import Scoring

Floats = NDArray[np.float64]
Cells = tuple[NDArray[np.int64], Floats]  # row * cells in a row + cell, which may repeat; value
STAYS, MOVES, UNLABELLED = range(3)  # how a scored node's label relates to its target


class Table(IntEnum):
    STATIC_SHARE = 0  # summed over the nodes that static homophily averages
    STATIC_NODES = 1
    CARRIED = 2  # scored nodes whose target was carried forward
    SCORED = 3  # by target and kind of node, as are the next two
    HITS = 4  # the shares of the target's class, or its weights if pooled
    POOL = 5  # the weights of all classes, if pooled
    COMPATIBILITY = 6  # like HITS, by target and class; empty for two classes
    MIXING = 7  # the weight of half-edges, by receiver's and sender's class


@dataclass(frozen=True, eq=False)
class Tally:
    tables: list[Cells]
    rows: int
    width: int

    @classmethod
    def total(cls, parts: Iterable[list[Cells]], rows: int, width: int) -> "Tally":
        parts = list(parts)
        if len(parts) == 1:
            return cls(parts[0], rows, width)
        nothing = (np.empty(0, np.int64), np.empty(0))
        tables = []
        for table in Table:
            keys, values = zip(nothing, *(part[table] for part in parts), strict=True)
            tables.append((np.concatenate(keys), np.concatenate(values)))
        return cls(tables, rows, width)

    def by_row(self, table: Table) -> Floats:
        return sum_by(*self.tables[table], self.rows)

    def by_class(self, table: Table, kind: int | None = None) -> Floats:
        """A table of shape (rows, width), over all kinds of node or one."""
        key, value = self.tables[table]
        if kind is not None:
            value = value * (key % 3 == kind)
        return sum_by(key // 3, value, self.rows * self.width).reshape(self.rows, self.width)

    def by_pair(self, table: Table) -> Floats:
        shape = (self.rows, self.width, self.width)
        return sum_by(*self.tables[table], self.rows * self.width**2).reshape(shape)


def count_block(
    block: EdgeBlock, history: LabelHistory, scoring: Scoring, threads: int
) -> list[Cells]:
    options = scoring.for_core(history.classes)
    return _core.count_steps(
        block.events, block.rows, block.begin, block.end, history.core, options, threads
    )


def count_isolated(rows: int, history: LabelHistory, scoring: Scoring) -> list[Cells]:
    """The part that `isolated=True` adds, once, to those of the blocks."""
    options = scoring.for_core(history.classes)
    every_row = np.arange(rows, dtype=np.int64)
    return _core.count_alone(every_row, history.census(rows), history.core, options, 1)


def sum_by(key: NDArray[np.int64], value: Floats, size: int) -> Floats:
    return np.bincount(key, value, size).astype(np.float64, copy=False)


def ratio(part: NDArray[np.number], whole: NDArray[np.number]) -> Floats:
    """The quotient, or NaN where there is nothing to divide by."""
    quotient: Floats = part / np.where(whole > 0, whole, np.nan)
    return quotient
