"""Node ids of any size or text, numbered as they appear and sorted at the end."""

import re
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dynhom import _core
from dynhom.arrays import packed
from dynhom.cells import (
    Column,
    all_match,
    as_column,
    first_true,
    from_numpy,
    is_text,
    pc,
    text_array,
    text_buffers,
    to_numpy,
)
from dynhom.errors import CellError, InputError
from dynhom.threads import thread_count

Codes = NDArray[np.int32]
Index = TypeVar("Index", bound="IdIndex")
_NATURAL, _NEGATIVE, _TEXT = range(3)
_INTEGER = r"^(0|-?[1-9]\d{0,999})$"
# What pandas and spreadsheets make of an integer: 7.0, 1,007 or 1.23457E+15.
_REFORMATTED = r"^-?(\d+[.,]0+|[1-9]\d{0,2}([,. '\xa0]\d{3})+|\d[.,]\d+[eE]\+\d\d)$"


class IdIndex:
    """Gives each distinct id a code, from 0 up. The integer 7 and the text "7" are one id."""

    def __init__(self) -> None:
        self._table = _core.IdTable()

    def __len__(self) -> int:
        return len(self._table)

    def encode(self, ids: Any, threads: int | None = None, out: Codes | None = None) -> Codes:
        """The code of each id in a NumPy or Arrow column; new ids get the next codes."""
        threads = thread_count(threads)
        plain = type(ids) is np.ndarray and ids.dtype.kind in "iu" and ids.ndim == 1
        column = ids if plain else as_column(ids, "ids")
        codes = np.empty(len(column), np.int32) if out is None else out
        if plain:
            self._encode_integers(ids, codes, threads)
            return codes
        if column.null_count:
            raise CellError("an id is missing", first_true(column.is_null()))
        done = 0
        for chunk in filter(len, column.chunks):
            try:
                self._encode_chunk(chunk, codes[done : done + len(chunk)], threads)
            except CellError as error:
                error.row += done
                raise
            done += len(chunk)
        return codes

    def _encode_integers(self, ids: NDArray[Any], out: Codes, threads: int) -> None:
        self._table.encode_integers(native_integers(ids), out, threads)

    def _encode_chunk(self, chunk: Any, out: Codes, threads: int) -> None:
        kind = chunk.type
        if pa.types.is_integer(kind):
            self._encode_integers(to_numpy(chunk), out, threads)
        elif pa.types.is_floating(kind):
            self._encode_integers(_whole_numbers(to_numpy(chunk)), out, threads)
        elif kind in (pa.string(), pa.large_string()):
            self._table.encode_text(*text_buffers(chunk), out, threads)
        elif pa.types.is_dictionary(kind):
            # Categories that no row uses are not nodes.
            positions = to_numpy(chunk.indices)
            used = np.zeros(len(chunk.dictionary), bool)
            used[positions] = True
            present = np.flatnonzero(used)
            codes = np.zeros(len(used), np.int32)
            values = _as_text(chunk.dictionary) if is_text(kind.value_type) else chunk.dictionary
            codes[present] = self.encode(values.take(from_numpy(present)), threads)
            out[:] = positions
            _core.renumber(out, codes, threads)
        else:
            self._encode_chunk(_as_text(chunk), out, threads)

    def truncate(self, size: int) -> None:
        """Forget every id after the first `size`, as when a batch is rejected."""
        self._table.truncate(size)

    def ids(self) -> NDArray[Any]:
        """The id of each code."""
        nodes, rank = self.sorted()
        return nodes[rank]

    def texts(self) -> list[str]:
        """The id of each code, as text."""
        return list(text_array(*self._table.spell()).to_pylist())

    def sorted(self, threads: int | None = None) -> tuple[NDArray[Any], Codes]:
        """The ids in order, and each code's place among them.

        They are integers, in numerical order, if all of them are; otherwise all are text.
        """
        kinds, bits = self._table.contents()
        nodes = _integers(kinds, bits)
        if nodes is None:
            offsets, data = self._table.spell()
            text = text_array(offsets, data)
            if not _all_text_matches(text, kinds, _INTEGER):
                _refuse_twins(text, kinds, data)
                order = _core.text_order(offsets, data, thread_count(threads))
                return _core.text_objects(offsets, data, order), _inverse(order)
            nodes = np.array(list(map(int, text.to_pylist())), object)
        order = _order(nodes)
        return nodes[order], _inverse(order)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Plain numeric arrays from which `from_arrays` restores the same codes."""
        integers = _integers(*self._table.contents())
        if integers is not None:
            return {"integers": integers}
        return dict(zip(("offsets", "text"), self._table.spell(), strict=True))

    def encode_stored(self, arrays: dict[str, NDArray[Any]]) -> Codes:
        """The code here of each id that another index's `to_arrays` lists."""
        if "integers" in arrays:
            return self.encode(arrays["integers"])
        return self.encode(_stored_text(arrays["offsets"], arrays["text"]))

    @classmethod
    def from_arrays(cls: type[Index], arrays: dict[str, NDArray[Any]]) -> Index:
        index = cls()
        codes = index.encode_stored(arrays)
        if len(index) != len(codes):
            raise InputError("the stored ids are damaged: some of them repeat")
        return index

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_arrays, (self.to_arrays(),)


