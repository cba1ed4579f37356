"""The arguments that say which nodes a measure scores."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.arrays import flags, in_node_order
from dynhom.classes import same_label
from dynhom.errors import InputError, whole_number

CoreScoring = tuple[int, NDArray[np.uint8] | None, NDArray[np.uint8] | None, bool, bool]


@dataclass(frozen=True, eq=False)
class Scoring:
    horizon: int = 1
    among: tuple[Any, ...] | None = None  # labels, as given
    mask: NDArray[np.bool_] | None = None
    average: str = "node"
    isolated: bool = False

    @classmethod
    def checked(
        cls,
        horizon: int = 1,
        among: Any = None,
        mask: Any = None,
        average: str = "node",
        isolated: bool = False,
    ) -> "Scoring":
        if average not in ("node", "edge"):
            raise InputError(f"average must be 'node' or 'edge', not {average!r}")
        if among is not None:
            among = among.tolist() if hasattr(among, "tolist") else among
            several = isinstance(among, Iterable) and not isinstance(among, str | bytes)
            among = tuple(among) if several else (among,)
            if not among:
                raise InputError("among is empty, so no node would be scored")
        return cls(
            whole_number(horizon, "horizon", least=0, most=1_000_000),
            among,
            None if mask is None else flags(in_node_order(mask, "mask"), "mask"),
            average,
            bool(isolated),
        )

    def without(self, nodes: NDArray[np.bool_]) -> "Scoring":
        """The scoring for a graph from which `nodes` have lost their edges, and are to be gone."""
        if not self.isolated:
            return self
        return replace(self, mask=~nodes if self.mask is None else self.mask & ~nodes)

    def require_fit(self, classes: NDArray[Any], rows: int, size: int) -> None:
        """Refuse labels that the graph does not have, and a mask of another shape."""
        labels = classes.tolist()
        for given in self.among or ():
            if not any(same_label(label, given) for label in labels):
                shown = ", ".join(map(repr, labels[:10])) + (", ..." if len(labels) > 10 else "")
                raise InputError(f"among names {given!r}, which is not one of the classes: {shown}")
        if self.mask is not None and self.mask.shape not in ((size,), (rows, size)):
            raise InputError(
                f"mask must have shape ({size},) or ({rows}, {size}), with a value for each of "
                f"g.nodes, not {self.mask.shape}"
            )

    def for_core(self, classes: NDArray[Any]) -> CoreScoring:
        among = None
        if self.among is not None:
            passes = [
                any(same_label(own, given) for given in self.among) for own in classes.tolist()
            ]
            # The first flag is for nodes with no label; kernels leave room for two classes.
            among = np.array([False, *passes, False, False], np.uint8)
        mask = None if self.mask is None else self.mask.view(np.uint8)
        return self.horizon, among, mask, self.average == "edge", self.isolated

    def describe(self) -> str:
        steps = "1 step" if self.horizon == 1 else f"{self.horizon} steps"
        who = "Nodes with a labelled neighbour"
        if self.isolated:
            who += " or a label of their own"
        text = f"{who} are scored against their label {steps} later"
        if self.among is not None:
            text += f", if their label now is {' or '.join(map(str, self.among))}"
        return text + (", if they pass the mask." if self.mask is not None else ".")
