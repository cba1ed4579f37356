"""All that a monitor knows. An update makes a new `State`, so a failed one leaves the old."""

from dataclasses import dataclass, field, replace

import numpy as np

from dynhom.monitoring.backlog import Records
from dynhom.monitoring.live_ids import LiveIds
from dynhom.monitoring.live_labels import Classes, LiveLabels
from dynhom.monitoring.pace import Pace, Steps
from dynhom.monitoring.settings import Settings
from dynhom.recycling import Spares
from dynhom.runs import Run


@dataclass(frozen=True, eq=False)
class State:
    settings: Settings
    # The index and the labels grow in place, and are rolled back.
    index: LiveIds = field(default_factory=LiveIds)
    live: LiveLabels = field(default_factory=lambda: LiveLabels(np.empty(0, np.uint8)))
    spares: Spares = field(default_factory=Spares, kw_only=True)

    steps: Steps | None = None  # until a time has been seen
    next_step: int | None = None  # until a step has been returned
    edges: Pace = field(default_factory=Pace)
    labels: Pace = field(default_factory=Pace)
    runs: tuple[Run, ...] = ()
    records: tuple[Records, ...] = ()
    classes: Classes = field(default_factory=Classes)
    dropped: dict[str, int] = field(default_factory=dict)
    closed: bool = False

    @property
    def leading(self) -> Pace:
        """The feed whose times give the steps."""
        return self.labels if self.edges.timeless else self.edges

    def dropping(self, rows: dict[str, int]) -> "State":
        more = {why: self.dropped.get(why, 0) + count for why, count in rows.items() if count}
        return replace(self, dropped=self.dropped | more) if more else self
