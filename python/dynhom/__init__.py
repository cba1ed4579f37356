"""Dynamic homophily: will a GNN help predict each node's next label, and at what depth?"""

from importlib import import_module
from typing import TYPE_CHECKING

from dynhom import simulate, theory
from dynhom.counting import NeighborCounts, homophily, neighbor_counts
from dynhom.errors import InputError
from dynhom.formulas import Formulas
from dynhom.graph import Graph, TemporalGraph
from dynhom.homophily_result import Homophily
from dynhom.loading import load
from dynhom.propagation import propagate
from dynhom.ranking import auroc, average_precision
from dynhom.separation import Separability, separability
from dynhom.snapshot import Snapshot

__version__ = "0.1.0"
__all__ = [
    "Diagnosis",
    "Formulas",
    "Graph",
    "Homophily",
    "InputError",
    "Monitor",
    "NeighborCounts",
    "Separability",
    "Snapshot",
    "TemporalGraph",
    "auroc",
    "average_precision",
    "diagnose",
    "homophily",
    "load",
    "neighbor_counts",
    "propagate",
    "scan",
    "separability",
    "simulate",
    "theory",
]

if TYPE_CHECKING:
    from dynhom.diagnosis import Diagnosis, diagnose
    from dynhom.monitoring import Monitor
    from dynhom.scanning import scan
else:
    # These add much to the time of `import dynhom`, so they wait for their first use.
    _LATER = {
        "Diagnosis": "diagnosis",
        "diagnose": "diagnosis",
        "Monitor": "monitoring",
        "scan": "scanning",
    }

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module 'dynhom' has no attribute {name!r}")
        return getattr(import_module(f"dynhom.{_LATER[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LATER})
