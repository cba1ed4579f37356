"""The sentences in which a result says how it was computed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dynhom.scoring import Scoring

if TYPE_CHECKING:
    from dynhom.graph import Graph


@dataclass(frozen=True)
class Conventions:
    steps: str
    directed: bool
    weighted: bool
    scored: str
    dropped: dict[str, int]
    partial_last: bool

    @classmethod
    def of(cls, g: "Graph", scoring: Scoring) -> "Conventions":
        timeline = g.timeline
        return cls(
            timeline.description,
            g.directed,
            g.weighted,
            scoring.describe(),
            g.dropped,
            timeline.partial_last,
        )

    def notes(self) -> list[str]:
        direction = "directed (a node hears its in-neighbours)" if self.directed else "undirected"
        repeats = "repeats add up" if self.weighted else "repeats count once"
        dropped = [f"{reason}: {rows:,}" for reason, rows in self.dropped.items() if rows]
        notes = [
            f"Steps: {self.steps}. Edges are {direction}, and {repeats}.",
            self.scored,
            f"Rows dropped: {'; '.join(dropped) or 'none'}.",
        ]
        if self.partial_last:
            notes.append("The last window is partial: the data stop before it ends.")
        return notes
