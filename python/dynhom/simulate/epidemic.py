"""SI and SIS epidemics. Label 1 is infected and label 0 is healthy."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynhom import _core
from dynhom.errors import InputError, real_numbers, whole_number
from dynhom.graph import TemporalGraph
from dynhom.simulate.contacts import Contacts, read_contacts
from dynhom.simulate.randomness import Seed, draw_key, generator
from dynhom.threads import thread_count


def si(
    graph: Any,
    *,
    steps: int | None = None,
    infectiousness: ArrayLike = 0.5,
    susceptibility: ArrayLike = 0.5,
    seeds: int | ArrayLike = 1,
    nodes: int | None = None,
    directed: bool = False,
    rng: Seed = None,
    threads: int | None = None,
) -> TemporalGraph:
    """Simulate an epidemic from which nobody recovers.

    In each step, each infected neighbour j of a healthy node i infects it with probability
    ``susceptibility[i] * infectiousness[j]``. Repeats of an edge within a step count once.

    Args:
        graph: ``(src, dst)`` or a SciPy sparse matrix for a static graph; ``(src, dst, time)``,
            where time numbers the steps from 0, for a changing one.
        steps: The rounds of infection on a static graph (default 30). The result has one more
            step, which holds the final labels.
        infectiousness, susceptibility: A probability, or one for each node.
        seeds: How many nodes start infected, drawn at random, or an array of their ids.
        nodes: The number of nodes, if the last ones have no edge.
        directed: Whether infection passes only from ``src`` to ``dst``.
        rng: A seed or a NumPy generator. The result does not depend on `threads`.

    >>> path = ([0, 1, 2], [1, 2, 3])
    >>> g = si(path, steps=3, infectiousness=1, susceptibility=1, seeds=[0])
    >>> g[2].labels.tolist()
    [1, 1, 1, 0]
    """
    return sis(
        graph,
        steps=steps,
        infectiousness=infectiousness,
        susceptibility=susceptibility,
        recovery=0.0,
        seeds=seeds,
        nodes=nodes,
        directed=directed,
        rng=rng,
        threads=threads,
    )


def sis(
    graph: Any,
    *,
    steps: int | None = None,
    infectiousness: ArrayLike = 0.5,
    susceptibility: ArrayLike = 0.5,
    recovery: ArrayLike = 0.2,
    seeds: int | ArrayLike = 1,
    nodes: int | None = None,
    directed: bool = False,
    rng: Seed = None,
    threads: int | None = None,
) -> TemporalGraph:
    """Simulate `si`, except that an infected node recovers with probability `recovery` a step.

    A node still infects others in the step in which it recovers, and is healthy in the next.

    >>> g = sis(([0], [1]), steps=2, infectiousness=1, susceptibility=1, recovery=1, seeds=[0])
    >>> [g[t].labels.tolist() for t in range(len(g))]
    [[1, 0], [0, 1], [1, 0]]
    """
    contacts = read_contacts(graph, nodes=nodes, steps=steps)
    labels = spread(
        contacts, infectiousness, susceptibility, recovery, seeds, directed, generator(rng), threads
    )
    return TemporalGraph(
        contacts.src, contacts.dst, contacts.time, labels, window=1, directed=directed
    )


def spread(
    contacts: Contacts,
    infectiousness: ArrayLike,
    susceptibility: ArrayLike,
    recovery: ArrayLike,
    seeds: int | ArrayLike,
    directed: bool,
    rng: "np.random.Generator",
    threads: int | None,
) -> NDArray[np.int8]:
    """The labels before the first step and after each, of shape ``(steps + 1, nodes)``."""
    nodes, team = contacts.nodes, thread_count(threads)
    gives = _per_node(infectiousness, "infectiousness", nodes)
    takes = _per_node(susceptibility, "susceptibility", nodes)
    heals = _per_node(recovery, "recovery", nodes)
    anyone_heals = heals.any()
    labels = np.zeros((contacts.steps + 1, nodes), np.int8)
    labels[0, _seed_nodes(seeds, nodes, rng)] = 1
    for step in range(contacts.steps):
        now, after = labels[step], labels[step + 1]
        after[:] = now & (rng.random(nodes) >= heals) if anyone_heals else now
        src, dst = contacts.during(step)
        _core.infect(src, dst, now, gives, takes, bool(directed), draw_key(rng), after, team)
    return labels


def _per_node(value: ArrayLike, name: str, nodes: int) -> NDArray[np.float64]:
    chances = real_numbers(value, name, least=0, most=1)
    if chances.shape not in ((), (nodes,)):
        raise InputError(
            f"{name} must be one number or one for each of the {nodes:,} nodes, not of shape "
            f"{chances.shape}; pass nodes= if the last nodes have no edge"
        )
    return np.full(nodes, chances)


def _seed_nodes(seeds: int | ArrayLike, nodes: int, rng: "np.random.Generator") -> NDArray[Any]:
    ids = np.asarray(seeds)
    if ids.ndim == 0:
        return rng.choice(nodes, whole_number(seeds, "seeds", least=1, most=nodes), replace=False)
    if ids.dtype.kind not in "iu" or not ids.size or ids.min() < 0 or ids.max() >= nodes:
        raise InputError(f"seeds must be a count, or node ids from 0 to {nodes - 1:,}")
    return ids
