import datetime as dt
import math
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynhom import InputError
from dynhom.time import Clock, StepRule

NEW_YORK = "America/New_York"


def steps(times, *, time_unit=None, time_format=None, tz=None, **rule):
    """The timeline of some times, and the row of each."""
    clock, ticks, _ = Clock.read(times, time_unit=time_unit, time_format=time_format, tz=tz)
    span = ticks.min(), ticks.max()
    timeline = StepRule.choose(clock, *span, **rule).timeline(*span)
    return timeline, timeline.rows_of(ticks).tolist()


def moments(*texts):
    return np.array(texts, "datetime64[ns]")


@pytest.mark.parametrize(
    ("times", "rule", "starts", "rows"),
    [
        ([0, 10, 24], {"window": 10}, [0, 10, 20], [0, 1, 2]),
        ([1, 7], {"window": 10, "origin": 5}, [-5, 5], [0, 1]),
        ([1, 7], {"window": "10", "origin": "5"}, [-5, 5], [0, 1]),
        ([1000, 1025], {"window": 10}, [1000, 1010, 1020], [0, 2]),
        ([-11, -10, -1], {"window": 10}, [-20, -10], [0, 1, 1]),
        ([3, 5], {}, [3, 4, 5], [0, 2]),
        ([3.0, 5.0], {}, [3, 4, 5], [0, 2]),
        ([0.1, 0.3], {"window": 0.1}, [0.1, 0.2, 0.3], [0, 2]),
        ([0, 1], {"window": 0.5}, [0, 0.5, 1], [0, 2]),
        ([1, 5, 9], {"window": [2, 4, 8]}, [2, 4], [-1, 1, 2]),
        ([1, 2], {"window": ["0.5", "1.5", "9"]}, [0.5, 1.5], [0, 1]),
    ],
)
def test_numbers_fall_in_their_steps(times, rule, starts, rows):
    timeline, found = steps(times, **rule)
    assert (timeline.start.tolist(), found) == (starts, rows)


def test_overlapping_and_cumulative_windows():
    timeline, _ = steps([0, 12], window=10, step=5)
    assert (timeline.lower.tolist(), timeline.upper.tolist()) == ([-5, 0, 5], [5, 10, 15])
    timeline, _ = steps([-7, 2], window="all", step=5)
    assert (timeline.lower <= -7).all()
    assert timeline.upper.tolist() == [-5, 0, 5]


@given(
    st.integers(-(2**63) + 10**6, 2**63 - 10**6),
    st.lists(st.integers(0, 300), min_size=1, max_size=5),
    st.fractions(Fraction(1, 4), 99, max_denominator=4),
    st.integers(-500, 500),
)
def test_integer_times_are_exact_at_any_size(base, offsets, window, shift):
    times, origin = [base + offset for offset in offsets], base + shift
    timeline, rows = steps(np.array(times), window=float(window), origin=origin)
    for time, row in zip(times, rows, strict=True):
        assert timeline.first_step + row == math.floor((time - origin) / window)
        assert int(timeline.lower[row]) <= time < int(timeline.upper[row])


@given(st.floats(0.001, 1000), st.floats(-1e9, 1e9), st.integers(-(10**6), 10**6))
def test_float_boundaries_agree_with_steps(window, origin, first):
    rule = StepRule.choose(Clock(floating=True), 0, 1, window=window, origin=origin)
    lower, upper = rule.bounds(first, first + 50)
    expected = np.arange(first, first + 51)
    np.testing.assert_array_equal(lower[1:], upper[:-1])
    np.testing.assert_array_equal(rule.step_of(lower), expected)
    np.testing.assert_array_equal(rule.step_of(np.nextafter(upper, -np.inf)), expected)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float64])
def test_plain_arrays_are_not_copied(dtype):
    times = np.arange(5, dtype=dtype)
    assert Clock.read(times)[1] is times


def test_the_last_second_of_a_day_stays_in_it():
    timeline, rows = steps([1709337599, 1709337600], window="1d", time_unit="s")
    assert (timeline.start.tolist(), rows) == ([1709251200, 1709337600], [0, 1])


