"""From files and frames to homophily, beside polars' reader followed by two-thread NumPy.

The peer is told each file's layout, and that integer ids run from 0; dynhom finds that out.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import dynhom as dh
import numpy_peer
from harness import Case
from workloads import make_workload

K, M = 1_000, 1_000_000
ORIGIN, HOUR = 1_600_000_000 // 3600 * 3600, 3600
Contenders = dict[str, Callable[[], Any]]


def make_tables(events: int, nodes: int, steps: int, ids: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Edges with times in seconds, an hour a step, and a log of label changes."""
    w = make_workload(events, nodes, steps)
    rng = np.random.default_rng(0)
    names = pl.Series(rng.choice(2**62, nodes, replace=False) if ids == "sparse" else range(nodes))
    if ids == "text":
        names = "user_" + names.cast(pl.String)
    elif ids == "long text":
        names = pl.Series(np.frombuffer(rng.bytes(16 * nodes).hex().encode(), "S32").astype(str))
    seconds = ORIGIN + np.arange(events) * (steps * HOUR) // events
    row, node = np.nonzero(np.diff(w.labels, axis=0, prepend=-1))
    edges = {"src": names[w.src], "dst": names[w.dst], "time": seconds}
    labels = {"node": names[node], "time": ORIGIN + row * HOUR, "label": w.labels[row, node]}
    return pl.DataFrame(edges), pl.DataFrame(labels)


def ours(edges: Any, labels: Any, rows: int, **options: Any) -> Any:
    h = dh.homophily(dh.load(edges, labels, **options))
    return h.dynamic[:rows], h.static[:rows]


def with_numpy(
    edges: Any, labels: Any, ids: Any, rows: int, window: int = HOUR, origin: int = ORIGIN
) -> Any:
    """`ids` holds the node numbers of src, dst and the labels."""
    src, dst, node = map(np.asarray, ids)
    label = np.asarray(labels["label"])
    matrix = np.full((rows + 1, int(node.max()) + 1), -1, np.int8)
    row = (np.asarray(labels["time"]) - origin) // window if "time" in labels.columns else 0
    matrix[row, node] = label
    for step in range(1, rows + 1):
        np.copyto(matrix[step], matrix[step - 1], where=matrix[step] < 0)
    step = (np.asarray(edges["time"]) - origin) // window if "time" in edges.columns else None
    return numpy_peer.homophily(src, dst, step, matrix, int(label.max()) + 1)


def as_they_are(edges: Any, labels: Any) -> Any:
    return edges["src"], edges["dst"], labels["node"]


def by_categories(edges: pl.DataFrame, labels: pl.DataFrame) -> Any:
    kind = pl.Categorical(pl.Categories.random())
    node = labels["node"].cast(kind)
    ends = edges.lazy().select(pl.col("src", "dst").cast(kind).to_physical()).collect()
    return ends["src"], ends["dst"], node.to_physical()


def by_enum(edges: pl.DataFrame, labels: pl.DataFrame) -> Any:
    kind = pl.Enum(labels["node"].unique())
    ends = edges.lazy().select(pl.col("src", "dst").cast(kind).to_physical()).collect()
    return ends["src"], ends["dst"], labels["node"].cast(kind).to_physical()


def by_join(edges: pl.DataFrame, labels: pl.DataFrame) -> Any:
    known = labels.select(id=pl.col("node").unique()).with_row_index("code")
    ids = pl.concat(as_they_are(edges, labels)).to_frame("id")
    codes = ids.join(known, "id", "left", maintain_order="left")["code"].to_numpy()
    return np.split(codes, [len(edges), 2 * len(edges)])


def by_factorize(edges: Any, labels: Any) -> Any:
    codes = pd.factorize(np.concatenate([np.asarray(ids) for ids in as_they_are(edges, labels)]))[0]
    return np.split(codes, [len(edges), 2 * len(edges)])


NUMBERINGS = {
    "integer": [as_they_are],
    "sparse": [by_join, by_factorize],
    "text": [by_categories, by_enum, by_join],
    "long text": [by_categories, by_enum, by_join],
}


