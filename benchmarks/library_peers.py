"""Two-class dynamic and static homophily in SciPy, PyG, GraphBLAS, polars and DuckDB."""

from collections.abc import Callable
from functools import partial
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import torch
from graphblas import Matrix, Vector, dtypes, semiring
from scipy import sparse
from torch_geometric.utils import scatter, to_undirected

from numpy_peer import Array, group_by_step, over_steps, reduce_counts, without_loops
from workloads import Workload


def with_scipy(a: Array, b: Array, now: Array) -> tuple[Array, Array]:
    """Each node's degree, and its neighbours in class 1."""
    ends = (np.concatenate((a, b), dtype=np.int32), np.concatenate((b, a), dtype=np.int32))
    matrix = sparse.csr_array((np.ones(2 * len(a), bool), ends), (len(now), len(now)))
    return np.diff(matrix.indptr), matrix @ now.astype(np.int32)


def with_pyg(a: Array, b: Array, now: Array) -> tuple[Array, Array]:
    sender, receiver = to_undirected(torch.from_numpy(np.stack((a, b))), num_nodes=len(now))
    ones = scatter(torch.from_numpy(now)[sender].int(), receiver, dim_size=len(now))
    return torch.bincount(receiver, minlength=len(now)).numpy(), ones.numpy()


def with_graphblas(a: Array, b: Array, now: Array) -> tuple[Array, Array]:
    ends = (np.concatenate((a, b)), np.concatenate((b, a)))
    matrix = Matrix.from_coo(*ends, 1, dtypes.INT32, nrows=len(now), ncols=len(now))
    ones = matrix.mxv(Vector.from_dense(now.astype(np.int32)), semiring.plus_second)
    return matrix.reduce_rowwise().new().to_dense(0), ones.new().to_dense(0)


def step_by_step(count: Callable[..., tuple[Array, Array]], w: Workload) -> tuple[Array, ...]:
    steps = len(w.labels) - 1
    starts, *ends = group_by_step(w.time, steps, w.src, w.dst)

    def work(t: int) -> tuple[float, float]:
        pairs = without_loops(*(end[starts[t] : starts[t + 1]] for end in ends))
        degree, ones = count(*pairs, w.labels[t])
        active = np.flatnonzero(degree)
        degree, ones, now, target = (x.take(active) for x in (degree, ones, *w.labels[t : t + 2]))
        same, hits = (np.where(own == 1, ones, degree - ones) for own in (now, target))
        return reduce_counts(degree, same, hits, now, target)

    return over_steps(work, steps, len(w.src))


def with_polars(w: Workload) -> tuple[Array, ...]:
    size, labels, col = w.labels.shape[1], pl.lit(pl.Series(w.labels.ravel())), pl.col
    a, b = pl.min_horizontal("src", "dst"), pl.max_horizontal("src", "dst")
    pairs = (
        pl.LazyFrame({"src": w.src, "dst": w.dst, "time": w.time})
        .filter(col("src") != col("dst"))
        .select(key=((col("time") * size + a) * size + b).unique())
        .select(a=col("key") // size, b=col("key") // size**2 * size + col("key") % size)
        .collect()
        .lazy()
    )
    now, target, ones = labels.gather(col("a")), labels.gather(col("a") + size), col("ones")
    figures = (
        pl.concat([pairs, pairs.select(a="b", b="a")])
        .with_columns(heard=labels.gather(col("b")))
        .group_by("a")
        .agg(degree=pl.len(), ones=col("heard").sum())
        .select(
            step=col("a") // size,
            target=target,
            same=(ones / col("degree") - 1 + now).abs(),
            hits=((ones + now) / (col("degree") + 1) - 1 + target).abs(),
        )
        .group_by("step", "target")
        .agg(col("hits").mean(), col("same").sum(), pl.len())
        .group_by("step")
        .agg(dynamic=col("hits").mean(), static=col("same").sum() / col("len").sum())
        .sort("step")
        .collect()
    )
    return figures["dynamic"].to_numpy(), figures["static"].to_numpy()


def with_duckdb(w: Workload) -> tuple[Array, ...]:
    size, flat = w.labels.shape[1], w.labels.ravel()
    padded = np.concatenate((flat[size:], flat[:size]))
    connection = duckdb.connect()
    connection.register("edges", pa.table({"src": w.src, "dst": w.dst, "t": w.time}))
    connection.register("labels", pa.table({"id": np.arange(len(flat)), "y": flat, "z": padded}))
    figures = connection.execute(
        """
        with pairs as materialized (
            select distinct t * $n + least(src, dst) a, t * $n + greatest(src, dst) b
            from edges where src != dst),
        counts as (
            select a, count(*) degree, sum(y) ones
            from (from pairs union all select b, a from pairs) join labels on id = b group by a),
        classes as (
            select a // $n t, avg(abs((ones + y) / (degree + 1) - 1 + z)) hits,
                sum(abs(ones / degree - 1 + y)) same, count(*) nodes
            from counts join labels on id = a group by t, z)
        select avg(hits), sum(same) / sum(nodes) from classes group by t order by t
        """,
        {"n": size},
    ).fetchnumpy()
    return tuple(figures.values())


def contenders(w: Workload) -> dict[str, Callable[[], Any]]:
    counters = {"SciPy": with_scipy, "PyG": with_pyg, "GraphBLAS": with_graphblas}
    return {
        **{name: partial(step_by_step, count, w) for name, count in counters.items()},
        "polars": partial(with_polars, w),
        "DuckDB": partial(with_duckdb, w),
    }