def native_integers(ids: NDArray[Any]) -> NDArray[Any]:
    """In a type that the core reads."""
    return packed(ids, {"i4": np.int32, "u8": np.uint64}.get(ids.dtype.str[1:], np.int64))


def _whole_numbers(values: NDArray[Any]) -> NDArray[np.int64]:
    exact_below = 2 ** (np.finfo(values.dtype).nmant + 1)
    wrong = (values != np.floor(values)) | (np.abs(values) >= exact_below)
    if wrong.any():
        row = int(np.argmax(wrong))
        fault = "may have been rounded" if abs(values[row]) >= exact_below else "is fractional"
        raise CellError(f"the float id {values[row]} {fault}; give ids as integers or text", row)
    return values.astype(np.int64)


def _as_text(chunk: Any) -> Any:
    if getattr(chunk.type, "extension_name", "") == "arrow.uuid":
        return pa.array(map(str, chunk.to_pylist()), pa.large_string())
    try:
        return chunk.cast(pa.large_string())
    except pa.ArrowException:
        raise InputError(f"ids must be integers or text, not {chunk.type}") from None


def _stored_text(offsets: NDArray[Any], data: NDArray[Any]) -> Any:
    try:
        text = text_array(np.ascontiguousarray(offsets, np.int64), np.ascontiguousarray(data))
        text.validate(full=True)
    except (pa.ArrowInvalid, ValueError):
        raise InputError("the stored ids are damaged: they are not valid text") from None
    return text


def _integers(kinds: NDArray[np.uint8], bits: NDArray[np.uint64]) -> NDArray[Any] | None:
    """The ids in one NumPy integer type, if there is one that holds them all."""
    widest = kinds.max(initial=_NATURAL)
    if widest == _TEXT:
        return None
    signed = bits.view(np.int64)
    if np.array_equal(signed < 0, kinds == _NEGATIVE):
        return signed
    return bits if widest == _NATURAL else None


def _order(numbers: NDArray[Any]) -> NDArray[Any]:
    """argsort; distinct integers that lie close together need no comparisons."""
    if not len(numbers) or numbers.dtype == object:
        return np.argsort(numbers)
    low = numbers.min()
    span = int(numbers.max()) - int(low) + 1
    if span > 4 * len(numbers):
        return np.argsort(numbers)
    places = np.full(span, -1, np.int32)
    places[numbers - low] = np.arange(len(numbers), dtype=np.int32)
    return places if span == len(numbers) else places[places >= 0]


def _inverse(order: NDArray[Any]) -> Codes:
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    return rank


def _all_text_matches(text: Column, kinds: NDArray[np.uint8], pattern: str) -> bool:
    """Whether the ids that are not 64-bit integers all match; the first usually settles it."""
    if kinds.max() == _TEXT and not re.match(pattern, text[int(kinds.argmax())].as_py()):
        return False
    return all_match(text.take(from_numpy(np.flatnonzero(kinds == _TEXT))), pattern)


def _refuse_twins(text: Column, kinds: NDArray[np.uint8], data: NDArray[np.uint8]) -> None:
    """One id that is written in two ways would silently be two nodes."""
    if _all_text_matches(text, kinds, _REFORMATTED):
        rounded = pc.match_substring(text, "+")
        if pc.any(rounded).as_py():
            raise InputError(
                f"the id {text[first_true(rounded)].as_py()!r} looks like a number that a "
                "spreadsheet has rounded; save the ids as text"
            )
        for marks in (r"[.,]0+$", r"[^-\d]"):
            _refuse_clash(text, pc.replace_substring_regex(text, marks, ""), "one number")
    if data.max(initial=0) >= 128:
        plain = pc.replace_substring(pc.utf8_normalize(text, "NFD"), "\u00a0", " ")
        _refuse_clash(text, plain, "one name")


def _refuse_clash(text: Column, plain: Column, what: str) -> None:
    changed = pc.not_equal(plain, text)
    odd, plain = text.filter(changed), plain.filter(changed)
    clashes = pc.is_in(text, plain)
    if pc.any(clashes).as_py():
        usual = text[first_true(clashes)]
        other = odd[first_true(pc.equal(plain, usual))]
        raise InputError(
            f"the ids {other.as_py()!a} and {usual.as_py()!a} look like {what} written in two "
            "ways; write the ids alike in every column and table"
        )
