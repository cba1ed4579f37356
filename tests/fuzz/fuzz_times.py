"""Any times and windows, as text, give steps that hold the times or raise InputError.

python tests/fuzz/fuzz_times.py -max_total_time=600
"""

import contextlib
import sys
import warnings

import atheris
import numpy as np

with atheris.instrument_imports(include=["dynhom"]):
    from dynhom import InputError
    from dynhom.time import Clock, StepRule, expiry, rule, text  # noqa: F401

TIMES = [*"0129-.,/: TZe+", "2020-02-13", "01/02/2020", "10:30", "Feb", "PM", "1709337599", "0" * 9]
LENGTHS = [*"0137.-e", "0" * 9, "ns", "s", "min", "h", "d", "w", "mo", "y", "all"]
FORMATS = [None, None, None, "%d/%m/%Y", "%Y%m%d", "%H:%M:%S.%f", "%Y-%m-%d %z", "%"]


def check(raw):
    data = atheris.FuzzedDataProvider(raw)

    def spelled(pieces):
        count = data.ConsumeIntInRange(0, 4)
        return "".join(data.PickValueInList(pieces) for _ in range(count)) or None

    units = {
        "time_unit": data.PickValueInList([None, "s", "ns", "d"]),
        "tz": data.PickValueInList([None, "America/New_York", "Pacific/Apia"]),
        "time_format": data.PickValueInList(FORMATS),
    }
    times, labels = [spelled(TIMES) or "1", spelled(TIMES) or "2"], [spelled(TIMES) or "1"]
    steps = {"window": spelled(LENGTHS), "step": spelled(LENGTHS), "origin": spelled(TIMES)}
    lasts = spelled(LENGTHS)
    try:
        with contextlib.suppress(InputError):
            clock, ticks, label_ticks = Clock.read(times[: 1 + data.ConsumeBool()], labels, **units)
            span = ticks.min(), ticks.max()
            timeline = StepRule.choose(clock, *span, **steps).timeline(*span)
            rows = timeline.rows_of(ticks)
            assert (rows.min(), rows.max()) == (0, len(timeline) - 1)
            assert (ticks < timeline.upper[rows]).all()
            for side in (timeline.lower, timeline.upper):
                assert (side[1:] >= side[:-1]).all()
            assert (timeline.lower <= timeline.upper).all()
            timeline.rows_of(label_ticks)
            timeline.rows_of(expiry.expiry_records(clock, np.zeros(1), label_ticks, lasts)[1])
    except Exception:
        print(times, labels, units, steps, lasts)
        raise


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    rule.MAX_STEPS = 10_000
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
