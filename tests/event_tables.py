"""Seeded random tables of edges and labels, and the check that two results agree."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import dynhom as dh
from streams import FIGURES

WINDOWS = [
    {"window": 10},
    {"window": 10, "origin": 3},
    {"window": 25, "step": 10},
    {"window": 4, "step": 10},
    {"window": "all", "step": 10},
    {"window": 7.5},
    {"window": [-5, 8, 20, 21, 45]},
    {"window": "10s", "time_unit": "s"},
]


@dataclass
class Tables:
    """Both are sorted by time. `options` are for `load`, and `scoring` for `homophily`."""

    edges: dict
    labels: dict
    options: dict
    scoring: dict

    @classmethod
    def random(cls, rng, events=400, nodes=25):
        ids = [np.arange(nodes), rng.permutation(nodes) * 10**10 - 7, np.arange(nodes).astype(str)]
        ids = ids[rng.integers(2)] if rng.random() < 0.7 else np.char.add("n", ids[2])
        src, dst = ids[(nodes * rng.random((2, events)) ** rng.choice([1, 4])).astype(int)]
        time = np.sort(rng.integers(-12, 60, events))
        time[time > 30] += rng.choice([0, 25])
        edges = {"src": src, "dst": dst, "time": time + rng.choice([0, 0.25]) * (time > 15)}
        if not (edges["time"] % 1).any():
            edges["time"] = time

        span = rng.choice([65, 120])
        cell = np.unique([*range(nodes - 3), *rng.integers(span * nodes, size=6 * nodes)])
        names = np.array([[0, 1], [5, 3, 9, 1], ["b", "a", "c"]][rng.integers(3)], object)
        label = names[rng.integers(len(names), size=len(cell))]
        label[cell < 30 * nodes] = names[rng.integers(2, size=np.count_nonzero(cell < 30 * nodes))]
        label[(rng.random(len(cell)) < 0.1) & (cell > nodes)] = None
        labels = {"node": ids[cell % nodes], "time": cell // nodes - 20, "label": label}

        options = {**WINDOWS[rng.integers(len(WINDOWS))], "directed": bool(rng.random() < 0.3)}
        options["weights"] = [None, None, "count", "w"][rng.integers(4)]
        if options["weights"] == "w":
            edges["w"] = rng.exponential(size=events) * (rng.random(events) > 0.1)
        if rng.random() < 0.2:
            options["expiry"] = 28
        elif rng.random() < 0.15:
            labels = {name: labels[name][: nodes - 3] for name in ("node", "label")}
        elif rng.random() < 0.15:
            del edges["time"]
        scoring = {
            "horizon": int(rng.choice([0, 1, 1, 2])),
            "among": names[0] if rng.random() < 0.3 else None,
            "average": rng.choice(["node", "edge"]).item(),
            "isolated": bool(rng.random() < 0.3),
        }
        return cls(edges, labels, options, scoring)

    def loaded(self):
        return dh.load(self.edges, self.labels, **self.options)

    def write_edges(self, folder, rng, files=6):
        """Several Parquet files, which are read as as many batches, in order of time or not."""
        table = pa.table(self.edges)
        if rng.random() < 0.5:
            table = table.take(rng.permutation(len(table)))
        folder.mkdir()
        for nth, rows in enumerate(np.array_split(np.arange(len(table)), files)):
            pq.write_table(table.take(rows), folder / f"{nth:03}.parquet")
        return folder


def rows_of(table, rows):
    return {name: column[rows] for name, column in table.items()}


def assert_close(found, expected, names=(*FIGURES, "carried")):
    np.testing.assert_array_equal(found.start, expected.start)
    for name in names:
        ours, theirs = getattr(found, name), getattr(expected, name)
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12, err_msg=name)


def assert_same_steps(results, expected, names=(*FIGURES, "carried")):
    """A result lacks the classes that had not come yet."""
    np.testing.assert_array_equal(np.concatenate([own.start for own in results]), expected.start)
    assert np.concatenate([own.reason for own in results]).tolist() == expected.reason.tolist()
    done = 0
    for result in filter(len, results):
        known = expected.classes.searchsorted(result.classes.astype(expected.classes.dtype))
        for name in names:
            theirs = getattr(expected, name)[done : done + len(result)]
            for axis in range(1, theirs.ndim):
                assert not np.nan_to_num(np.delete(theirs, known, axis)).any()
                theirs = theirs.take(known, axis)
            np.testing.assert_allclose(getattr(result, name), theirs, 1e-12, 1e-12, err_msg=name)
        done += len(result)
