"""Times from text: numbers, ISO 8601, a given format, or another spelling that has one reading."""

import re
from datetime import datetime
from typing import Any

import pyarrow as pa

from dynhom.cells import (
    Column,
    all_match,
    first_non_number,
    first_true,
    parse_numbers,
    pc,
    try_cast,
)
from dynhom.errors import CellError, InputError

_DATE_AND_TIME = (
    r"(?i)^(?P<date>.*?)(?:(?:T|,? +|,? at )(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?[ \x{202f}]?(?P<half>[ap]\.?m\.?)?"
    r" ?(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)?)?$"
)
# Spellings of a date once its separators are spaces. Those in one group could be confused.
_DATE_FORMATS = (
    ("%Y %m %d",),
    ("%d %m %Y", "%m %d %Y"),
    ("%d %m %y", "%m %d %y", "%y %m %d"),
    ("%d %b %Y",),
    ("%b %d %Y",),
    ("%Y %b %d",),
    ("%d %b %y",),
    ("%Y %m",),
    ("%b %Y",),
)
_SLICE_ROWS = 1 << 18
_MOST_DATES = 400_000  # a thousand years of days


def parse_times(text: Column, time_format: str | None) -> Column:
    """Return numbers or timestamps; those with a zone are instants."""
    if time_format is None:
        times = try_cast(text, pa.int64())
        if times is not None:
            return times
    text = pc.utf8_trim_whitespace(text)
    if time_format is not None:
        return _with_format(text, time_format)
    times = _from_iso(text)
    if times is None:
        times = parse_numbers(text, "time")
    return _from_other_spellings(text) if times is None else times


def parse_if_plain(text: Column) -> Column:
    """Parse spellings that mean the same whatever the other batches hold; leave the rest."""
    times = try_cast(text, pa.int64())
    if times is None:
        times = _from_iso(text)
    if times is None:
        times = try_cast(text, pa.float64())
        if times is None or not (pc.max(pc.abs(times)).as_py() or 0) < 2**53:
            return text
    return times


def _from_iso(text: Column) -> Column | None:
    for unit in ("us", "ns"):
        for zone in (None, "UTC"):
            times = try_cast(text, pa.timestamp(unit, zone))
            if times is not None:
                return times
    return None


def _in_slices(function: Any, text: Column, *arguments: Any, **options: Any) -> Column:
    """Ctrl-C is noticed only between Arrow's calls."""
    slices = (text.slice(begin, _SLICE_ROWS) for begin in range(0, len(text), _SLICE_ROWS))
    results = (function(piece, *arguments, **options) for piece in slices)
    return pa.chunked_array([chunk for result in results for chunk in result.chunks])


def _with_format(text: Column, time_format: str) -> Column:
    if "%" not in time_format:
        raise InputError(f"time_format must be a pattern such as '%d/%m/%Y', not {time_format!r}")
    seconds, pattern, fractions = text, time_format, None
    if re.search(r"%S[.,]%f", time_format):  # Arrow's strptime knows no fractions
        digits = pc.struct_field(pc.extract_regex(text, r":\d\d[.,](?P<digits>\d{1,9})"), 0)
        fractions = pc.utf8_rpad(digits.fill_null(""), 9, "0").cast(pa.int64())
        seconds = pc.replace_substring_regex(text, r"(:\d\d)[.,]\d{1,9}", r"\1")
        pattern = re.sub(r"[.,]%f", "", time_format)
    times = _in_slices(pc.strptime, seconds, pattern, "s", error_is_null=True)
    if times.null_count == len(times) and (iso := _from_iso(text)) is not None:
        return iso  # the format is meant for the other table
    wrong = times.is_null()
    if "%Y" in pattern:  # C reads 20 as the year 20
        wrong = pc.or_kleene(wrong, pc.less(pc.year(times), 1000))
    if "%d" in pattern and "%z" not in pattern:  # and 30 February as 1 March
        wrong = pc.or_kleene(wrong, _overflows_month(seconds, times, pattern))
    if pc.any(wrong).as_py():
        row = first_true(wrong)
        raise CellError(
            f"the time {text[row].as_py()!r} does not fit time_format={time_format!r}", row
        )
    if fractions is None:
        return times
    return pc.add(times.cast(pa.timestamp("ns", times.type.tz)), fractions.cast(pa.duration("ns")))


def _overflows_month(text: Column, times: Column, pattern: str) -> Column:
    suspect = pc.and_(pc.less(pc.day(times), 4), pc.match_substring_regex(text, "29|30|31"))
    suspects = text.filter(suspect).unique().to_pylist()
    wrong = [value for value in suspects if _parse(value, pattern) is None]
    return pc.is_in(text, pa.array(wrong, text.type))


