"""Any text file either loads or raises InputError, and both of its parsers read it alike.

python tests/fuzz/fuzz_tables.py -max_total_time=600
"""

import contextlib
import io
import sys
from unittest import mock

import atheris

with atheris.instrument_imports(include=["dynhom"]):
    import dynhom as dh
    from dynhom import _core
    from dynhom.tables import assembly, delimited, lines, open_edges  # noqa: F401

PIECES = [
    *'0123-.,,,;|" \t\r\n\n\n\n#%ab\u00e9\u00a0\ufeff',
    *["src,dst,time\n", "node,time,label\n", "1,2,3\n", "1 2 3\n", "a,b\n", "NA", "2020-01-02"],
]


def cells(rows):
    return [list(map(str, column.to_pylist())) for column in rows.columns], rows.rejected != []


def check(raw):
    data = atheris.FuzzedDataProvider(raw)
    delimited.BLOCK_BYTES = data.PickValueInList([16, 4096])
    bad_rows, as_labels = data.PickValueInList(["error", "drop"]), data.ConsumeBool()
    text = "".join(PIECES[byte % len(PIECES)] for byte in data.ConsumeBytes(300))
    tables = [io.StringIO(text), {1: 0, 2: 1, 3: 1}]
    if as_labels:
        tables = [[(1, 2, 0), (2, 3, 3)], io.StringIO(text)]
    with contextlib.suppress(dh.InputError):
        dh.load(*tables, bad_rows=bad_rows)
    with contextlib.suppress(dh.InputError):
        part = open_edges(io.StringIO(text), src=0, dst=1, time=False).parts[0]
        for _, read in part.pieces([0, 1]):
            plain = read()
            with mock.patch.object(_core, "split_rows", return_value=None):
                assert cells(plain) == cells(read()), repr(text)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
