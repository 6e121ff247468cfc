"""Which values mean missing."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rfbias.errors import InputError
from rfbias.tables.frames import Variable
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.names import as_position, find_column, fold
from rfbias.tables.reading.texts import Cells, Mask, is_among, matches

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_MISSING_ANYWHERE = {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "?", "."}
_MISSING_ANYWHERE |= _SPREADSHEET_ERRORS
MAYBE_LEVELS = {"none", "missing", "unknown", "-", "--", "\u2013", "\u2014"}
"""Real answers among categories, and gaps among numbers or dates."""
MISSING_AMONG_NUMBERS = _MISSING_ANYWHERE | MAYBE_LEVELS


def options_by_column(options: ReadingOptions, names: list[str]) -> list[ReadingOptions]:
    """For each column, the options with just the missing values that apply to it, all bare."""
    missing = _by_column(options.missing, names, "--missing")
    real = _by_column(options.not_missing, names, "--not-missing")

    def for_column(at: int | None) -> ReadingOptions:
        own_real = real.get(at, []) if at is not None else []
        shared = [value for value in missing[None] if value not in own_real]
        return options.model_copy(
            update={
                "missing": shared + (missing.get(at, []) if at is not None else []),
                "not_missing": real[None] + own_real,
            }
        )

    usual = for_column(None)
    return [for_column(at) if at in missing or at in real else usual for at in range(len(names))]


def missing_among_numbers(cells: Cells, options: ReadingOptions) -> Mask:
    return is_among(cells.texts, [*MISSING_AMONG_NUMBERS, *options.missing])


def missing_among_levels(cells: Cells, options: ReadingOptions, real: list[str]) -> Mask:
    usual = is_among(cells.texts, _MISSING_ANYWHERE)
    return is_declared(cells.texts, options) | (
        usual & ~is_among(cells.texts, [*options.not_missing, *real])
    )


def is_declared(texts: pa.Array, options: ReadingOptions) -> Mask:
    """A level written 2.0 is shown as 2, so that is how users name it."""
    whole = [f"{value}.0" for value in options.missing]
    return is_among(texts, [*options.missing, *whole])


def na_is_a_code(cells: Cells) -> bool:
    """Beside EU and AS, or DE and ZA, NA is North America or Namibia."""
    others = cells.texts.filter(~is_among(cells.texts, _MISSING_ANYWHERE))
    return bool(matches(others, "[A-Z]{2,5}").all() and matches(others, "[A-Z]{2}").sum() > 1)


def without_unknown(variable: Variable, options: ReadingOptions) -> Variable:
    """With levels such as "Unknown" as missing: they mix all the others. "None" is an answer."""
    if variable.kind == "numeric":
        return variable
    levels = Cells.of("", pa.array(variable.labels, pa.string()), str)
    real = [*options.not_missing, *(["NA"] if na_is_a_code(levels) else [])]
    is_unknown = is_among(levels.texts, [*_MISSING_ANYWHERE, "unknown", "missing"])
    unknown = np.flatnonzero((is_unknown & ~is_among(levels.texts, real))[levels.codes])
    return replace(
        variable, values=np.where(np.isin(variable.values, unknown), np.nan, variable.values)
    )


def as_numbers(values: list[str]) -> list[float]:
    """So that -999 also covers -999.0, and -99.9 what single precision makes of it."""
    numbers = []
    for value in values:
        with suppress(ValueError), np.errstate(over="ignore"):
            numbers += [float(value), float(np.float32(value)) if "." in value else float(value)]
    return numbers


def _by_column(entries: list[str], names: list[str], option: str) -> dict[int | None, list[str]]:
    """The values for each column's position, and under None those for all columns."""
    values: dict[int | None, list[str]] = {None: []}
    for entry in entries:
        position, value = _split(entry, names, option)
        values.setdefault(position, []).append(value)
    return values


def _split(entry: str, names: list[str], option: str) -> tuple[int | None, str]:
    """Names and values may both contain `=`, so the longest name that fits wins."""
    signs = [at for at, character in enumerate(entry) if character == "="]
    folded = set(map(fold, names)) if signs else set()
    for at in reversed(signs):
        if fold(entry[:at]) in folded or as_position(entry[:at], len(names)) is not None:
            return find_column(entry[:at], names, option), entry[at + 1 :]
    column, sign, value = entry.partition("=")
    if not sign or not any(map(str.isalnum, column)):  # Such as <=5.
        return None, entry.removeprefix("*=")
    try:
        return find_column(column, names, f"{option} {entry}"), value
    except InputError as error:
        raise InputError(f"{error} For that value in all columns, write '*={entry}'.") from None