def _parse(value: str, pattern: str) -> datetime | None:
    try:
        return datetime.strptime(value, pattern)
    except (ValueError, re.error):
        return None


def _from_other_spellings(text: Column) -> Column:
    """Rewrite as ISO 8601. Dates recur, so each distinct one is parsed once."""
    if all_match(text[:1], r"^[+-]?\d+[.,]?\d*$"):
        raise _unreadable(text, first_non_number(text))
    parts = _in_slices(pc.extract_regex, text.cast(pa.string()), _DATE_AND_TIME)
    if parts.null_count:
        raise _unreadable(text, first_true(parts.is_null()))
    date, hour, minute, second, fraction, half, zone = parts.flatten()
    hours = pc.utf8_lpad(hour, 2, "0").cast(pa.int64())
    afternoon = pc.starts_with(half, "p", ignore_case=True)
    hours = pc.if_else(pc.and_(pc.not_equal(half, ""), pc.equal(hours, 12)), 0, hours)
    hours = pc.if_else(pc.and_(afternoon, pc.less(hours, 12)), pc.add(hours, 12), hours)
    has_zone = pc.not_equal(zone, "")
    if pc.any(has_zone).as_py() and not pc.all(has_zone).as_py():
        row = first_true(pc.not_equal(has_zone, has_zone[0]))
        raise CellError(
            f"of the times {text[0].as_py()!r} and {text[row].as_py()!r}, only one names its "
            "offset from UTC; give it for all times or for none",
            row,
        )
    zone = pc.replace_substring_regex(pc.utf8_upper(zone), "^(UTC|GMT)$", "Z")
    zone = pc.replace_substring_regex(zone, "^(UTC|GMT)", "")
    hour, minute, second = (
        pc.utf8_lpad(part, 2, "0") for part in (hours.cast(pa.string()), minute, second)
    )
    clock = pc.binary_join_element_wise(hour, minute, second, ":")
    iso = pc.binary_join_element_wise(
        _iso_dates(date, text), "T", clock, ".", pc.utf8_rpad(fraction, 1, "0"), zone, ""
    )
    times = _from_iso(iso)
    if times is None:
        valid = pc.match_substring_regex(clock, r"^([01]\d|2[0-3]):[0-5]\d:[0-5]\d$")
        raise _unreadable(text, max(first_true(pc.invert(valid)), 0))
    return times


def _iso_dates(dates: Column, text: Column) -> Column:
    distinct = dates.unique()
    spellings = [_simplified(value) for value in distinct[:_MOST_DATES].to_pylist()]
    furthest = 0
    for group in _DATE_FORMATS:
        readings = {}
        for pattern in group:
            days = []
            for spelling in spellings:
                day = _parse(spelling, pattern) or _parse(spelling, "%Y %m %d")
                if day is None or day.year < 1000:
                    break
                days.append(day.date().isoformat())
            furthest = max(furthest, len(days))
            if len(days) == len(distinct):
                readings[pattern] = days
        if "." in distinct[0].as_py() and group[0] in readings:  # dots mean the day comes first
            readings = {group[0]: readings[group[0]]}
        if len({tuple(days) for days in readings.values()}) > 1:
            raise _ambiguous(text, dates, readings)
        for days in readings.values():
            return pa.array(days).take(pc.index_in(dates, distinct))
    raise _unreadable(text, first_true(pc.equal(dates, distinct[furthest])))


def _simplified(date: str) -> str:
    date = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "", date.lower())
    date = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", date)
    return " ".join(word[:3] if word.isalpha() else word for word in re.findall(r"[^-/., ]+", date))


def _ambiguous(text: Column, dates: Column, readings: dict[str, list[str]]) -> CellError:
    example, date = text[0].as_py(), dates[0].as_py()
    mark = re.findall(r"[-/. ]", date)[0]
    clock = ""
    if example != date:
        twelve = example.lower().endswith("m")
        clock = (" %I:%M" if twelve else " %H:%M") + ":%S" * (example.count(":") > 1)
        clock += " %p" * twelve
    options = " or ".join(repr(pattern.replace(" ", mark) + clock) for pattern in readings)
    return CellError(
        f"dates such as {example!r} can be read in more than one way: give time_format={options}"
    )


def _unreadable(text: Column, row: int) -> CellError:
    return CellError(
        f"the time {text[row].as_py()!r} is not a number or a date like the others; correct it, "
        "or give time_format (such as '%d/%m/%Y %H:%M')",
        row,
    )
