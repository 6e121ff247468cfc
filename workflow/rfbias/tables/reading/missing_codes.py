"""Numbers such as -999 that stand for a missing value without having been declared."""

import re
import shlex
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted
from rfbias.tables.frames import Variable, number_text
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.missing import as_numbers

Floats = NDArray[np.float64]

_NINES = r"9+[6-9]|9{2,}\.9+"
_NEGATIVE_NINES = re.compile(rf"-(?:{_NINES})")
_USUAL = re.compile(
    rf"-?(?:{_NINES}|7{{2,}}|8{{2,}}|6{{3,}}|3276[78]|65535|214748364[78])|-[7-9]|-9\.9+|-[1-9]00+"
)
_SMALLEST = 7
"""Nearer to zero, a repeated number is a real zero, a dummy or a level."""
_MOST_CODES = 6
_MANY_VALUES = 10
_STEPS_FROM_FEW_VALUES = 25
# How many times as far from the middle as the last real value a code lies.
_FAR = 3
_FAR_IF_UNUSUAL = 40
_ABSURD = 1e15
_REFUSALS = (7, 8, 9)
"""Surveys' codes for "refused" and "don't know", after a scale of one digit."""
_ROWS_AT_END_OF_SCALE, _MOST_REFUSED = 10, 0.25


def without_codes(
    variable: Variable, name: str, options: ReadingOptions, is_target: bool = False
) -> Variable:
    """A predictor with its codes as missing. A target's rows are not given up on a guess."""
    if variable.kind != "numeric" or variable.is_date:
        return variable
    codes = find_codes(variable.values, options)
    if is_target:
        codes = sorted({*codes, *_past_the_scale(variable.values, options)})
    if not codes:
        return variable
    is_code = np.isin(variable.values, codes)
    texts = [_text(code) for code in codes]
    entries = " ".join(shlex.quote(f"{name}={text}") for text in texts)
    found, rows = ", ".join(texts), counted(int(is_code.sum()), "row")
    if is_target:
        others = variable.values[~is_code]
        raise InputError(
            f"The target {name!r} is {found} in {rows}, apart from its other values "
            f"({np.nanmin(others):g} to {np.nanmax(others):g}). If that means missing, give "
            f"--missing {entries}; if it was measured, --not-missing {entries}."
        )
    note = (
        f"{found} was read as missing in {rows}, as it lies far outside the other values "
        f"(--not-missing {entries} keeps it)."
    )
    values = np.where(is_code, np.nan, variable.values)
    return replace(variable, values=values, note=f"{variable.note} {note}".lstrip())


def find_codes(values: Floats, options: ReadingOptions) -> list[float]:
    ends = (float(end.reduce(values)) for end in (np.fmin, np.fmax))
    if not any(abs(end) >= _SMALLEST and (end.is_integer() or _is_usual(end)) for end in ends):
        return []
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    low = _codes_at_start(distinct, counts)
    high = _codes_at_start(distinct[low:][::-1], counts[low:][::-1])
    codes = [*distinct[:low].tolist(), *distinct[len(distinct) - high :].tolist()]
    kept = as_numbers(options.not_missing)
    return [code for code in codes if code not in kept]


def _past_the_scale(values: Floats, options: ReadingOptions) -> list[float]:
    """Usual codes after a gap in a scale from 0 or 1, as 7 and 9 are after 0 to 3."""
    distinct, counts = np.unique(values[values >= 0], return_counts=True)
    if not len(distinct) or distinct[0] not in (0, 1):
        return []
    steps = int(np.cumprod(distinct == distinct[0] + np.arange(len(distinct))).sum())
    past = distinct[steps:].tolist()
    # A count thins out before it skips a value, while a scale ends at once.
    if not (2 <= steps <= _MANY_VALUES + 1 and counts[steps - 1] >= _ROWS_AT_END_OF_SCALE):
        return []
    are_codes = all(value in _REFUSALS or _is_usual(value) for value in past)
    if not are_codes or counts[steps:].sum() > _MOST_REFUSED * counts.sum():
        return []
    if counts[steps:].sum() == 1 and past[0] == distinct[steps - 1] + 2:
        return []  # one house of 8 bedrooms, after those of 6
    return [code for code in past if code not in as_numbers(options.not_missing)]


def _codes_at_start(distinct: Floats, counts: NDArray[np.intp]) -> int:
    """How many of the outermost values are codes. They are sorted from the outside in."""
    candidates = distinct[:-2][:_MOST_CODES].tolist()
    usual = next((at for at, x in enumerate(candidates) if not _is_usual(x)), len(candidates))
    for size in range(min(usual + 1, len(candidates)), 0, -1):
        code, rest = candidates[size - 1], distinct[size:]
        if size <= usual:
            # A positive code below the other values is as likely the lowest price.
            least = _FAR_IF_UNUSUAL if 0 < code < rest[0] else _FAR
            is_plausible = int(counts[:size].max()) > 1
        else:
            least = _FAR_IF_UNUSUAL
            # Where every value repeats, as a subject's does, repetition is no evidence.
            is_plausible = (
                counts[size - 1] > 2
                and code.is_integer()
                and abs(code) >= _SMALLEST
                and not _may_be_a_cap(code)
                and len(rest) >= _MANY_VALUES
                and counts[size - 1] > 2 * np.median(counts[size:])
            )
        if is_plausible and _is_far(code, int(counts[:size].sum()), rest, least):
            return size
    return 0


def _is_far(code: float, repeats: int, rest: Floats, least: float) -> bool:
    if code < 0 <= rest[0]:
        # The sign gives it away, however wide the other values range.
        step = np.median(np.diff(rest[:_MANY_VALUES]))
        if _NEGATIVE_NINES.fullmatch(_text(code)) or rest[0] - code > 8 * step:
            return True
    quartile, middle = np.quantile(rest, [0.25, 0.5])
    reach = abs(rest[0] - middle)
    # The heavier the tail and the fewer the repeats, the wider a gap that chance leaves.
    by_chance = (reach / abs(quartile - middle)) ** max(0.5, 3 / repeats)
    # A few values show no tail, so the gap must dwarf every step between them.
    steps = abs(code - rest[0]) / np.abs(np.diff(rest)).max()
    if len(rest) < _MANY_VALUES and steps < _STEPS_FROM_FEW_VALUES:
        return False
    return bool(abs(code - middle) > reach * max(least, by_chance))


def _may_be_a_cap(value: float) -> bool:
    """A limit such as 5000 or 8760 is as frequent as a code. Codes look typed, or absurd."""
    digits = _text(value)
    return 0 < value < _ABSURD and not ("1234567890".startswith(digits) or len(set(digits)) == 1)


def _is_usual(value: float) -> bool:
    return bool(_USUAL.fullmatch(_text(value)))


def _text(value: float) -> str:
    """Rounded, since single precision holds -999.9 as -999.90002."""
    return number_text(value) if value.is_integer() else f"{value:.7g}"
