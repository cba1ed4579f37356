"""SI and SIS epidemics. Label 1 is infected and label 0 is healthy."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynhom import _core
from dynhom.errors import InputError, real_numbers, whole_number
from dynhom.graph import TemporalGraph
from dynhom.labels import LabelHistory
from dynhom.simulate.contacts import contact_graph, repeated
from dynhom.simulate.randomness import Seed, generator
from dynhom.threads import thread_count

STATIC_STEPS = 30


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
        graph: ``(src, dst)``, ``(src, dst, time)``, a SciPy sparse matrix, or a `TemporalGraph`,
            whose ids and steps are kept and whose labels, features and weights play no part.
        steps: The rounds of infection on a graph that never changes (default 30). The result has
            one more step, which holds the final labels. A changing graph has a round each step.
        infectiousness, susceptibility: A probability, or one for each node.
        seeds: How many nodes start infected, drawn at random, or an array of their positions.
        nodes: The number of nodes, if the last ones in the arrays have no edge.
        directed: For arrays and matrices, whether infection passes only from ``src`` to ``dst``.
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
    team, random = thread_count(threads), generator(rng)
    contacts = contact_graph(graph, nodes, directed, team)
    size, timeline, block = contacts.history.size, contacts.timeline, contacts.block_of(0)
    rounds = len(timeline)
    if rounds == 1 or steps is not None:
        rounds, timeline, block = repeated(block, STATIC_STEPS if steps is None else steps)
    gives = _per_node(infectiousness, "infectiousness", size)
    takes = _per_node(susceptibility, "susceptibility", size)
    heals = _per_node(recovery, "recovery", size)
    first = np.zeros(size, bool)
    first[_seed_nodes(seeds, size, random)] = True

    src, dst, weight, one_way, _ = block.events
    if weight is not None:
        dst = np.where(weight > 0, dst, src)  # a weight of 0 is no edge, and nor is a self-loop
    rates = gives, takes, heals if heals.any() else None
    keys = random.integers(2**63, size=rounds)
    labels = _core.spread(src, dst, block.begin, block.end, one_way, first, *rates, keys, team)
    return TemporalGraph.from_parts(
        nodes=contacts.nodes,
        timeline=timeline,
        history=LabelHistory.from_matrix(labels.reshape(-1, size), 0, rounds, threads=team),
        block=block,
        dropped=contacts.dropped,
        features=None,
    )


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
        raise InputError(f"seeds must be a count, or positions in g.nodes, from 0 to {nodes - 1:,}")
    return ids
