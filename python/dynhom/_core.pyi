from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.edges import Events
from dynhom.scoring import CoreScoring
from dynhom.tally import Cells

MAX_CLASSES: int
MAX_NODES: int
MAX_FORMULA_LAYERS: float
MAX_FORMULA_SCALE: float
MAX_WEIGHT: float

def max_threads() -> int: ...
def recycle(on: bool, /) -> None: ...
def limit_simd(widest: int, /) -> None: ...
def extent(values: NDArray[Any], threads: int, /) -> tuple[Any, Any, bool, bool]: ...
def survey_ends(src: NDArray[Any], dst: NDArray[Any], threads: int, /) -> tuple[int, int]: ...
def group_by_time(
    src: NDArray[Any],
    dst: NDArray[Any],
    weight: NDArray[np.float64] | None,
    ticks: NDArray[Any],
    bounds: NDArray[Any],
    threads: int,
    /,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64], NDArray[np.int64]]: ...
def encode_bytes(
    values: NDArray[Any], threads: int, /
) -> tuple[NDArray[Any], NDArray[np.uint8]] | None: ...
def count_bytes(
    matrix: NDArray[np.uint8], columns: int, threads: int, /
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...

class Labels:
    def look_ahead(
        self, row: int, nodes: NDArray[np.int32] | None, scoring: CoreScoring, threads: int, /
    ) -> tuple[NDArray[np.int16], NDArray[np.int16]]: ...
    def departures(self, threads: int, /) -> NDArray[np.uint8]: ...

class LabelMatrix(Labels):
    def __init__(
        self,
        matrix: NDArray[np.uint8],
        nodes: int,
        classes: int,
        code_of_byte: NDArray[np.int16],
        timeless: bool,
        /,
    ) -> None: ...

class LabelLog(Labels):
    def __init__(
        self,
        node: NDArray[np.int32],
        order: NDArray[np.int64],
        row: NDArray[np.int64],
        code: NDArray[np.int16],
        nodes: int,
        classes: int,
        default: int,
        last_row: int,
        threads: int,
        /,
    ) -> None: ...
    def conflict(self) -> int: ...
    def records(self) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int16]]: ...
    def census(self, rows: int, /) -> NDArray[np.int64]: ...

def exchange_slots(
    slot: NDArray[Any],
    sizes: NDArray[np.int64],
    nodes: NDArray[np.int32],
    given: NDArray[np.uint16],
    replaced: NDArray[np.uint16],
    /,
) -> None: ...
def mark_changing(
    slot: NDArray[Any],
    alias: NDArray[np.int32],
    nodes: NDArray[np.int32],
    replaced: NDArray[np.uint16],
    /,
) -> NDArray[np.int32]: ...
def aliased_labels(
    slot: NDArray[Any],
    code_of_slot: NDArray[np.int16],
    alias: NDArray[np.int32],
    changes: Labels,
    last_row: int,
    /,
) -> Labels: ...
def count_steps(
    events: Events,
    rows: NDArray[np.int64],
    begin: NDArray[np.int64],
    end: NDArray[np.int64],
    labels: Labels,
    scoring: CoreScoring,
    threads: int,
    /,
) -> list[Cells]: ...
def count_alone(
    rows: NDArray[np.int64],
    census: NDArray[np.int64],
    labels: Labels,
    scoring: CoreScoring,
    threads: int,
    /,
) -> list[Cells]: ...
def count_neighbors(
    events: Events, row: int, labels: Labels, threads: int, /
) -> NDArray[np.int64]: ...

