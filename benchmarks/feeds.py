"""A seeded stream of any length, made a piece at a time."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from workloads import make_edges

Table = dict[str, Any]


class Feed:
    """Heavy-tailed degrees, shuffled ids and 30% repeats, as in `workloads`, in int64 columns.

    Every node has one of two labels at first, and 1% of them get a record in each later step.
    """

    WINDOW = 3600

    def __init__(self, nodes: int, per_step: int, batch: int = 1_000_000) -> None:
        self.nodes, self.per_step, self.batch = nodes, per_step, min(batch, per_step)
        self.rng = np.random.default_rng([nodes, per_step])
        self.ids = self.rng.permutation(nodes).astype(np.int32)

    def ends(self, events: int) -> Table:
        src, dst = make_edges(self.rng, events, self.nodes, ids=self.ids)
        return {"src": src.astype(np.int64), "dst": dst.astype(np.int64)}

    def labels(self, step: int) -> Table:
        count = self.nodes if step == 0 else max(self.nodes // 100, 1)
        node = self.rng.choice(self.nodes, count, replace=False) if step else np.arange(count)
        time = np.full(count, step * self.WINDOW)
        return {"node": node, "time": time, "label": self.rng.integers(2, size=count, dtype="i1")}

    def batches(self, step: int) -> Iterator[dict[str, Table]]:
        """One step, in order of time, as arguments for `Monitor.update`."""
        yield {"labels": self.labels(step)}
        shift = int(self.rng.integers(self.nodes))
        for src, dst, time in self._pattern:
            ends = (np.where(own < shift, own + self.nodes, own) for own in (src, dst))
            src, dst = (np.subtract(own, shift, dtype=np.int64) for own in ends)
            time = np.add(time, step * self.WINDOW, dtype=np.int64)
            yield {"edges": {"src": src, "dst": dst, "time": time}}

    @cached_property
    def _pattern(self) -> list[tuple[Any, ...]]:
        """Each step is these edges with the ids rotated, which is far quicker than drawing more."""
        pieces = []
        for begin in range(0, self.per_step, self.batch):
            place = np.arange(begin, min(begin + self.batch, self.per_step))
            time = (place * self.WINDOW // self.per_step).astype(np.int16)
            pieces.append((*make_edges(self.rng, len(place), self.nodes, ids=self.ids), time))
        return pieces

    def write(self, folder: Any, steps: int) -> tuple[Path, Path]:
        """Parquet files in which the edges are in no order. A repeat has its original's step."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        paths = Path(folder, "edges.parquet"), Path(folder, "labels.parquet")
        Path(folder).mkdir(parents=True, exist_ok=True)
        schema = pa.schema(dict.fromkeys(("src", "dst", "time"), pa.int64()))
        total = steps * self.per_step
        with pq.ParquetWriter(paths[0], schema) as writer:
            for begin in range(0, total, 1_000_000):
                size = min(1_000_000, total - begin)
                time = np.arange(size) * (steps * self.WINDOW) // size
                table = pa.table({**self.ends(size), "time": time})
                writer.write_table(table.take(self.rng.permutation(size)))
        labels = pa.concat_tables(pa.table(self.labels(step)) for step in range(steps))
        pq.write_table(labels, paths[1])
        return paths
