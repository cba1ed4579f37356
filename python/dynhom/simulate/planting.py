"""Graphs built to have a chosen dynamic homophily."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynhom import _core
from dynhom.edges import EdgeBlock, checked_events
from dynhom.errors import InputError, real_numbers, whole_number
from dynhom.graph import TemporalGraph
from dynhom.labels import LabelHistory
from dynhom.simulate.contacts import MAX_STEPS, numbered_steps
from dynhom.simulate.randomness import Seed, draw_key, generator
from dynhom.threads import thread_count


def planted(
    nodes: int = 1000,
    steps: int = 10,
    *,
    h_pos: ArrayLike = 0.8,
    h_neg: ArrayLike = 0.8,
    degree: int = 10,
    flip: ArrayLike = 0.1,
    rng: Seed = None,
    threads: int | None = None,
) -> TemporalGraph:
    """Simulate a directed graph whose dynamic homophily is `h_pos` for label 1 and `h_neg` for 0.

    Half of the nodes have each label, and a share `flip` of each class changes sides after each
    step. In every step each node draws `degree` new in-neighbours, whose present label is its own
    next label just often enough. They are drawn with replacement, so the measured homophily is off
    by up to about ``degree / nodes``. `h_pos`, `h_neg` and `flip` may hold one value for each step.

    >>> import dynhom as dh
    >>> g = planted(20_000, steps=2, h_pos=0.8, h_neg=[0.7, 0.3], flip=0.2, rng=0)
    >>> dh.homophily(g).by_class.round(1)
    array([[0.7, 0.8],
           [0.3, 0.8]])
    """
    nodes = whole_number(nodes, "nodes", least=2, most=_core.MAX_NODES)
    steps = whole_number(steps, "steps", least=1, most=MAX_STEPS)
    degree = whole_number(degree, "degree", least=1, most=nodes - 1)
    key, team = draw_key(generator(rng)), thread_count(threads)
    flip = _per_step(flip, "flip", steps)
    agree_pos = _agreement(h_pos, "h_pos", flip, degree)
    agree_neg = _agreement(h_neg, "h_neg", flip, degree)

    src, dst, labels = _core.plant(nodes, degree, flip, agree_pos, agree_neg, key, team)

    events, _, dropped = checked_events(src, dst, size=nodes, directed=True, threads=team)
    rows = np.arange(steps, dtype=np.int64)
    return TemporalGraph.from_parts(
        nodes=np.arange(nodes),
        timeline=numbered_steps(steps),
        history=LabelHistory.from_matrix(labels.reshape(-1, nodes), 0, steps, threads=team),
        block=EdgeBlock(events, rows, rows * nodes * degree, (rows + 1) * nodes * degree),
        dropped=dropped,
        features=None,
    )


def _per_step(value: ArrayLike, name: str, steps: int) -> NDArray[np.float64]:
    shares = real_numbers(value, name, least=0, most=1)
    if shares.shape not in ((), (steps,)):
        raise InputError(
            f"{name} must be one number or one for each of the {steps} steps, "
            f"not of shape {shares.shape}"
        )
    return np.full(steps, shares)


def _agreement(
    homophily: ArrayLike, name: str, flip: NDArray[np.float64], degree: int
) -> NDArray[np.float64]:
    """How often a neighbour must agree, given that the node itself does unless it flips."""
    wanted = _per_step(homophily, name, len(flip))
    lowest = (1 - flip) / (degree + 1)
    highest = lowest + degree / (degree + 1)
    out_of_reach = np.flatnonzero((wanted < lowest - 1e-9) | (wanted > highest + 1e-9))
    if out_of_reach.size:
        at = out_of_reach[0]
        raise InputError(
            f"{name}={wanted[at]:g} is out of reach: a node counts among its own neighbours, so "
            f"degree={degree} and flip={flip[at]:g} allow {lowest[at]:.4g} to {highest[at]:.4g}; "
            "raise the degree"
        )
    return (wanted - lowest) / (highest - lowest)
