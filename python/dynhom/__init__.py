"""Dynamic homophily: will a GNN help predict each node's next label, and at what depth?"""

from dynhom import simulate, theory
from dynhom.counting import NeighborCounts, homophily, neighbor_counts
from dynhom.diagnosis import Diagnosis, diagnose
from dynhom.errors import InputError
from dynhom.formulas import Formulas
from dynhom.graph import Graph, TemporalGraph
from dynhom.homophily_result import Homophily
from dynhom.loading import load
from dynhom.monitoring import Monitor
from dynhom.propagation import propagate
from dynhom.ranking import auroc, average_precision
from dynhom.scanning import scan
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
