"""The graphs of other libraries as tables of edges: networkx, SciPy and PyTorch Geometric."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from dynhom.errors import InputError
from dynhom.tables.sources import library_of, plain_ids


@dataclass(frozen=True)
class GraphTables:
    edges: dict[str, Any]  # src, dst, and maybe time and weight
    nodes: Any  # every node, with or without edges
    labels: Any = None  # those that the graphs carry


def graph_tables(source: Any, weights: Any, label: Any, directed: bool) -> GraphTables | None:
    """None if `source` is no such graph. In a sequence, the k-th graph has time k."""
    weight = None if weights == "count" else weights
    if library_of(source) == "torch_geometric":
        return _from_pyg(source, weight, label)
    timed = isinstance(source, list | tuple)
    graphs = source if timed else [source]
    if not graphs:
        return None
    if all(hasattr(graph, "adjacency") for graph in graphs):
        return _from_networkx(graphs, timed, weight, label, directed)
    if all(library_of(graph) == "scipy" for graph in graphs):
        return _from_scipy(graphs, timed, weights is not None, directed)
    return None


def is_plain_array(value: Any) -> bool:
    """Whether this is an array with no named columns, whose positions stand for nodes."""
    if isinstance(value, list) and value:
        return hasattr(value[0], "__array__") or isinstance(value[0], int | float)
    return library_of(value) == "torch" or (isinstance(value, np.ndarray) and not value.dtype.names)


def _from_pyg(data: Any, weight: Any, label: Any) -> GraphTables:
    def attribute(name: str) -> Any:
        if name not in data:
            raise InputError(f"the {type(data).__name__} has no attribute {name!r}")
        return data[name].detach().cpu().numpy()

    events = "src" in data
    src, dst = (attribute("src"), attribute("dst")) if events else attribute("edge_index")
    edges = {"src": src, "dst": dst}
    for name in ("t", "time"):
        if name in data:
            edges["time"] = attribute(name)
    if weight is not None:
        edges["weight"] = attribute(weight)
    labels = None
    if label is not None or "y" in data:
        values = attribute(label or "y")
        if values.shape[1:] not in ((), (1,)):
            raise InputError(
                "each node has a row of labels, and multi-label input is not supported"
            )
        labels = {"node": np.arange(len(values)), "label": values}
        if events:  # as in the JODIE data sets, an event's label is the state of its source
            labels = {"node": src, "time": attribute("t"), "label": values}
    return GraphTables(edges, np.arange(0 if events else data.num_nodes), labels)


def _from_scipy(matrices: Any, timed: bool, weighted: bool, directed: bool) -> GraphTables:
    import scipy.sparse

    steps = []
    for matrix in matrices:
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"an adjacency matrix must be square, not of shape {matrix.shape}")
        entries: Any = scipy.sparse.csr_array(matrix, copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        # A symmetric matrix lists each undirected edge twice, which would double its weight.
        if not directed and (entries != entries.T).nnz == 0:
            entries = scipy.sparse.triu(entries, format="csr")
        steps.append(entries.tocoo())
    edges = {
        "src": np.concatenate([step.row for step in steps]),
        "dst": np.concatenate([step.col for step in steps]),
    }
    if timed:
        edges["time"] = np.repeat(np.arange(len(steps)), [step.nnz for step in steps])
    if weighted:
        edges["weight"] = np.concatenate([step.data for step in steps])
    return GraphTables(edges, np.arange(max(step.shape[0] for step in steps)))


def _from_networkx(
    graphs: Any, timed: bool, weight: Any, label: Any, directed: bool
) -> GraphTables:
    steps = []
    for graph in graphs:
        view = graph.to_directed(as_view=True) if directed else graph
        steps.append(list(view.edges(data=weight or "weight", default=1)))
    if not any(steps):
        raise InputError("the graphs have no edges")
    src, dst, values = zip(*chain.from_iterable(steps), strict=True)
    edges = {"src": plain_ids(src), "dst": plain_ids(dst)}
    if timed:
        edges["time"] = np.repeat(np.arange(len(steps)), list(map(len, steps)))
    if weight is not None:
        edges["weight"] = values
    nodes = plain_ids(list(chain.from_iterable(graphs)))
    records = chain.from_iterable(graph.nodes(data=label or "label") for graph in graphs)
    labels = {"node": nodes, "label": [value for _, value in records]}
    if timed:
        labels["time"] = np.repeat(np.arange(len(graphs)), list(map(len, graphs)))
    return GraphTables(edges, nodes, labels if set(labels["label"]) != {None} else None)