@pytest.mark.parametrize("tz", [None, "Europe/London"])
def test_nanoseconds_never_pass_through_a_float(tz):
    midnight = 1709337600 * 10**9
    numbers = np.array([midnight - 1, midnight])
    text = ["2024-03-01T23:59:59.999999999", "2024-03-02"]
    assert steps(numbers, window="1d", time_unit="ns", tz=tz)[1] == [0, 1]
    assert steps(numbers.astype(str), window="1d", time_unit="ns", tz=tz)[1] == [0, 1]
    assert steps(numbers.view("datetime64[ns]"), window="1d", tz=tz)[1] == [0, 1]
    assert steps(text, window="1d", tz=tz)[1] == [0, 1]
    assert steps(list(map(pd.Timestamp, text)), window="1ns", tz=tz)[1] == [0, 1]


def test_days_start_at_local_midnight_across_a_clock_change():
    midnights = [dt.datetime(2024, 3, day, tzinfo=ZoneInfo(NEW_YORK)) for day in (9, 10, 11)]
    seconds = [int(midnight.timestamp()) for midnight in midnights]
    assert seconds[2] - seconds[1] == 23 * 3600
    timeline, _ = steps([seconds[0], seconds[2]], window="1d", time_unit="s", tz=NEW_YORK)
    assert timeline.start.tolist() == seconds
    zoned, _ = steps(pd.Series(midnights), window="1d", tz=NEW_YORK)
    assert zoned.start.astype("datetime64[s]").astype(int).tolist() == seconds
    naive, _ = steps(["2024-03-09 00:30", "2024-03-11 23:30"], window="1d", tz=NEW_YORK)
    np.testing.assert_array_equal(naive.start, moments("2024-03-09", "2024-03-10", "2024-03-11"))


@pytest.mark.parametrize("tz", ["UTC", NEW_YORK, "Asia/Kolkata", "Pacific/Auckland"])
@pytest.mark.parametrize(
    ("window", "period"), [("1d", "D"), ("1w", "W"), ("1mo", "M"), ("3mo", "Q"), ("1y", "Y")]
)
def test_calendar_steps_agree_with_pandas(tz, window, period):
    seconds = np.random.default_rng(0).integers(-(10**8), 17 * 10**8, 2000)
    wall = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(tz).tz_localize(None)
    expected = wall.to_period(period).asi8
    timeline, rows = steps(seconds, window=window, time_unit="s", tz=tz)
    np.testing.assert_array_equal(rows, expected - expected.min())
    np.testing.assert_array_equal(timeline.lower[1:], timeline.upper[:-1])


def test_hours_keep_their_length_and_quarter_days_follow_the_wall_clock():
    times = ["2024-11-02 22:00", "2024-11-03 07:00"]
    assert len(steps(times, window="1h", tz=NEW_YORK)[0]) == 11
    start = steps(times, window="6h", tz=NEW_YORK)[0].start
    np.testing.assert_array_equal(start, moments("2024-11-02T18", "2024-11-03", "2024-11-03T06"))
    start = steps(["2024-01-01 10:10"], window="1h", tz="Asia/Kolkata")[0].start
    np.testing.assert_array_equal(start, moments("2024-01-01T10"))


def test_months_from_the_end_of_a_month():
    timeline, _ = steps(["2024-02-01", "2024-04-01"], window="1mo", origin="2024-01-31")
    np.testing.assert_array_equal(timeline.start, moments("2024-01-31", "2024-02-29", "2024-03-31"))
    np.testing.assert_array_equal(timeline.lower[1:], timeline.upper[:-1])


@pytest.mark.parametrize("dtype", ["datetime64[D]", "datetime64[ms]", "timedelta64[D]"])
def test_start_has_the_type_of_the_times(dtype):
    assert steps(np.array([0, 9], dtype), window=dt.timedelta(days=1))[0].start.dtype == dtype


def test_a_partial_last_window_is_flagged():
    assert steps([0, 24], window=10)[0].partial_last
    assert not steps([0, 29], window=10)[0].partial_last
    assert not steps([0, 5])[0].partial_last
    assert steps(["2024-01-01", "2024-01-10"], window="1w")[0].partial_last
    assert not steps(["2024-01-01", "2024-01-14"], window="1w")[0].partial_last