class Adjacency:
    def __init__(self, events: Events, nodes: int, threads: int, /) -> None: ...
    def propagate(
        self,
        values: NDArray[Any],
        width: int,
        layers: int,
        symmetric: bool,
        self_loops: bool,
        keep_all: bool,
        threads: int,
        /,
    ) -> NDArray[Any]: ...
    def has_labelled_neighbor(
        self, codes: NDArray[np.int16], threads: int, /
    ) -> NDArray[np.bool_]: ...
    def chance_sums(
        self, now: NDArray[np.int16], target: NDArray[np.int16], classes: int, pooled: bool, /
    ) -> NDArray[np.float64]: ...
    def noise_kept(self, threads: int, /) -> NDArray[np.float64]: ...
    def compress(
        self, threads: int, /
    ) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]: ...

def active_adjacency(
    events: Events, nodes: int, threads: int, /
) -> tuple[NDArray[np.int32], Adjacency]: ...
def compare_scores(
    scores: NDArray[Any], side: NDArray[np.int8], columns: int, influence: bool, threads: int, /
) -> tuple[NDArray[np.float64], NDArray[np.float32]] | None: ...
def add_by_node(
    totals: NDArray[np.float32],
    nodes: NDArray[np.int32],
    terms: NDArray[np.float32],
    columns: int,
    weight: float,
    /,
) -> None: ...
def centre(
    inputs: NDArray[Any], target: NDArray[np.int16], width: int, classes: int, threads: int, /
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def project(
    inputs: NDArray[Any], weights: NDArray[np.float64], threads: int, /
) -> NDArray[np.float64]: ...
def solve_ridge(
    xx: NDArray[np.float64], xy: NDArray[np.float64], ridge: float, /
) -> NDArray[np.float64]: ...
def spread(
    src: NDArray[Any],
    dst: NDArray[Any],
    begin: NDArray[np.int64],
    end: NDArray[np.int64],
    directed: bool,
    first: NDArray[np.bool_],
    infectiousness: NDArray[np.float64],
    susceptibility: NDArray[np.float64],
    recovery: NDArray[np.float64] | None,
    keys: NDArray[np.int64],
    threads: int,
    /,
) -> NDArray[np.int8]: ...
def plant(
    nodes: int,
    degree: int,
    flip: NDArray[np.float64],
    agree_pos: NDArray[np.float64],
    agree_neg: NDArray[np.float64],
    key: int,
    threads: int,
    /,
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int8]]: ...
def formula(
    name: str, arguments: tuple[NDArray[np.float64], ...], size: int, threads: int, /
) -> tuple[NDArray[np.float64], bool]: ...

class IdTable:
    def __len__(self) -> int: ...
    def truncate(self, size: int, /) -> None: ...
    def encode_integers(self, ids: NDArray[Any], out: NDArray[Any], threads: int, /) -> None: ...
    def encode_text(
        self, offsets: NDArray[Any], text: NDArray[Any], out: NDArray[Any], threads: int, /
    ) -> None: ...
    def contents(self) -> tuple[NDArray[np.uint8], NDArray[np.uint64]]: ...
    def spell(self) -> tuple[NDArray[np.int64], NDArray[np.uint8]]: ...

def text_order(offsets: NDArray[Any], text: NDArray[Any], threads: int, /) -> NDArray[np.int32]: ...
def text_objects(
    offsets: NDArray[Any], text: NDArray[Any], order: NDArray[np.int32], /
) -> NDArray[np.object_]: ...

ROW_PADDING: int

def split_rows(
    block: NDArray[np.uint8], end: int, separator: str, width: int, wanted: NDArray[np.int64], /
) -> list[tuple[NDArray[np.int64], NDArray[np.uint8] | None]] | None: ...
def copy_small_ids(
    ids: NDArray[Any], out: NDArray[np.int32], seen: NDArray[np.uint8], threads: int, /
) -> bool: ...
def split_flat_json(lines: bytes, keys: list[str], /) -> list[tuple[NDArray[Any], ...]] | None: ...
def narrow_ids(ids: NDArray[Any], out: NDArray[np.int32], threads: int, /) -> int: ...
def renumber(codes: NDArray[np.int32], new_codes: NDArray[np.int32], threads: int, /) -> None: ...
