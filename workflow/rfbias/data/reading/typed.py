"""Parquet files and DataFrames, whose types are trusted unless an option overrules them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rfbias.data.dataset import check_size
from rfbias.data.frames import Variable, check_finite, encode
from rfbias.data.options import ReadingOptions
from rfbias.data.reading.cells import Cells, is_among, tidy
from rfbias.data.reading.columns import read_column
from rfbias.data.reading.limits import check_bytes
from rfbias.data.reading.missing import missing_numbers
from rfbias.data.reading.names import unique_names
from rfbias.data.reading.numbers import Convention
from rfbias.data.reading.source import Request
from rfbias.errors import InputError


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
        name = self.names[position]
        whole = _without_declared_missing(encode(self.arrays[position]), options)
        variable = replace(whole, values=whole.values[rows])
        if variable.kind == "numeric" and request.kind in ("auto", "numeric"):
            check_finite(whole.values, name)
            return variable
        variable = variable.as_levels()
        if request.kind == "auto":
            return variable
        if request.kind == "categorical":
            return replace(variable, kind="categorical")
        labels = tidy(pa.array([*variable.labels, ""]))
        text = labels.take(np.nan_to_num(variable.values, nan=len(labels) - 1).astype(np.intp))
        cells = Cells.of(name, text, lambda at: self.locate(rows[at]))
        mark = "point" if options.decimal == "auto" else options.decimal
        return read_column(cells, request, options, Convention(mark, options.decimal != "auto"))

    def locate(self, row: int) -> str:
        return f"row {row + 1:,}"


def read_parquet(path: Path) -> TypedSource:
    with pq.ParquetFile(path) as file:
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
    arrays = [table.column(at).to_pandas().array for at in kept]
    fact = "The file was read as Parquet, with its own column types (--categorical, --numeric)."
    return TypedSource(names, arrays, [fact, *renamings])


def _without_declared_missing(variable: Variable, options: ReadingOptions) -> Variable:
    if not options.missing:
        return variable
    declared: Any = missing_numbers(options)
    if variable.kind != "numeric":
        declared = np.flatnonzero(is_among(pa.array(variable.labels, pa.string()), options.missing))
    values = np.where(np.isin(variable.values, declared), np.nan, variable.values)
    return replace(variable, values=values)
