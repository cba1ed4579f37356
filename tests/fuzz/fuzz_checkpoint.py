"""Any file is refused with an InputError, or gives a monitor that works.

    pip install atheris
    python tests/fuzz/fuzz_checkpoint.py -max_total_time=600

Random bytes would only ever test the checksum. So the input is a list of changes to the header and
the arrays of a good checkpoint, and the checksum is then made right.
"""

import json
import struct
import sys
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dynhom"]):
    import dynhom as dh
    import dynhom.monitoring.checkpoint
    import dynhom.monitoring.intake
    import dynhom.monitoring.settling

VALUES = [
    *(None, True, False, 0, 1, -1, 2, 3, 7, 1000, 10**6, 2**31, 2**62, -(2**63), 2**64, 10**400),
    *(0.5, -1e300, 1e300, 1e-300, float("nan"), float("inf"), "", "a", "0", "all", "1d", "1mo"),
    *("s", "ns", "count", "drop", "edge", "i4", "i8", "u8", "u2", "u1", "f8", "\ud800", "%Y"),
    *("datetime64[D]", "timedelta64[s]", "Asia/Kolkata", "2024-01-01", [], {}, [0], [0, 9], [[]]),
]
FOLDER = tempfile.TemporaryDirectory()
PATH = Path(FOLDER.name, "state")


def seed(times, ids, **options):
    monitor = dh.Monitor(**options)
    edges = {"src": ids[:4], "dst": ids[1:], "time": times, "w": [1, 2, 0.5, 1]}
    labels = {"node": ids[:4], "time": times, "label": [0, 1, None, 1]}
    monitor.update(edges, labels)
    monitor.save(PATH)
    data = PATH.read_bytes()
    end = 20 + struct.unpack_from("<Q", data, 12)[0]
    last_rows = ({name: column[-1:] for name, column in own.items()} for own in (edges, labels))
    return data[20:end], data[end:-4], *last_rows


SEEDS = [
    seed([0, 1, 4, 5], [0, 1, 2, 3, 0], lateness=1, expiry=3, isolated=True, default_label=0),
    seed([0.5, 1, 4, 5], list("abcde"), window="all", step=1, weights="w", directed=True),
    seed([f"2024-01-0{day}" for day in "1245"], [9, -1, 2**40, 3, 9], window="2d", step="1d"),
    seed([0, 1, 4, 5], list("abcda"), window=[0, 1, 3, 4, 9], among=0, weights="count"),
]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_one_input(data):
    given = atheris.FuzzedDataProvider(data)
    text, arrays, edges, labels = given.PickValueInList(SEEDS)
    header, arrays = json.loads(text), bytearray(arrays)
    for _ in range(given.ConsumeIntInRange(0, 3)):
        holder, key = given.PickValueInList(list(places(header)))
        if given.ConsumeIntInRange(0, 15):
            holder[key] = json.loads(json.dumps(given.PickValueInList(VALUES)))
        else:
            del holder[key]
    body = bytearray(json.dumps(header).encode())
    prefix = struct.pack("<8sIQ", b"DYNHOMCK", 1, len(body))
    while given.remaining_bytes():
        changed = arrays if given.ConsumeIntInRange(0, 7) else body
        changed[given.ConsumeIntInRange(0, len(changed) - 1)] = given.ConsumeIntInRange(0, 255)
    whole = prefix + body + arrays
    PATH.write_bytes(whole + struct.pack("<I", zlib.crc32(whole)))
    try:
        monitor = dh.Monitor.load(PATH, threads=1)
    except dh.InputError as error:
        if str(PATH) not in str(error):
            raise
        return
    with suppress(dh.InputError):
        monitor.update(edges, labels)
    monitor.save(PATH)
    with suppress(dh.InputError):
        monitor.close().columns()


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=24", *sys.argv[1:]], test_one_input)
    atheris.Fuzz()
