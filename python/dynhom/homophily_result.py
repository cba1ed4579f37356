"""The result of `homophily`: each figure is worked out from the kernel's sums when first read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.conventions import Conventions
from dynhom.errors import InputError
from dynhom.formulas import Formulas
from dynhom.labels import LabelHistory
from dynhom.mixing import MixingMeasures, mixing_measures
from dynhom.presentation import Result
from dynhom.scoring import Scoring
from dynhom.tally import MOVES, STAYS, Floats, Table, Tally, ratio


@dataclass(frozen=True, eq=False, repr=False)
class Homophily(Result):
    """Arrays with one row for each step. An undefined value is NaN, and `reason` says why."""

    start: NDArray[Any]
    classes: NDArray[Any]
    conventions: Conventions
    _tally: Tally
    _census: NDArray[np.int64]
    _pooled: bool
    _rows_with_target: int
    _absorbing: NDArray[np.bool_] | None
    interval: Floats | None = None  # of `dynamic`, of shape (steps, 2), if asked for
    chance: Floats | None = None  # `dynamic` under shuffled labels, if asked for

    @classmethod
    def from_tally(
        cls,
        tally: Tally,
        start: NDArray[Any],
        history: LabelHistory,
        scoring: Scoring,
        conventions: Conventions,
    ) -> "Homophily":
        rows, last = tally.rows, history.last_row
        with_target = rows if last is None else max(last - scoring.horizon + 1, 0)
        # The pass over all labels is needed only if scored nodes stay in a class and none leaves.
        absorbing = None
        if last is not None and scoring.among is None and _may_absorb(tally):
            absorbing = history.absorbing
        pooled = scoring.average == "edge"
        census = history.census(rows)
        return cls(
            start, history.classes, conventions, tally, census, pooled, with_target, absorbing
        )

    @cached_property
    def by_class(self) -> Floats:
        """For each class, the share of its future members' neighbourhoods that is in it now."""
        shares = ratio(self._tally.by_class(Table.HITS), self._tally.by_class(self._divisor))
        return _within_unit(shares[:, : len(self.classes)])

    @cached_property
    def dynamic(self) -> Floats:
        """The mean of `by_class` over the classes that have a scored node."""
        return mean_over_classes(self.by_class)

    @cached_property
    def static(self) -> Floats:
        """The mean share of a node's neighbours that have its label."""
        tally = self._tally
        return ratio(tally.by_row(Table.STATIC_SHARE), tally.by_row(Table.STATIC_NODES))

    @cached_property
    def scored(self) -> NDArray[np.int64]:
        """How many nodes were scored."""
        counts: Floats = self._tally.by_class(Table.SCORED).sum(axis=1)
        return counts.astype(np.int64)

    @cached_property
    def scored_by_class(self) -> NDArray[np.int64]:
        """How many scored nodes have each class as their target."""
        return self._tally.by_class(Table.SCORED)[:, : len(self.classes)].astype(np.int64)

    @cached_property
    def compatibility(self) -> Floats:
        """[t, a, b] is the share of class b around the nodes whose target is class a."""
        tally, size = self._tally, len(self.classes)
        if size <= 2:
            shares = (1 - self.by_class)[..., None].repeat(size, axis=2)
        else:
            divisor = tally.by_class(self._divisor)[..., None]
            shares = _within_unit(ratio(tally.by_pair(Table.COMPATIBILITY), divisor))
        shares[:, np.arange(size), np.arange(size)] = self.by_class
        return shares

    @property
    def edge(self) -> Floats:
        """The share of edges inside a class (Zhu et al. 2020)."""
        return self._mixing.edge

    @property
    def class_insensitive(self) -> Floats:
        """Each class's homophily in excess of its share of the nodes (Lim et al. 2021)."""
        return self._mixing.class_insensitive

    @property
    def adjusted(self) -> Floats:
        """Edge homophily, adjusted for chance (Platonov et al. 2023)."""
        return self._mixing.adjusted

    @property
    def label_informativeness(self) -> Floats:
        """How much a neighbour's label tells of a node's (Platonov et al. 2023)."""
        return self._mixing.label_informativeness

    @property
    def unbiased(self) -> Floats:
        """Unbiased homophily, for undirected graphs (Mironov and Prokhorenkova 2024)."""
        return self._mixing.unbiased

    @cached_property
    def persistence(self) -> Floats:
        """Of the scored nodes that have a label, the share whose target is the same."""
        stays, moves = (self._scored_of(kind) for kind in (STAYS, MOVES))
        return ratio(stays, stays + moves)

    @cached_property
    def carried(self) -> Floats:
        """The share of targets that were carried forward from an earlier record."""
        return ratio(self._tally.by_row(Table.CARRIED), self.scored.astype(np.float64))

    @cached_property
    def dynamic_changeable(self) -> Floats | None:
        """Where nobody leaves some class, `dynamic` among the nodes of the others; else None."""
        if self._absorbing is None or self._absorbing.all() or not self._absorbing.any():
            return None

        can_change = (~self._absorbing).astype(np.float64)

        def changeable(table: Table) -> Floats:
            stays, moves = (self._tally.by_class(table, kind) for kind in (STAYS, MOVES))
            return moves + stays * can_change

        shares = ratio(changeable(Table.HITS), changeable(self._divisor))
        return mean_over_classes(_within_unit(shares))

    @cached_property
    def reason(self) -> NDArray[np.str_]:
        """Why `dynamic` is undefined at each step, or an empty string."""
        causes = {
            "": ~np.isnan(self.dynamic),
            "the target lies past the last labels": np.arange(len(self)) >= self._rows_with_target,
            "all scored nodes have one target class": self.scored > 0,
            "no edge joins two labelled nodes": np.isnan(self.static),
        }
        return np.select(list(causes.values()), list(causes), "no node is scored")

    def theory(self, layers: int = 4, mu: float = 1.0, sigma: float = 1.0) -> Formulas:
        """The paper's separation, variances and AUROC at each step and depth, for two classes."""
        if len(self.classes) != 2:
            raise InputError(f"the theory is for two classes, and there are {len(self.classes)}")
        return Formulas.of(self.start, self.by_class[:, 1], self.by_class[:, 0], layers, mu, sigma)

    def __len__(self) -> int:
        return len(self.start)

    @property
    def title(self) -> str:
        steps = "1 step" if len(self) == 1 else f"{len(self):,} steps"
        return f"Homophily over {steps} and {len(self.classes):,} classes"

    def columns(self) -> dict[str, NDArray[Any]]:
        columns: dict[str, NDArray[Any]] = {
            name: getattr(self, name) for name in ("start", "dynamic", "static", "scored")
        }
        if self.interval is not None:
            columns["interval_low"], columns["interval_high"] = self.interval.T
        if self.chance is not None:
            columns["chance"] = self.chance
        if self.dynamic_changeable is not None:
            columns["dynamic_changeable"] = self.dynamic_changeable
        for code, label in enumerate(self.classes.tolist()):
            columns[f"h_{label}"] = self.by_class[:, code]
        for name in (*MixingMeasures._fields, "persistence", "carried", "reason"):
            columns[name] = getattr(self, name)
        return columns

    def notes(self) -> list[str]:
        average = "pools the neighbours of" if self._pooled else "averages over"
        notes = [
            *self.conventions.notes(),
            f"h_X {average} the nodes whose target is X; a node is its own neighbour in dynamic, "
            "and not in static.",
        ]
        reasons, counts = np.unique(self.reason[self.reason != ""], return_counts=True)
        for reason, count in zip(reasons, counts, strict=True):
            notes.append(f"dynamic is undefined in {count:,} of {len(self):,} steps: {reason}.")
        if (np.isnan(self.by_class).any(axis=1) & (self.scored > 0)).any():
            notes.append("h_X is undefined where no scored node has the target X.")
        if np.isnan(self.static).any():
            notes.append("Static measures are undefined where no edge joins two labelled nodes.")
        if (np.isnan(self.adjusted) & ~np.isnan(self.static)).any():
            notes.append("Measures adjusted for chance are undefined where edges touch one class.")
        if self.conventions.directed:
            notes.append("unbiased is undefined for directed graphs.")
        return notes + self.label_notes()

    def label_notes(self) -> list[str]:
        """How often labels stay, how many targets were carried forward, and who cannot change."""
        notes = []
        stays, moves = (self._scored_of(kind).sum() for kind in (STAYS, MOVES))
        if stays + moves > 0:
            carried = self._tally.by_row(Table.CARRIED).sum() / self.scored.sum()
            notes.append(
                f"Labels stay the same for {stays / (stays + moves):.1%} of scored nodes; "
                f"{carried:.1%} of targets were carried forward rather than recorded."
            )
        return notes + self._absorbing_notes()

    def _absorbing_notes(self) -> list[str]:
        changeable = self.dynamic_changeable
        if changeable is None or self._absorbing is None:
            return []
        final = " or ".join(map(str, self.classes[self._absorbing].tolist()))
        defined = changeable[~np.isnan(changeable)]
        figure = f"averages {defined.mean():.3f}" if len(defined) else "is undefined"
        return [
            f"Nobody ever leaves class {final}. Among the nodes that can still change, dynamic "
            f"homophily (dynamic_changeable) {figure}."
        ]

    @property
    def _divisor(self) -> Table:
        return Table.POOL if self._pooled else Table.SCORED

    @cached_property
    def _mixing(self) -> MixingMeasures:
        return mixing_measures(self._tally, self._census, self.conventions.directed)

    def _scored_of(self, kind: int) -> Floats:
        counts: Floats = self._tally.by_class(Table.SCORED, kind).sum(axis=1)
        return counts


def _may_absorb(tally: Tally) -> bool:
    """False if scored nodes are seen to leave both of two classes."""
    if tally.width > 2:
        return True
    key, count = tally.tables[Table.SCORED]
    return not np.bincount(key % 6, count, 6)[MOVES::3].all()


def _within_unit(shares: Floats) -> Floats:
    """Rounding may leave a sum of parts just outside."""
    return np.minimum(np.maximum(shares, 0), 1)


def mean_over_classes(by_class: Floats) -> Floats:
    present = (by_class >= 0).sum(axis=1)
    mean: Floats = np.fmax(by_class, 0).sum(axis=1) / np.where(present > 1, present, np.nan)
    return mean
