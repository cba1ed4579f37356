"""Dynamic homophily: will a GNN help predict each node's next label, and at what depth?"""

from dynhom import theory
from dynhom.errors import InputError

__all__ = ["InputError", "theory"]
