"""Dates as days since 1970-01-01, and clock times and durations as hours."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfbias.tables.frames import SECONDS_PER_DAY
from rfbias.tables.reading.texts import Cells, matches, to_floats

Floats = NDArray[np.float64]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?:{'|'.join(_MONTHS)})[a-z]*"
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>\d{{4}}|\d\d?|{_MONTH})(?:st|nd|rd|th)?[-/. ]+"
    rf"(?P<second>\d\d?|{_MONTH})(?:st|nd|rd|th)?[-/., ]+(?P<third>\d{{4}}|\d\d?)"
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt)?(?:(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_CLOCK = (
    r"^(?P<hour>[01]?\d|2[0-4])[:.](?P<minute>[0-5]\d)(?:[:.](?P<seconds>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>am|pm)?z?(?P<zone_hour>)(?P<zone_minute>)$"
)
_DURATION = (
    r"^(?:(?P<days>-?\d+) days?,? )?(?P<sign>[-+]?)(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?$"
)
_DOTTED = r"\d\d?\.\d\d\.\d\d"
_DOTTED_BUT_NO_DATE = r"00?\..*|\d+\.(?:00|3[2-9]|[45]\d)\..*"
_VERSION_OR_SECTION = r"\d\.\d+\.\d\d?|\d\d\.\d\.\d\d?"
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_FIRST_SHORT_YEAR = 1969  # As POSIX reads two-digit years.


def parse_dates(cells: Cells, order: str) -> tuple[Floats, list[str]]:
    """The day for each distinct text (NaN where it is none), and notes."""
    found = pc.extract_regex(pc.utf8_lower(cells.texts), _DATE)
    if found.null_count > len(found) / 2 or matches(cells.texts, _VERSION_OR_SECTION).any():
        return np.full(len(found), np.nan), []
    parts = _parts(found)
    first, second, third = (_number(parts[name]) for name in ("first", "second", "third"))
    readings = {
        "dmy": _day(third, second, first),
        "mdy": _day(third, first, second),
        "ymd": _day(first, second, third),
    }
    days = np.full(len(found), np.nan)
    undecided = found.is_valid().to_numpy(zero_copy_only=False)
    for spelling, evident in (
        ("ymd", matches(parts["first"], r"\d{4}")),
        ("mdy", matches(parts["first"], _MONTH)),
        ("ymd" if order == "ymd" else "dmy", matches(parts["second"], _MONTH)),
    ):
        days = np.where(undecided & evident, readings[spelling], days)
        undecided = undecided & ~evident
    notes = ["Dates were read as days since 1970-01-01 (--categorical keeps the text)."]
    if undecided.any():
        if order == "auto":
            day_first, month_first = (
                np.where(undecided, readings[key], np.nan) for key in ("dmy", "mdy")
            )
            order = _evident_order(cells, day_first, month_first)
        days = np.where(undecided, readings[order], days)
        notes.append(f"They are written {_ORDER_NAMES[order]} (--date-order).")
    return (days * SECONDS_PER_DAY + _seconds(parts)) / SECONDS_PER_DAY, notes


def parse_clock_times(cells: Cells) -> Floats:
    """The hours since midnight for each distinct text, or NaN where it is no clock time."""
    texts = pc.utf8_lower(cells.texts)
    found = pc.extract_regex(texts, _CLOCK)
    if found.null_count > len(found) / 2:
        return np.full(len(found), np.nan)
    is_time = found.is_valid().to_numpy(zero_copy_only=False)
    # 12.30 is a number, 10.03.04 a date, and 1:80 or 75:10 shows ratios or durations.
    is_dotted = matches(texts, _DOTTED) & is_time
    if not (is_dotted & matches(texts, _DOTTED_BUT_NO_DATE)).any():
        is_dotted[:] = False
    is_time = is_time & (is_dotted | matches(texts, r"\d+:.*|.*m"))
    if (matches(texts, r"\d+[:.]\d+[:.]?\d*") & ~is_time).any() or matches(texts, r"1:\d+").all():
        return np.full(len(found), np.nan)
    return np.where(is_time, _seconds(_parts(found)) / 3600, np.nan)


def parse_durations(cells: Cells) -> Floats:
    """The hours for each distinct text, such as 26:15 or 1 days 02:15:00, or NaN."""
    texts = pc.utf8_lower(cells.texts)
    found = pc.extract_regex(texts, _DURATION)
    if found.null_count > len(found) / 2 or matches(texts, r"1:\d+").all():  # titres
        return np.full(len(found), np.nan)
    parts = _parts(found)
    days, hours, minutes, seconds = (
        _number(parts[name]) for name in ("days", "hours", "minutes", "seconds")
    )
    clock = hours + minutes / 60 + np.nan_to_num(seconds) / 3600
    # Beside 1:02:10, 59:30 is minutes and seconds, as in a race's results.
    if np.isfinite(seconds).any() and not (hours[np.isnan(seconds)] >= 60).any():
        clock = np.where(np.isnan(seconds), clock / 60, clock)
    return 24 * np.nan_to_num(days) + np.where(matches(parts["sign"], "-"), -clock, clock)


def _parts(found: pa.StructArray) -> dict[str, pa.Array]:
    return {
        field.name: part.fill_null("")
        for field, part in zip(found.type, found.flatten(), strict=True)
    }


def _evident_order(cells: Cells, day_first: Floats, month_first: Floats) -> str:
    lead = np.isfinite(day_first).sum() - np.isfinite(month_first).sum()
    differing = np.abs(day_first - month_first) > 0
    if lead == 0 and differing.any():
        raise cells.error(
            differing, "could be day first or month first. Give --date-order dmy or mdy."
        )
    return "dmy" if lead >= 0 else "mdy"


def _number(part: pa.Array) -> Floats:
    """A month's name counts as its number."""
    month = pc.index_in(pc.utf8_slice_codeunits(part, 0, 3), pa.array(_MONTHS))
    digits = to_floats(part, matches(part, r"[-+]?[\d.]+"))
    return np.fmin(digits, month.to_numpy(zero_copy_only=False) + 1)


def _day(year: Floats, month: Floats, day: Floats) -> Floats:
    year = np.where(year < 100, (year - _FIRST_SHORT_YEAR) % 100 + _FIRST_SHORT_YEAR, year)
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64)
    start, end = (
        (months + step).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        for step in (0, 1)
    )
    exists = np.isfinite(year) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(exists, start + day - 1, np.nan)


def _seconds(parts: dict[str, pa.Array]) -> Floats:
    """The time of day, in UTC if a zone is given."""
    hour, minute, seconds, zone_hour, zone_minute = (
        np.nan_to_num(_number(parts[name]))
        for name in ("hour", "minute", "seconds", "zone_hour", "zone_minute")
    )
    hour = np.where(matches(parts["half"], "am|pm"), hour % 12, hour)
    hour += 12 * matches(parts["half"], "pm")
    return (hour - zone_hour) * 3600 + (minute - np.copysign(zone_minute, zone_hour)) * 60 + seconds
