"""Parquet files and DataFrames, whose types are trusted, except for measurements held as text."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.tables.containers import from_arrow
from rfbias.tables.dataset import check_size
from rfbias.tables.frames import SECONDS_PER_DAY, Variable, check_finite, encode
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.columns import FEW_LEVELS, read_column
from rfbias.tables.reading.limits import check_bytes, is_identifier
from rfbias.tables.reading.missing import as_numbers, is_declared
from rfbias.tables.reading.names import unique_names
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
            whole = encode(_as_categories(array))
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
        text = labels.take(np.nan_to_num(variable.values, nan=len(labels) - 1).astype(np.intp))
        cells = Cells.of(name, text, lambda at: self.locate(rows[at]))
        if request.kind == "auto":
            return _measurements_in_text(cells, variable, request, options)
        return read_column(cells, request, options, _convention(options, "point"))

    def locate(self, row: int) -> str:
        return f"row {row + 1:,}"


def read_parquet(path: Path) -> TypedSource:
    # Spark's timestamps are read as nanoseconds by default, which wrap around after 2262.
    with pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
        metadata = file.metadata
        check_size(metadata.num_rows, len(file.schema_arrow) - 1)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_bytes(sum(group.total_byte_size for group in groups))
        table = file.read()
    # pandas stores an unnamed index under this prefix; it is not one of the user's columns.
    kept = [at for at, name in enumerate(table.column_names) if not name.startswith("__index_lev")]
    if not kept:
        raise InputError("The file is empty.")
    names, renamings = unique_names([table.field(at).name for at in kept])
    arrays = [from_arrow(table.column(at)) for at in kept]
    # Only categories of text come back as such; the schema that was written knows the others.
    if stored := (metadata.metadata or {}).get(b"ARROW:schema"):
        written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))).types
        for position, at in enumerate(kept):
            if pa.types.is_dictionary(written[at]) and not pa.types.is_dictionary(table[at].type):
                arrays[position] = _as_categories(arrays[position], written[at].ordered)
    fact = "The file was read as Parquet, with its own column types (--categorical, --numeric)."
    return TypedSource(names, arrays, [fact, *renamings])


def _as_categories(array: Any, ordered: bool = False) -> pd.Categorical:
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
