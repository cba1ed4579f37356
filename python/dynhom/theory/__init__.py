"""The formulas of Ito, Koutra and Wiens (2025) for two classes and a linear GCN.

Features are ``Normal(y * mu, sigma)`` with y in {-1, +1}, and each layer averages over a node and
its neighbours. The formulas know nothing of degree, so they are not bounds on any given graph:
`dynhom.separability` measures the same quantities. Their arguments broadcast, and NaN passes
through. `degree_aware` is a one-layer form that reads the degrees from a graph.
"""

from dynhom.theory.one_layer import DegreeAware, degree_aware
from dynhom.theory.recursion import auroc, best_depth, separation, variances

__all__ = ["DegreeAware", "auroc", "best_depth", "degree_aware", "separation", "variances"]
