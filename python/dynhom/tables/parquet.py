"""A Parquet file, read by row groups."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dynhom.tables.parts import HEAD_ROWS, PIECE_ROWS, Piece, Rows, first_values


class ParquetPart:
    def __init__(self, name: str, location: Any) -> None:
        self.name, self._location = name, location
        with pq.ParquetFile(location) as file:
            self._metadata = file.metadata
            self._names: list[str] = file.schema_arrow.names
        self.names: list[str] | None = self._names
        self.width = len(self._names)
        self.size = self.row_estimate = self._metadata.num_rows

    def _open(self) -> Any:
        return pq.ParquetFile(
            self._location, metadata=self._metadata, buffer_size=1 << 20, pre_buffer=False
        )

    def head(self, position: int) -> list[Any]:
        with self._open() as file:
            for batch in file.iter_batches(HEAD_ROWS, columns=[self._names[position]]):
                return first_values(batch.column(0))
        return []

    def pieces(self, positions: Sequence[int], numbered: bool = False) -> Iterator[Piece]:
        names = [self._names[position] for position in positions]
        groups: list[int] = []
        rows = 0
        for group in range(self._metadata.num_row_groups):
            size = self._metadata.row_group(group).num_rows
            if groups and rows + size > PIECE_ROWS // 4:
                yield rows, partial(self._read, groups, names)
                groups, rows = [], 0
            if size <= 2 * PIECE_ROWS:
                groups.append(group)
                rows += size
                continue
            with self._open() as file:  # a huge group is streamed, to bound memory
                for batch in file.iter_batches(PIECE_ROWS, [group], names):
                    yield len(batch), partial(Rows, [pa.chunked_array([batch[n]]) for n in names])
        if groups:
            yield rows, partial(self._read, groups, names)

    def _read(self, groups: list[int], names: list[str]) -> Rows:
        with self._open() as file:
            table = file.read_row_groups(groups, names, use_threads=False)
        return Rows([table[name] for name in names])
