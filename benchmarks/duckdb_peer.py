"""Dynamic and static homophily of two classes in DuckDB, from Parquet, under a memory limit.

    python benchmarks/duckdb_peer.py EDGES LABELS WINDOW MEMORY

It knows that every node is labelled from step 0 on. It groups the edges by step once and then works
a step at a time, which is faster than one query, whose aggregates spill.
"""

import sys
import tempfile
from typing import Any

import duckdb
import numpy as np

STEP = """
with pairs as materialized (
    select distinct a, b from edges where step = $step
), heard as materialized (
    select a, b, x.now as of_a, y.now as of_b
    from pairs join state x on a = x.node join state y on b = y.node
), counts as (
    select node, count(*) as degree, sum(label)::int as ones
    from (select a as node, of_b as label from heard union all select b, of_a from heard)
    group by node
)
select target, count(*),
       sum((if(target = 1, ones, degree - ones) + (now = target)::int) / (degree + 1)),
       sum(if(now = 1, ones, degree - ones) / degree)
from counts join state using (node) group by target
"""
LATEST = "(select node, arg_max(label, time) as label from labels where step = {} group by node)"


def homophily(edges: Any, labels: Any, window: int, memory: str) -> tuple[Any, Any]:
    with tempfile.TemporaryDirectory() as folder:
        config = {"memory_limit": memory, "temp_directory": folder}
        db = duckdb.connect(config={**config, "preserve_insertion_order": False})
        db.execute("set enable_progress_bar = false")
        db.execute(
            f"""copy (select time // {window} as step, least(src, dst)::int as a,
                             greatest(src, dst)::int as b from '{edges}' where src != dst)
                to '{folder}/edges' (format parquet, partition_by step, compression uncompressed);
            create view edges as from read_parquet('{folder}/edges/*/*', hive_partitioning = true);
            create table labels as select node::int as node, time, time // {window} as step,
                                          label::tinyint as label from '{labels}';
            create table state as select node, label as now, label as target
                                  from {LATEST.format(0)}"""
        )
        (last,), (last_label,) = (
            db.execute(f"select max(step) from {table}").fetchone() for table in ("edges", "labels")
        )
        figures = []
        for step in range(last + 1):
            db.execute(
                f"""create or replace table state as
                select node, target as now, coalesce(label, target) as target
                from state left join {LATEST.format(step + 1)} using (node)"""
            )
            _, nodes, dynamic, static = np.array(db.execute(STEP, {"step": step}).fetchall()).T
            mean = (dynamic / nodes).mean() if step < last_label else np.nan
            figures.append((mean, static.sum() / nodes.sum()))
        return tuple(np.array(figures).T)


if __name__ == "__main__":
    print("step,dynamic,static")
    columns = homophily(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4])
    for step, (dynamic, static) in enumerate(zip(*columns, strict=True)):
        print(f"{step},{dynamic},{static}")
