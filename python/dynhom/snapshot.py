"""One step of a graph, and the ways to hand it to other libraries."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dynhom.classes import UNKNOWN
from dynhom.edges import StepEdges
from dynhom.threads import thread_count

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

    from dynhom.graph import Graph


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """What `g[t]` returns. Nodes are positions in `g.nodes`."""

    graph: Graph
    row: int
    step_edges: StepEdges

    @property
    def start(self) -> Any:
        return self.graph.start[self.row]

    @property
    def labels(self) -> np.ma.MaskedArray[Any, Any]:
        """Each node's label at the end of the step, masked where it has none."""
        codes = self.graph.history.codes_at(self.row)
        classes = self.graph.classes if len(self.graph.classes) else np.zeros(1, np.int64)
        return np.ma.MaskedArray(classes[codes], codes == UNKNOWN)

    def edges(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The (src, dst) of the step's distinct edges; each undirected one is listed once."""
        matrix = self._by_receiver().tocoo()
        keep = slice(None) if self.graph.directed else matrix.row < matrix.col
        return matrix.row[keep], matrix.col[keep]

    def to_scipy(self, *, threads: int | None = None) -> csr_array:
        """The adjacency matrix, with no self-loops. Entry [i, j] is the edge from i to j."""
        matrix = self._by_receiver(threads)
        return matrix.tocsr() if self.graph.directed else matrix.T

    def to_pyg(self, *, threads: int | None = None) -> Any:
        """A PyTorch Geometric `Data`, in which `y` holds positions in `g.classes`, or -1.

        It has `edge_weight` if the graph is weighted, and `x` if it has features.
        """
        import torch
        from torch_geometric.data import Data

        graph, size = self.graph, self.step_edges.size
        matrix = self._by_receiver(threads).tocoo()
        arrays = {
            "edge_index": np.stack((matrix.row, matrix.col), dtype=np.int64),
            "y": graph.history.codes_at(self.row).astype(np.int64),
        }
        if graph.weighted:
            arrays["edge_weight"] = matrix.data.astype(np.float32)
        if graph.features is not None:
            arrays["x"] = graph.features.at(self.row, np.arange(size)).astype(np.float32)
        return Data(num_nodes=size, **{key: torch.from_numpy(own) for key, own in arrays.items()})

    def _by_receiver(self, threads: int | None = None) -> csc_array:
        from scipy.sparse import csc_array

        threads = thread_count(threads)
        starts, senders, weights = self.step_edges.adjacency(threads).compress(threads)
        size = self.step_edges.size
        narrow = starts.astype(np.int32) if len(senders) < 2**31 else starts
        return csc_array((weights, senders, narrow), shape=(size, size))

    def __repr__(self) -> str:
        events = len(self.step_edges.events.src)
        return f"<step {self.row} from {self.start}: {events:,} events>"