def generated(form: str, ids: str, events: int, nodes: int, steps: int) -> Contenders:
    sources: Any = make_tables(events, nodes, steps, ids)
    folder = TemporaryDirectory()
    read: Any = {"CSV": pl.read_csv, "Parquet": pl.read_parquet, "Arrow": pl.from_arrow}.get(form)
    if form in ("CSV", "Parquet"):
        paths = [Path(folder.name, f"{name}.{form.lower()}") for name in ("edges", "labels")]
        for table, path in zip(sources, paths, strict=True):
            (table.write_csv if form == "CSV" else table.write_parquet)(path)
        sources = paths
    elif form != "polars":
        sources = [table.to_arrow() if form == "Arrow" else table.to_pandas() for table in sources]

    def peer(number: Any, _keep: object = folder) -> Any:
        edges, labels = sources if read is None else map(read, sources)
        return with_numpy(edges, labels, number(edges, labels), steps)

    library = "pandas" if form == "pandas" else "polars"
    return {
        "dynhom": partial(ours, *sources, steps, window=HOUR),
        **{
            f"{library} + NumPy" + f" ({number.__name__[3:]})" * (ids != "integer"): partial(
                peer, number
            )
            for number in NUMBERINGS[ids]
        },
    }


def collegemsg(data: Path) -> Contenders:
    files = data / "collegemsg/CollegeMsg.txt", data / "collegemsg/labels_simulated.csv"
    weeks = {"window": 604800, "origin": 1082040961}

    def peer() -> Any:
        names = ["src", "dst", "time"]
        edges = pl.read_csv(files[0], separator=" ", has_header=False, new_columns=names)
        labels = pl.read_csv(files[1])
        return with_numpy(edges, labels, as_they_are(edges, labels), 27, **weeks)

    return {"dynhom": partial(ours, *files, 27, **weeks), "polars + NumPy": peer}


def survey(folder: Path, name: str, rows: int, origin: int) -> Contenders:
    files = folder / "edges.csv", folder / name

    def peer() -> Any:
        edges, labels = map(pl.read_csv, files)
        ids = edges["source"], edges["target"], labels["node"]
        return with_numpy(edges, labels, ids, rows, 1, origin)

    return {"dynhom": partial(ours, *files, rows), "polars + NumPy": peer}


def importing() -> Contenders:
    cached = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}  # as in an installed package

    def start(module: str, pause: float = 0) -> None:
        subprocess.run([sys.executable, "-c", f"import {module}"], check=True, env=cached)
        time.sleep(pause)

    return {"dynhom": partial(start, "dynhom"), "NumPy + 100 ms": partial(start, "numpy", 0.1)}


def cases(data: Path | None) -> Iterator[Case]:
    def case(form: str, ids: str, events: int, target: float) -> Case:
        size = f"{events // M}M" if events >= M else f"{events:,}"
        prepare = partial(generated, form, ids, events, events // 10, 10)
        return Case(f"load, {form}, {ids} ids, {size} events", prepare, target, events=events)

    yield case("CSV", "text", 10 * M, 2)
    yield case("CSV", "integer", 10 * M, 1)
    yield case("Parquet", "integer", 10 * M, 1.5)
    yield case("Parquet", "sparse", 10 * M, 1.5)
    yield case("Parquet", "text", 3 * M, 1.5)
    yield case("CSV", "long text", 3 * M, 2)
    yield case("pandas", "integer", 10 * M, 2)
    yield case("Arrow", "integer", M, 2)
    yield case("Arrow", "sparse", 3 * M, 2)
    yield case("polars", "text", 3 * M, 2)
    for events in (K, 100 * K):
        yield case("CSV", "text", events, 1)
        yield case("Parquet", "integer", events, 1)
        yield case("pandas", "integer", events, 1)
    if data is not None:
        yield Case("load, CollegeMsg", partial(collegemsg, data), 1)
        yield Case("load, epigames", partial(survey, data / "epigames", "labels.csv", 14, 1), 1)
        kfamily = partial(survey, data / "kfamily", "labels_adopted.csv", 9, 1964)
        yield Case("load, kfamily", kfamily, 1)
        yield Case("load, actor", partial(survey, data / "actor", "labels.csv", 1, 0), 1)
    yield Case("import dynhom", importing, 1, tolerance=None)
