"""The seven GNNs, from PyTorch Geometric's layers, and the form of the graph that each reads."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
import torch_geometric.nn as pyg
from torch import Tensor, nn

MODELS = ("GCN", "SGC", "GIN", "GraphSAGE", "GCNII", "FAGCN", "GAT")
WIDTH = 32


class SymmetricProduct(torch.autograd.Function):
    """``matrix @ x``. PyTorch's own gradient sorts the matrix into its transpose every time."""

    @staticmethod
    def forward(context: Any, matrix: Tensor, x: Tensor) -> Tensor:
        context.matrix = matrix
        return matrix @ x

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix @ gradient


class Undirected:
    def message_and_aggregate(self, adj_t: Tensor, x: Tensor) -> Tensor:
        return SymmetricProduct.apply(adj_t, x[0] if isinstance(x, tuple) else x)


class GCN(Undirected, pyg.GCNConv): ...


class GCNII(Undirected, pyg.GCN2Conv): ...


class GIN(Undirected, pyg.GINConv): ...


class Network(nn.Module):
    """`depth` graph layers that end in each node's log-odds."""

    def __init__(self, model: str, depth: int, columns: int) -> None:
        super().__init__()
        # Without a head, a GCN of one layer would be linear, and depth would add more than hops.
        widths = [columns] + [WIDTH] * (depth - 1) + [WIDTH if model == "GCN" else 1]
        self.layers = nn.ModuleList(_layer(model, *widths[at : at + 2], at) for at in range(depth))
        if model in ("GCN", "GAT"):
            # From their default of zero, deeper networks often stall at an AUROC near 0.53.
            for layer in self.layers if model == "GCN" else self.layers[:-1]:
                nn.init.uniform_(layer.bias, -0.5, 0.5)
        self.activation = nn.Identity() if model in ("SGC", "FAGCN") else nn.ReLU()
        self.embed, self.head = None, nn.Identity()
        if model == "SGC":
            self.head = nn.Linear(columns, 1)
        elif model in ("GCNII", "FAGCN"):  # these feed an embedding of the features to every layer
            self.embed = nn.Sequential(nn.Linear(columns, WIDTH), nn.ReLU())
        if model in ("GCN", "GCNII", "FAGCN"):
            self.head = nn.Sequential(self.activation, nn.Linear(WIDTH, 1))

    def forward(self, x: Tensor, graph: tuple[Tensor, ...]) -> Tensor:
        if self.embed is not None:
            x = self.embed(x)
            graph = (x, *graph)
        for at, layer in enumerate(self.layers):
            x = layer(self.activation(x) if at else x, *graph)
        return self.head(x).squeeze(1)


def _layer(model: str, inputs: int, outputs: int, position: int) -> nn.Module:
    match model:
        case "GCN":
            return GCN(inputs, outputs, normalize=False)
        case "SGC":
            return pyg.SimpleConv()
        case "GIN":
            return GIN(pyg.MLP([inputs, WIDTH, outputs], norm=None))
        case "GraphSAGE":
            return pyg.SAGEConv(inputs, outputs, aggr="sum")  # the matrix holds the mean's weights
        case "GCNII":
            return GCNII(WIDTH, alpha=0.1, theta=0.5, layer=position + 1, normalize=False)
        case "FAGCN":
            return pyg.FAConv(WIDTH, eps=0.1, add_self_loops=False, normalize=False)
        case _:
            return pyg.GATConv(inputs, outputs, add_self_loops=False)


def graph_input(model: str, adjacency: sp.csr_array) -> tuple[Tensor, ...]:
    """Normalise once, where the layers would do it again at every update."""
    if model not in ("GIN", "GraphSAGE"):
        adjacency = adjacency + sp.eye_array(adjacency.shape[0])
    degree = adjacency.sum(axis=1)
    if model == "GraphSAGE":
        adjacency = sp.diags_array(1 / degree) @ adjacency
    elif model != "GIN":
        adjacency = sp.diags_array(degree**-0.5) @ adjacency @ sp.diags_array(degree**-0.5)
    matrix = sp.csr_array(adjacency, dtype=np.float32).sorted_indices()
    if model in ("GAT", "FAGCN"):
        edges = torch.from_numpy(np.array(matrix.tocoo().coords[::-1], np.int64))
        return (edges,) if model == "GAT" else (edges, torch.from_numpy(matrix.data))
    parts = matrix.indptr, matrix.indices, matrix.data
    return (torch.sparse_csr_tensor(*parts, size=matrix.shape, check_invariants=False),)
