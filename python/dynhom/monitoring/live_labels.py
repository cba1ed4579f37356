"""Every node's present label, and the labels of a few steps at the cost of their changes alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom import _core
from dynhom.arrays import packed
from dynhom.classes import UNKNOWN, Codes, encode_labels
from dynhom.errors import InputError
from dynhom.labels import LabelHistory, RecordHistory
from dynhom.monitoring.backlog import Records
from dynhom.monitoring.pace import EVERY_STEP
from dynhom.tables import IdIndex

# Slots. Classes take the rest in the order in which they first came, so none ever moves.
UNSEEN, NO_LABEL, FIRST_CLASS = range(3)
Slots = NDArray[Any]  # of bytes, or of two bytes for many classes
_UNTOUCHED = 2**16 - 1


@dataclass(frozen=True)
class Classes:
    labels: tuple[Any, ...] = ()
    default: int = NO_LABEL  # the slot of `default_label`

    @property
    def slots(self) -> int:
        return FIRST_CLASS + len(self.labels)

    @cached_property
    def encoded(self) -> tuple[NDArray[Any], Codes]:
        """The sorted classes, and each slot's position among them."""
        classes, code = encode_labels(np.array([None, None, *self.labels], object), None, 1)
        code[UNSEEN] = code[self.default]
        return classes, code

    def including(self, labels: Sequence[Any], unknown: Any) -> tuple["Classes", Slots]:
        """These classes with any new ones, and the slot of each label followed by that of none."""
        slot = {label: FIRST_CLASS + nth for nth, label in enumerate(self.labels)}
        slots = [slot.setdefault(label, FIRST_CLASS + len(slot)) for label in labels]
        grown = self
        if len(slot) > len(self.labels):
            encode_labels(np.array(list(slot), object), unknown, 1)  # they must go together
            grown = replace(self, labels=tuple(slot))
        return grown, np.array([*slots, NO_LABEL], np.uint16)


class _Window(RecordHistory):
    """A log of the nodes that change, with the class sizes of all nodes."""

    others: NDArray[np.int64]  # the sizes of the classes, less what the log accounts for

    def census(self, rows: int) -> NDArray[np.int64]:
        return super().census(rows) + self.others

    @cached_property
    def absorbing(self) -> NDArray[np.bool_]:
        """A feed that has not ended cannot tell that nobody ever leaves a class."""
        return np.zeros(len(self.classes), bool)


class _Aliased(LabelHistory):
    """All nodes; those that change stand for nodes of the log."""

    def __init__(self, size: int, core: _core.Labels, log: _Window) -> None:
        super().__init__(size, log.classes, log.last_row)
        self.core, self._log = core, log

    def census(self, rows: int) -> NDArray[np.int64]:
        return self._log.census(rows)


