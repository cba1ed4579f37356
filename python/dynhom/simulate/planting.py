"""Graphs built to have a chosen dynamic homophily."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynhom import _core
from dynhom.errors import InputError, real_numbers, whole_number
from dynhom.graph import TemporalGraph
from dynhom.simulate.contacts import MAX_STEPS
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
    random, team = generator(rng), thread_count(threads)
    negatives = nodes // 2
    flip = _per_step(flip, "flip", steps)
    agree_pos = _agreement(h_pos, "h_pos", flip, degree)
    agree_neg = _agreement(h_neg, "h_neg", flip, degree)

    src = np.empty((steps, nodes * degree), np.int32)
    labels = np.ones((steps + 1, nodes), np.int8)
    by_class = random.permutation(nodes).astype(np.int32)
    labels[0, by_class[:negatives]] = 0
    for step in range(steps):
        movers = round(flip[step] * negatives)
        rising = random.choice(negatives, movers, replace=False, shuffle=False)
        falling = negatives + random.choice(nodes - negatives, movers, replace=False, shuffle=False)
        after = labels[step + 1]
        after[:] = labels[step]
        after[by_class[rising]], after[by_class[falling]] = 1, 0
        chance = np.array([1 - agree_neg[step], agree_pos[step]])[after]
        _core.plant(by_class, negatives, chance, draw_key(random), src[step], team)
        by_class[rising], by_class[falling] = by_class[falling], by_class[rising]

    dst = np.tile(np.arange(nodes, dtype=np.int32).repeat(degree), steps)
    time = np.arange(steps, dtype=np.int32).repeat(nodes * degree)
    return TemporalGraph(src.ravel(), dst, time, labels, window=1, directed=True, threads=team)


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
