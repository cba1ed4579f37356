"""Graphs whose labels change by a known rule: two epidemics, and planted homophily."""

from dynhom.simulate.epidemic import si, sis
from dynhom.simulate.planting import planted

__all__ = ["planted", "si", "sis"]
