"""Layers of a linear GCN, on one step of a graph or on a SciPy matrix."""

from typing import Any

from numpy.typing import NDArray

from dynhom import _core
from dynhom.arrays import in_node_order, reals
from dynhom.edges import StepEdges, checked_events
from dynhom.errors import InputError, whole_number
from dynhom.formulas import MAX_LAYERS
from dynhom.snapshot import Snapshot
from dynhom.threads import thread_count


def propagate(
    graph: Any,
    x: Any,
    layers: int = 1,
    norm: str = "mean",
    *,
    self_loops: bool = True,
    all_layers: bool = False,
    threads: int | None = None,
) -> NDArray[Any]:
    """Average `x`, of shape (n,) or (n, d), over each node's neighbourhood, `layers` times.

    `graph` is `g[t]`, or a SciPy sparse matrix whose entry [i, j] weighs the edge from i to j and
    whose diagonal is ignored. `norm="symmetric"` is the normalisation of GCN and SGC. float32 stays
    float32. With `all_layers`, depths 0 to `layers` are stacked along a new first axis.

    >>> import dynhom as dh
    >>> g = dh.TemporalGraph([0, 1], [1, 2])
    >>> dh.propagate(g[0], [6.0, 0.0, 0.0]).tolist()
    [3.0, 2.0, 0.0]
    """
    threads = thread_count(threads)
    layers = checked_layers(layers, norm)
    edges = graph.step_edges if isinstance(graph, Snapshot) else _matrix_edges(graph, threads)
    values = reals(in_node_order(x, "x"), "x")
    if values.ndim not in (1, 2) or len(values) != edges.size or values.size == 0:
        raise InputError(
            f"x must have shape ({edges.size},) or ({edges.size}, d), with a row for each node, "
            f"not {values.shape}"
        )
    adjacency = edges.adjacency(threads)
    return run_layers(adjacency, values, layers, norm, self_loops, all_layers, threads)


def checked_layers(layers: int, norm: str) -> int:
    if norm not in ("mean", "symmetric"):
        raise InputError(f"norm must be 'mean' or 'symmetric', not {norm!r}")
    return whole_number(layers, "layers", least=0, most=MAX_LAYERS)


def run_layers(
    adjacency: _core.Adjacency,
    values: NDArray[Any],
    layers: int,
    norm: str,
    self_loops: bool,
    all_layers: bool,
    threads: int,
) -> NDArray[Any]:
    width = values.shape[1] if values.ndim == 2 else 1
    flat = adjacency.propagate(
        values, width, layers, norm == "symmetric", bool(self_loops), bool(all_layers), threads
    )
    return flat.reshape((layers + 1, *values.shape) if all_layers else values.shape)


def _matrix_edges(matrix: Any, threads: int) -> StepEdges:
    if not hasattr(matrix, "tocoo"):
        raise InputError(
            f"expected one step of a graph, g[t], or a SciPy sparse matrix, not "
            f"{type(matrix).__name__}"
        )
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix must be square, not of shape {matrix.shape}")
    entries = matrix.tocoo(copy=False)
    plain = getattr(matrix, "has_canonical_format", False) and (entries.data == 1).all()
    events, size, _ = checked_events(
        entries.row,
        entries.col,
        None if plain else entries.data,
        size=matrix.shape[0],
        directed=True,
        threads=threads,
    )
    return StepEdges(events, size)
