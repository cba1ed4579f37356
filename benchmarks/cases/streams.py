"""scan, Monitor and watch at small and middle sizes. large_streams.py has the big runs."""

import io
import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.json

import duckdb_peer
import dynhom as dh
import numpy_peer
from dynhom.monitoring.follower import Follower
from dynhom.presentation.records import records
from feeds import Feed
from harness import Case

K, M = 1_000, 1_000_000
Contenders = dict[str, Callable[[], Any]]


def scanned(nodes: int, per_step: int, steps: int) -> Contenders:
    folder = tempfile.TemporaryDirectory()
    files = Feed(nodes, per_step).write(folder.name, steps)

    def ours(_keep: object = folder) -> Any:
        h = dh.homophily(dh.scan(*files, window=Feed.WINDOW, memory="1G"))
        return h.dynamic, h.static

    return {"dynhom": ours, "DuckDB": partial(duckdb_peer.homophily, *files, Feed.WINDOW, "1GiB")}


def numpy_monitor(batches: Iterable[dict[str, Any]], nodes: int) -> Any:
    """It knows that rows are sorted, that ids are positions, and that every node has a label."""
    waiting: dict[str, Any] = {"edges": defaultdict(list), "labels": defaultdict(list)}
    newest = dict.fromkeys(waiting, -1)
    target, figures = np.zeros(nodes, np.int8), []

    def apply(step: int) -> None:
        for piece in waiting["labels"].pop(step, ()):
            target[piece["node"]] = piece["label"]

    def finish(until: int) -> None:
        for step in range(len(figures), until):
            apply(step)
            now = target.copy()
            apply(step + 1)
            pieces = waiting["edges"].pop(step)
            ends = (np.concatenate([piece[end] for piece in pieces]) for end in ("src", "dst"))
            figures.append(
                numpy_peer.step_homophily(*numpy_peer.distinct_pairs(*ends), now, target, 2)
            )

    for batch in batches:
        for feed, table in batch.items():
            first, newest[feed] = (int(table["time"][at]) // Feed.WINDOW for at in (0, -1))
            cuts = table["time"].searchsorted(np.arange(first, newest[feed] + 2) * Feed.WINDOW)
            for step, (a, b) in enumerate(zip(cuts, cuts[1:], strict=False), first):  # noqa: RUF007
                waiting[feed][step].append({name: own[a:b] for name, own in table.items()})
        finish(min(newest["edges"], newest["labels"] - 1))
    finish(newest["edges"] + 1)
    dynamic, static = np.array(figures).T
    return dynamic[:-1], static


def monitored(nodes: int, per_step: int, steps: int, batch: int) -> Contenders:
    feed = Feed(nodes, per_step, batch)
    batches = [own for step in range(steps) for own in feed.batches(step)]

    def ours() -> Any:
        m = dh.Monitor(window=Feed.WINDOW)
        results = [*filter(len, (m.update(**own) for own in batches)), m.close()]
        dynamic = np.concatenate([h.dynamic for h in results])
        return dynamic[:-1], np.concatenate([h.static for h in results])

    return {"dynhom": ours, "NumPy": partial(numpy_monitor, batches, nodes)}


def watched(nodes: int, per_step: int, steps: int) -> Contenders:
    feed = Feed(nodes, per_step)
    tables = [
        table for step in range(steps) for own in feed.batches(step) for table in own.values()
    ]
    stream = "".join(json.dumps(row) + "\n" for table in tables for row in records(table)).encode()

    def reads() -> Iterator[bytes]:
        file = io.BytesIO(stream)
        return iter(lambda: file.read(1 << 20) + file.readline(), b"")

    def ours() -> Any:
        lines: list[str] = []
        follower = Follower(dh.Monitor(window=Feed.WINDOW), lines.append, replay=False)
        for data in reads():
            follower.take(data)
        follower.end(close=True)
        rows = list(map(json.loads, lines))
        return [row["dynamic"] for row in rows[:-1]], [row["static"] for row in rows]

    def with_arrow(data: bytes) -> dict[str, Any]:
        table, batch = pyarrow.json.read_json(io.BytesIO(data)), {}
        for name, keys in (("edges", ("src", "dst")), ("labels", ("node", "label"))):
            if keys[0] in table.column_names:
                own = table.select([*keys, "time"]).drop_null()
                batch[name] = {key: own[key].to_numpy() for key in own.column_names}
        return batch

    return {
        "dynhom": ours,
        "Arrow and NumPy": lambda: numpy_monitor(map(with_arrow, reads()), nodes),
    }


def cases(data: Path | None) -> Iterator[Case]:
    for name, size in [("50k", (2 * K, 5 * K, 10)), ("5M", (200 * K, 250 * K, 20))]:
        yield Case(f"scan: {name} unsorted events from Parquet", partial(scanned, *size))
    for name, size in [
        ("20M events, 1M nodes, batches of 1M", (M, M, 20, M)),
        ("5M events, 200k nodes, batches of 20k", (200 * K, 100 * K, 50, 20 * K)),
        ("1M events, 15M labels, 5M nodes, 200 steps", (5 * M, 5 * K, 200, 5 * K)),
    ]:
        yield Case(f"Monitor: {name}", partial(monitored, *size))
    small = partial(monitored, 2 * K, 2 * K, 50, K)
    yield Case("Monitor: 100k events, 2k nodes, batches of 1k", small, 1)
    yield Case("watch: 500k lines", partial(watched, 20 * K, 24 * K, 20), 1)
