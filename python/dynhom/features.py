"""Node features, whether they came as an array or as a table."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from dynhom.arrays import in_node_order, reals
from dynhom.errors import InputError
from dynhom.time import Timeline


@runtime_checkable
class Features(Protocol):
    def at(self, row: int, nodes: NDArray[Any]) -> NDArray[Any]:
        """The nodes' features just before the end of a result row, of shape (len(nodes), d)."""


@dataclass(frozen=True, eq=False)
class FeatureArray:
    values: NDArray[Any]  # (nodes, d), or (rows, nodes, d)

    @classmethod
    def checked(cls, features: Any, size: int, timeline: Timeline) -> "FeatureArray":
        """Per-step features have a row for each result row, or for each step as labels do."""
        values, rows = reals(in_node_order(features, "features"), "features"), len(timeline)
        shape = values.shape
        if values.ndim == 1 or (values.ndim == 2 and shape[0] != size):
            values = values[..., None]
        if values.ndim not in (2, 3) or values.shape[-2] != size or values.shape[-1] == 0:
            raise InputError(
                f"features must have shape ({size},), ({size}, d) or ({rows}, {size}, d), with a "
                f"row for each of g.nodes, not {shape}"
            )
        if values.ndim == 3 and len(values) != rows:
            first = timeline.label_row0
            if first < 0 or len(values) < first + rows:
                raise InputError(f"the features have {len(values)} steps, and the graph has {rows}")
            values = values[first : first + rows]
        return cls(values)

    def at(self, row: int, nodes: NDArray[Any]) -> NDArray[Any]:
        own: NDArray[Any] = self.values[row] if self.values.ndim == 3 else self.values
        return own.take(nodes, axis=0)


def finite_features(features: Features, row: int, nodes: NDArray[Any]) -> NDArray[Any]:
    values = reals(features.at(row, nodes), "features")
    if not np.isfinite(values).all():
        node = nodes[np.argmin(np.isfinite(values).all(axis=1))]
        raise InputError(
            f"a feature of g.nodes[{node}] is NaN or infinite at step {row}; fill in missing values"
        )
    return values
