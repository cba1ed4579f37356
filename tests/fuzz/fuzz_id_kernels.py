"""The C++ that splits rows and numbers ids, against plain Python. Best on a sanitizer build.

python tests/fuzz/fuzz_id_kernels.py -max_total_time=600
"""

import contextlib
import sys
from itertools import pairwise

import atheris
import numpy as np

from dynhom import _core

PIECES = [*(bytes([byte]) for byte in b'0179-," \t\r\n\n\n#a\xe9\0'), b"12345678", b"922337203"]


def some_text(data, most):
    return b"".join(PIECES[byte % len(PIECES)] for byte in data.ConsumeBytes(most))


def split(data):
    separator, width = data.PickValueInList(list(" \t,")), data.ConsumeIntInRange(1, 3)
    text = some_text(data, 200) + b"\n"
    block = np.frombuffer(text + b"9" * _core.ROW_PADDING, np.uint8).copy()
    columns = _core.split_rows(block, len(text), separator, width, np.arange(width))
    if columns is None or b'"' in text:
        return
    mark = None if separator == " " else separator.encode()
    rows = [[cell.strip() for cell in line.split(mark)] for line in text.split(b"\n")]
    rows = [row for row in rows if any(row)]
    for position, (values, cells) in enumerate(columns):
        if cells is None:
            found = [b"%d" % value for value in values]
        else:
            found = [cells[a:b].tobytes() for a, b in pairwise(values)]
        assert found == [row[position] for row in rows]


def number(data):
    table, seen = _core.IdTable(), {}
    while data.remaining_bytes():
        count, threads = data.ConsumeIntInRange(0, 40), data.ConsumeIntInRange(1, 2)
        codes = np.empty(count, np.int32)
        if data.ConsumeBool():
            ids = np.array(data.ConsumeIntList(count, data.ConsumeIntInRange(1, 8)), np.int64)
            table.encode_integers(ids, codes, threads)
            texts = [b"%d" % value for value in ids]
        else:
            texts = [some_text(data, data.ConsumeIntInRange(0, 14)) for _ in range(count)]
            offsets = np.cumsum([0, *map(len, texts)])
            table.encode_text(offsets, np.frombuffer(b"".join(texts), np.uint8).copy(), codes, 1)
        assert codes.tolist() == [seen.setdefault(text, len(seen)) for text in texts]
        if data.ConsumeIntInRange(0, 7) == 7:
            seen = dict(list(seen.items())[: data.ConsumeIntInRange(0, len(seen))])
            table.truncate(len(seen))
    texts = list(seen)
    assert [texts[row] for row in _core.text_order(*table.spell(), 2)] == sorted(texts)


def misuse(data):
    """Arrays that contradict each other must raise, and never reach outside their memory."""

    def array(dtype):
        values = data.ConsumeIntListInRange(data.ConsumeIntInRange(0, 6), -1, 7)
        return np.array(values).astype(dtype)

    calls = [
        lambda: _core.IdTable().encode_text(array("i4"), array("u1"), array("i4"), 1),
        lambda: _core.text_order(array("i8"), array("u1"), 1),
        lambda: _core.text_objects(array("i8"), array("u1") & 127, array("i4")),
        lambda: _core.renumber(array("i4"), array("i4"), 1),
        lambda: _core.copy_small_ids(array("i8"), array("i4"), array("u1"), 1),
        lambda: _core.split_rows(
            np.full(20, 10, np.uint8), data.ConsumeInt(1), ",", data.ConsumeInt(1), array("i8")
        ),
    ]
    with contextlib.suppress(ValueError):
        data.PickValueInList(calls)()


def check(raw):
    data = atheris.FuzzedDataProvider(raw)
    data.PickValueInList([split, number, misuse])(data)


if __name__ == "__main__":
    atheris.instrument_all()
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