class LiveLabels:
    """The only arrays that a monitor changes in place. `roll_back` undoes all since `commit`."""

    def __init__(self, slot: Slots) -> None:
        self.slot = slot  # by node; it may be longer than there are nodes
        self.sizes = np.bincount(slot, minlength=FIRST_CLASS + _core.MAX_CLASSES)
        self._latest: NDArray[Any] | None = None  # at least the tick of each node's last record
        self._alias = np.zeros(len(slot), np.int32)  # scratch
        self.commit()

    def commit(self) -> None:
        self._undo: list[tuple[NDArray[Any], Slots]] = []
        self._committed_sizes = self.sizes

    def roll_back(self) -> None:
        for node, replaced in reversed(self._undo):
            touched = np.flatnonzero(replaced != _UNTOUCHED)
            earliest = touched[np.unique(node[touched], return_index=True)[1]]
            self.slot[node[earliest]] = replaced[earliest]
        self.sizes = self._committed_sizes
        self.commit()

    def make_room(self, nodes: int, classes: Classes) -> None:
        if classes.slots > np.iinfo(self.slot.dtype).max:
            self.slot = self.slot.astype(np.uint16)
        held = len(self.slot)
        if nodes > held:
            room = max(nodes, held + held // 4)
            slot = np.pad(self.slot, (0, room - held), constant_values=UNSEEN)
            self.slot, self._latest, self._alias = slot, None, np.zeros(room, np.int32)

    def rivals(self, records: Records, waiting: Sequence[Records]) -> Records:
        """The new records, and the waiting ones that could be for the same node and instant."""
        others = [chunk.during(records) for chunk in waiting]
        # Many small batches for one instant would each be compared with all those before them.
        if self._latest is None and sum(own.size for own in others) > 8 * records.size + 4096:
            self._latest = np.full(len(self.slot), -np.inf)
            for chunk in waiting:
                np.maximum.at(self._latest, chunk.node, chunk.tick.astype(np.float64))
        if self._latest is not None:
            latest = self._latest[records.node]
            self._latest[records.node] = np.maximum(latest, records.tick)
            if (latest < records.tick).all():
                return records
        return Records.joined([records, *others])

    def assign(self, records: Records) -> None:
        """Each node takes the slot of its last record."""
        node, slot = packed(records.node, np.int32), packed(records.slot, np.uint16)
        self.sizes = self.sizes.copy()
        _core.exchange_slots(self.slot, self.sizes, node, slot, self._undoing(node))

    def _undoing(self, node: NDArray[np.int32]) -> NDArray[np.uint16]:
        """Where a kernel is to write the slots that it replaces."""
        replaced = np.full(len(node), _UNTOUCHED, np.uint16)
        self._undo.append((node, replaced))
        return replaced

    def _numbered(self, node: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """Make each node's alias its last place in `node`, which needs no sort.

        Returns the aliases, and which places are such last ones.
        """
        places = np.arange(len(node), dtype=np.int32)
        self._alias[node] = places
        alias = self._alias[node] if _repeats(node) else places
        return alias, alias == places

    def refuse_conflicts(
        self, records: Records, timed: bool, classes: Classes, index: IdIndex, threads: int
    ) -> None:
        """Refuse two labels for one node at one instant."""
        if not _repeats(records.node):
            return
        alias, last = self._numbered(records.node)
        repeated = np.zeros(records.size, bool)
        repeated[alias[~last]] = True
        rows = np.flatnonzero(repeated[alias])
        own, (names, code) = records.take(rows), classes.encoded
        columns = self._numbered(own.node)[0], own.tick if timed else None, None, code[own.slot]
        try:
            LabelHistory.from_records(*columns, nodes=own.node, classes=names, threads=threads)
        except InputError:
            # Ids cost a pass over all nodes, so they are looked up only for the message.
            LabelHistory.from_records(*columns, nodes=index.ids()[own.node], classes=names)

    @contextmanager
    def window(
        self,
        changes: Records,
        row: NDArray[np.int64],
        classes: Classes,
        absent: NDArray[np.int64],
        last_row: int | None,
        nodes: int,
        threads: int,
    ) -> Iterator[tuple[LabelHistory, LabelHistory]]:
        """The present labels as row 0, with each change at its `row`.

        Yields them for counting edges, and for counting isolated nodes. `absent` says, for each
        row, how many nodes with the default label have yet to be mentioned.
        """
        names, code = classes.encoded
        node = packed(changes.node, np.int32)
        replaced = self._undoing(node)
        alias = _core.mark_changing(self.slot, self._alias, node, replaced)
        first = replaced != _UNTOUCHED
        before = replaced[first]
        present = code.take(before)
        log = _Window(
            np.concatenate((alias[first], alias)),
            np.arange(len(present) + changes.size),
            np.concatenate((np.zeros(len(present), np.int64), row)),
            np.concatenate((present, code.take(changes.slot))),
            changes.size + 1,
            names,
            UNKNOWN,
            last_row,
            threads,
        )
        sizes = -np.bincount(present + 1, minlength=log.width + 1)
        sizes[code[FIRST_CLASS:] + 1] += self.sizes[FIRST_CLASS : classes.slots]
        is_default = np.arange(log.width) == code[classes.default]
        log.others = sizes[1:] - absent[:, None] * is_default

        limit = EVERY_STEP if last_row is None else last_row
        core = _core.aliased_labels(self.slot[:nodes], code, self._alias[:nodes], log.core, limit)
        yield _Aliased(nodes, core, log), log
        self.slot.put(node[first], before)
        self._undo.pop()


def _repeats(node: NDArray[Any]) -> bool:
    """Sorting is quicker than reaching into an array over all nodes."""
    if (node[1:] > node[:-1]).all():
        return False
    ordered = np.sort(node)
    return bool((ordered[1:] == ordered[:-1]).any())