@pytest.mark.parametrize(
    "text",
    [
        "2020-02-13T15:04:00",
        "2020-02-13 15:04",
        " 2020-02-13T15:04:00.000Z",
        "2020-02-13T10:04:00-05:00",
        "2020-02-13 15:04:00 UTC",
        "2020/2/13 15:04",
        "13/02/2020 15:04",
        "2/13/2020 3:04 PM",
        "13.02.2020 15:04:00",
        "13 February 2020 15:04",
        "Thu, 13 Feb 2020 15:04:00 GMT",
        "Feb 13th, 2020 3:04pm",
        "13-Feb-20 15:04",
    ],
)
def test_spellings_with_one_reading(text):
    assert steps([text], window="1min")[0].start[0] == np.datetime64("2020-02-13T15:04")


@pytest.mark.parametrize(
    ("text", "time_format", "expected"),
    [
        ("01/02/2020", "%d/%m/%Y", "2020-02-01"),
        ("01/02/2020", "%m/%d/%Y", "2020-01-02"),
        (20200131, "%Y%m%d", "2020-01-31"),
        ("1/2/2020 10:00:01.25", "%d/%m/%Y %H:%M:%S.%f", "2020-02-01T10:00:01.250"),
    ],
)
def test_time_format(text, time_format, expected):
    assert steps([text], window="1ms", time_format=time_format)[0].start[0] == moments(expected)


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [(["1,5", "2"], [1.5, 2]), (["1,082,040", "7"], [1082040, 7]), (["+3", "1e2"], [3, 100])],
)
def test_numbers_as_people_write_them(texts, numbers):
    assert Clock.read(texts)[1].tolist() == numbers


def test_numbers_and_dates_share_a_scale():
    _, edges, labels = Clock.read([86400.5], ["1970-01-02 00:00:00.5"], time_unit="s")
    assert edges == labels
    _, edges, labels = Clock.read([1, 2], [1.5])
    assert edges.dtype == labels.dtype == np.float64


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([1, 2], {"window": "1d"}, "time_unit"),
        ([1709337599, 1719337599], {}, "try window='7d' with time_unit='s'"),
        ([0.5, 2.25], {}, "try window="),
        ([0, 10**7], {"window": 1}, "10,000,001 steps.*limit is 1,000,000; try window=100000"),
        ([-(2**63), 2**63 - 1], {"window": 1}, "limit is 1,000,000"),
        ([2**63 - 1], {"window": 10}, "too far"),
        ([1e17, 1e17], {"window": 1}, "too short"),
        ([1709337599000], {"window": "1d", "time_unit": "s"}, "try time_unit='ms'"),
        ([1, 2], {"window": 0}, "positive"),
        ([1, 2], {"window": "5m"}, "minutes or months"),
        ([1, 2], {"window": "soon"}, "number or a duration"),
        ([1, 2], {"window": [3, 3]}, "increasing"),
        ([1, 2], {"window": [5, 6]}, "outside the boundaries"),
        ([1, 2], {"window": [0, 6], "origin": 1}, "alone"),
        ([1, 2], {"tz": "Mars/Olympus"}, "not a time zone"),
        ([1, np.nan], {"window": 1}, "NaN"),
        (["2020-01-01"], {"window": 7}, "must be a duration"),
        (["01/02/2020", "03/04/2020"], {"window": "1d"}, "time_format='%d/%m/%Y' or '%m/%d/%Y'"),
        (["13/02/2020", "02/13/2020"], {"window": "1d"}, "time_format"),
        (["30/02/2020"], {"window": "1d", "time_format": "%d/%m/%Y"}, "does not fit"),
        (["2020-02-30"], {"window": "1d"}, "'2020-02-30' is not"),
        (["2020-01-01T00:00Z", "2020-01-02"], {"window": "1d"}, "offset from UTC"),
        (["1,234"], {"window": 1}, "thousands or decimals"),
        (["1", "soon"], {"window": 1}, "'soon' is not"),
    ],
)
def test_faults_are_named(times, options, message):
    with pytest.raises(InputError, match=message):
        steps(times, **options)
