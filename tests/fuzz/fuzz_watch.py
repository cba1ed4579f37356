"""Any input to `dynhom watch` gives an InputError or steps, the same however it is cut in reads.

    pip install atheris
    python tests/fuzz/fuzz_watch.py -max_total_time=600

The input picks the keys and values of each line, or raw bytes to stand in for them.
"""

import json
import sys

import atheris

with atheris.instrument_imports(include=["dynhom"]):
    import dynhom as dh
    import dynhom.monitoring.intake
    import dynhom.tables.label_values
    import dynhom.time.text
    from dynhom.monitoring.follower import Follower

OPTIONS = [
    {"window": 2, "lateness": 1},
    {"window": 2, "bad_rows": "drop", "late": "drop"},
    {"window": "all", "step": 3, "weights": "w", "bad_rows": "drop", "late": "drop"},
    {"window": 2, "default_label": "0", "isolated": True, "expiry": 4, "late": "drop"},
    {"window": "2s", "time_unit": "s", "unknown": "-1", "bad_rows": "drop", "late": "drop"},
]
VALUES = [
    *(b"null", b"true", b"false", b"-1", b"1.0", b"2.5", b"1e400", b"NaN", b"1e-9", b"[]", b"{}"),
    *(b"9223372036854775807", b"-9223372036854775808", b"9" * 20, b"9" * 5000, b"1e30", b'""'),
    *(b'"a"', b'"1"', b'"007"', b'"7.0"', b'"nan"', b'"\\ud800"', b'"\\u0000"', b'"\xff"', b'" 3"'),
    *(b'"1970-01-01T00:00:05"', b'"1970-01-01T00:00:09.5Z"', b'"01/02/1970"', b"9007199254740993"),
]
SHAPES = [("src", "dst", "time", "w"), ("node", "time", "label"), ("node", "label"), ("src", "dst")]


def line(given, time):
    def value(key):
        choice = given.ConsumeIntInRange(0, 31)
        if choice == 31:
            return given.ConsumeBytes(given.ConsumeIntInRange(0, 12))
        if choice > 26:
            return given.PickValueInList(VALUES)
        return b"%d" % (
            time + choice % 3 if key == "time" else choice % (3 if key == "label" else 5)
        )

    shape = given.ConsumeIntInRange(0, 15)
    if shape == 15:
        return given.ConsumeBytes(given.ConsumeIntInRange(0, 30)) + b"\n"
    keys = SHAPES[shape % 2 if shape < 13 else shape - 11]
    return b"{%s}\n" % b",".join(b'"%s":%s' % (key.encode(), value(key)) for key in keys)


def watch(options, reads):
    written = []
    follower = Follower(dh.Monitor(threads=1, **options), written.append, replay=True)
    try:
        for data in reads:
            follower.take(data)
        follower.end(close=True)
    except dh.InputError:
        written.append(str(follower.position.lines))
    return list(map(json.loads, written))


def test_one_input(data):
    given = atheris.FuzzedDataProvider(data)
    options, lines = given.PickValueInList(OPTIONS), []
    while given.remaining_bytes():
        lines.append(line(given, len(lines)))
    assert watch(options, lines) == watch(options, [b"".join(lines)]), (options, lines)


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=64", "-len_control=0", *sys.argv[1:]], test_one_input)
    atheris.Fuzz()
