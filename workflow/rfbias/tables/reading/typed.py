"""Files and frames whose types are trusted, except for measurements held as text."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.tables.frames import SECONDS_PER_DAY, Variable, check_finite, encode
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.columns import FEW_LEVELS, read_column
from rfbias.tables.reading.limits import is_identifier
from rfbias.tables.reading.missing import as_numbers, is_declared
from rfbias.tables.reading.numbers import Convention, Mark
from rfbias.tables.reading.source import Request
from rfbias.tables.reading.texts import Cells, matches, tidy

_EXACT_IN_FLOATS = 2.0**53
_NAME_OF_CODES = re.compile(
    r"(?i:(?:^|[^a-z])(?:id|key|no|nr|zip|fips)|code)$|[a-z]I[dD]$|^(?i:id)[^a-z]"
)


@dataclass
class TypedSource:
    names: list[str]
    arrays: list[Any]
    facts: list[str]
    row_names: int | None = None

    @property
    def rows(self) -> int:
        return len(self.arrays[0])

    def read(
        self, position: int, rows: NDArray[np.intp], request: Request, options: ReadingOptions
    ) -> Variable:
        name, array = self.names[position], self.arrays[position]
        whole = encode(array)
        if request.kind != "numeric" and _merges_integers(array, whole):
            whole = encode(as_categories(array))
        whole = _without_declared_missing(whole, options)
        variable = replace(whole, values=whole.values[rows])
        if variable.kind == "numeric" and request.kind in ("auto", "numeric"):
            check_finite(whole.values, name)
            return variable
        variable = variable.as_levels()
        if request.kind == "categorical":
            return replace(variable, kind="categorical", note="")
        if request.kind == "auto" and (
            isinstance(array.dtype, pd.CategoricalDtype)
            or len(variable.categories) <= FEW_LEVELS
            or (request.is_target and options.task == "classification")
        ):
            return variable
        labels = tidy(pa.array([*variable.labels, ""]))
        # Each text once: written out for every row, long ones could fill the memory.
        codes, seen = pd.factorize(np.nan_to_num(variable.values, nan=len(labels) - 1))
        cells = Cells.of(name, labels.take(seen.astype(np.intp)), lambda at: self.locate(rows[at]))
        cells = replace(cells, codes=cells.codes[codes])
        if request.kind == "auto":
            return _measurements_in_text(cells, variable, request, options)
        return read_column(cells, request, options, _convention(options, "point"))

    def locate(self, row: int) -> str:
        return f"row {row + 1:,}"


def as_categories(array: Any, ordered: bool = False) -> pd.Categorical:
    codes, levels = pd.factorize(pd.Series(array), sort=True)
    return pd.Categorical.from_codes(codes, levels, ordered)


def _merges_integers(array: Any, variable: Variable) -> bool:
    if variable.kind != "numeric" or array.dtype.kind not in "iuO":
        return False
    if not np.fmax.reduce(np.abs(variable.values)) >= _EXACT_IN_FLOATS:
        return False
    return bool(pd.Series(array).nunique() > pd.Series(variable.values).nunique())


def _measurements_in_text(
    cells: Cells, levels: Variable, request: Request, options: ReadingOptions
) -> Variable:
    """The numbers, dates or clock times in a column of text, or else its levels."""
    if matches(cells.texts, r"(?s).*\d.*").mean() < 0.5 or _are_codes(cells):
        return levels
    try:
        parsed = read_column(cells, request, options, _convention(options, None))
    except InputError:
        # Doubt stops the audit only where the column would otherwise be lost.
        if is_identifier(len(levels.categories), int(np.isfinite(levels.values).sum())):
            raise
        return replace(levels, note="Its text was read as categories (--numeric overrides).")
    if parsed.kind != "numeric":
        return levels
    note = f"Stored as text, but read as numeric (--categorical overrides). {parsed.note}"
    return replace(parsed, note=note.rstrip())


def _are_codes(cells: Cells) -> bool:
    """Whole numbers are stored as text on purpose if named as codes, of one length, or serial."""
    is_whole = matches(cells.texts, r"\d+")
    if is_whole.mean() < 0.9:
        return False
    texts = cells.chosen_texts(is_whole)
    lengths, numbers = set(map(len, texts)), np.array(texts, np.float64)
    is_serial = np.ptp(numbers) < 2 * len(texts) and is_identifier(len(texts), len(cells.codes))
    is_one_length = len(lengths) == 1 and min(lengths) >= 5
    return bool(_NAME_OF_CODES.search(cells.name) or is_one_length or is_serial)


def _convention(options: ReadingOptions, usual: Mark | None) -> Convention:
    if options.decimal == "auto":
        return Convention(usual, expects_point=True)
    return Convention(options.decimal, is_given=True)


def _without_declared_missing(variable: Variable, options: ReadingOptions) -> Variable:
    if not options.missing:
        return variable
    declared: Any = as_numbers(options.missing)
    if variable.kind != "numeric":
        declared = np.flatnonzero(is_declared(pa.array(variable.labels, pa.string()), options))
    elif variable.is_date:
        for value in options.missing:
            with suppress(ValueError):
                declared.append(np.datetime64(value, "s").astype(np.int64) / SECONDS_PER_DAY)
    values = np.where(np.isin(variable.values, declared), np.nan, variable.values)
    return replace(variable, values=values)
