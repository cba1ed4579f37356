"""`Monitor`: homophily of a live feed, a step at a time."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dynhom.classes import AUTO
from dynhom.errors import InputError
from dynhom.homophily_result import Homophily
from dynhom.recycling import Recycling, Spares
from dynhom.threads import thread_count

if TYPE_CHECKING:
    from dynhom.monitoring.state import State


class Monitor:
    """Takes batches of edges and labels, and returns each step once, when its target is settled.

    The results are those of `homophily` on `load`, whose arguments it shares. It keeps each node's
    label, and the rows of the steps that are still open.

    Args:
        lateness: How far a row's time may lie behind the newest of its feed's earlier batches. A
            step is settled once the edges are that far past its end, and the labels past the end
            of its target.
        late: "drop" leaves out and counts later rows; by default they are an error.

    Example:
        >>> import dynhom as dh
        >>> m = dh.Monitor(window=10)
        >>> labels = {"node": ["a", "b", "c"], "time": [0, 0, 0], "label": [0, 0, 1]}
        >>> len(m.update({"src": ["a", "b"], "dst": ["b", "c"], "time": [3, 12]}, labels))
        0
        >>> m.update(labels={"node": ["c"], "time": [20], "label": [0]}).static.tolist()
        [1.0]
        >>> m.close().start.tolist()
        [10]
    """

    position: Any = None  # what `save` was given, in a monitor that was loaded

    def __init__(
        self,
        window: Any = None,
        lateness: Any = 0,
        *,
        late: str = "error",
        step: Any = None,
        origin: Any = None,
        horizon: int = 1,
        among: Any = None,
        average: str = "node",
        isolated: bool = False,
        time_unit: str | None = None,
        time_format: str | None = None,
        tz: Any = None,
        src: str | int | None = None,
        dst: str | int | None = None,
        time: str | int | None = None,
        weights: str | int | None = None,
        directed: bool = False,
        node: str | int | None = None,
        label_time: str | int | None = None,
        label: str | int | None = None,
        unknown: Any = AUTO,
        default_label: Any = None,
        expiry: Any = None,
        bad_rows: str = "error",
        threads: int | None = None,
    ) -> None:
        arguments = locals().copy()
        from dynhom.monitoring.settings import Settings
        from dynhom.monitoring.state import State

        thread_count(threads)
        self._recycling = Recycling()
        self._state, self._threads = State(Settings.checked(arguments)), threads

    def update(self, edges: Any = None, labels: Any = None) -> Homophily:
        """Take tables of the kinds that `load` takes, and return the steps that they settle.

        The result may have no rows. After an error the monitor is as it was before the call.
        """
        return self._advance(edges, labels)

    def close(self) -> Homophily:
        """End the feed, and return the steps that are left."""
        return self._advance(None, None, closing=True)

    @property
    def dropped(self) -> dict[str, int]:
        """The rows left out so far, by reason."""
        return dict(self._state.dropped)

    def save(self, path: str | os.PathLike[str], position: Any = None) -> None:
        """Write a checkpoint, whole or not at all.

        `position` says how far the feed was read, as any value that JSON holds.
        """
        from dynhom.monitoring.checkpoint import write_checkpoint

        write_checkpoint(path, self._state, position)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, threads: int | None = None) -> "Monitor":
        """The monitor of a checkpoint, with its `position`. Reading one runs no code."""
        from dynhom.monitoring.checkpoint import read_checkpoint

        monitor = cls(threads=threads)
        monitor._state, monitor.position = read_checkpoint(path)
        return monitor

    def __repr__(self) -> str:
        state = self._state
        edges, labels = (sum(own.size for own in held) for held in (state.runs, state.records))
        return f"<Monitor: {len(state.classes.labels):,} classes, " + (
            "closed>" if state.closed else f"holding {edges:,} edges and {labels:,} labels>"
        )

    def _advance(
        self, edges: Any, labels: Any, *, closing: bool = False, one_by_one: bool = False
    ) -> Homophily:
        from dynhom.monitoring.intake import Intake
        from dynhom.monitoring.settling import settle

        before: State = self._state
        if before.closed and not closing:
            raise InputError("the monitor is closed, and takes no more rows")
        nodes, threads = len(before.index), thread_count(self._threads)
        before.live.commit()
        try:
            intake = Intake(threads, one_by_one)
            state = intake.labels(intake.edges(before, edges), labels)
            state, result = settle(replace(state, closed=True) if closing else state, threads)
        except BaseException:
            before.live.roll_back()
            before.index.truncate(nodes)
            raise
        state.live.commit()
        if closing:
            self._recycling.end()
        self._state = replace(state, runs=(), records=(), spares=Spares()) if closing else state
        return result
