"""The data rows of a text file or sheet, held compactly as text."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, quoted
from rfbias.tables.frames import Variable
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.columns import read_column
from rfbias.tables.reading.layout import Layout, Row, find_layout
from rfbias.tables.reading.limits import HEAD_CELLS, HEAD_ROWS, check_size_so_far
from rfbias.tables.reading.names import fold, unique_names
from rfbias.tables.reading.numbers import Convention, find_convention
from rfbias.tables.reading.source import Request
from rfbias.tables.reading.texts import Cells, tidy
from rfbias.tables.reading.transposing import transposed_text
from rfbias.tables.reading.unnamed_column import are_row_names

_BATCH_CELLS = 200_000
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


@dataclass
class Grid:
    names: list[str]
    facts: list[str]
    columns: list[pa.ChunkedArray]
    line_numbers: NDArray[np.int64]
    unit: str
    """What the user's editor calls a row: "line" or "row", or "column" once transposed."""
    convention: Convention
    stored_as_text: list[bool]
    row_names: int | None = None

    @property
    def rows(self) -> int:
        return len(self.line_numbers)

    def read(
        self, position: int, rows: NDArray[np.intp], request: Request, options: ReadingOptions
    ) -> Variable:
        text = self.columns[position].combine_chunks().take(rows)
        cells = Cells.of(self.names[position], text, lambda at: self.locate(rows[at]))
        request = replace(request, stored_as_text=self.stored_as_text[position])
        return read_column(cells, request, options, self.convention)

    def locate(self, row: int) -> str:
        return f"{self.unit} {self.line_numbers[row]:,}"


def build_grid(
    rows: Iterable[Row],
    options: ReadingOptions,
    facts: list[str],
    unit: str,
    *,
    expects_point: bool = False,
    text_columns: frozenset[int] = frozenset(),
) -> Grid:
    """The keywords pass on what the format knows about the decimal mark and about cell types."""
    filled = (row for row in rows if "".join(row[1]).strip())
    head = _head(filled, options)
    if not head:
        raise InputError("The file is empty.")
    check_size_so_far(0, max(len(cells) for _, cells in head))
    layout = find_layout(head, options, unit)
    facts = [*facts, *layout.facts]
    columns, line_numbers = _collect(
        _data_rows(chain(head, filled), layout, unit, facts), len(layout.header)
    )
    if _ends_in_totals(columns):
        facts.append(f"Skipped {unit} {line_numbers[-1]:,}, which holds totals.")
        columns, line_numbers = [column[:-1] for column in columns], line_numbers[:-1]
    if not len(line_numbers):
        raise InputError("The file has no rows of data.")
    header = [" ".join(name.split()) for name in tidy(pa.array(layout.header)).to_pylist()]
    # Margins and trailing separators leave columns with neither a name nor a value.
    kept = [at for at, name in enumerate(header) if name or pc.max(columns[at]).as_py()]
    header, columns = [header[at] for at in kept], [columns[at] for at in kept]
    stored_as_text = [at in text_columns for at in kept]
    may_label_rows = any(header) and (options.transpose or not header[0])
    if options.transpose:
        header, columns, samples = transposed_text(header, columns, facts)
        line_numbers, unit = np.array(kept)[samples] + 1, "column"
        stored_as_text = [False] * len(columns)
    row_names = 0 if may_label_rows and are_row_names(columns[0].combine_chunks()) else None
    names, renamings = unique_names(header)
    # R's row name 7.1 says nothing about the decimal mark.
    convention = find_convention(columns[row_names == 0 :], options.decimal, expects_point)
    facts += renamings
    return Grid(names, facts, columns, line_numbers, unit, convention, stored_as_text, row_names)


def _head(rows: Iterator[Row], options: ReadingOptions) -> list[Row]:
    named = int(options.header) if options.header.isdecimal() else 0
    head, cells = [], 0
    for number, row in islice(rows, HEAD_ROWS):
        head.append((number, row))
        cells += len(row) * (number >= named)
        if cells > HEAD_CELLS:
            break
    return head


def _data_rows(rows: Iterable[Row], layout: Layout, unit: str, facts: list[str]) -> Iterator[Row]:
    """Rows of exactly the header's width, without repeats of the header."""
    width = len(layout.header)
    header = [fold(name) for name in layout.header]
    probe = next((at for at, name in enumerate(header) if name), None)
    probe_name = layout.header[probe or 0].lower()
    repeats = 0
    for number, cells in rows:
        if number < layout.first_data_line:
            continue
        if len(cells) != width:
            if len(cells) not in layout.widths or "".join(cells[width:]).strip():
                raise InputError(
                    f"{unit.capitalize()} {number:,} has {counted(len(cells), 'cell')} where the "
                    f"table has {width:,}; it starts with {quoted(cells[0])}. Correct or remove "
                    "it, put cells that contain the separator in quotes, or give --separator "
                    "or --header."
                )
            cells = (cells + [""] * width)[:width]
        if (
            probe is not None
            and cells[probe].lower().strip(' \t\ufeff"') == probe_name
            and [fold(cell) for cell in cells[probe + 1 :]] == header[probe + 1 :]
        ):
            repeats += 1
        else:
            yield number, cells
    if repeats:
        facts.append(f"Skipped {counted(repeats, 'repeat')} of the header.")


def _collect(rows: Iterator[Row], width: int) -> tuple[list[pa.ChunkedArray], NDArray[np.int64]]:
    """Turn rows into Arrow columns in batches; Python strings take several times the memory."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    line_numbers = array("q")
    batch_rows = max(_BATCH_CELLS // width, min(HEAD_ROWS, HEAD_CELLS // width + 1))
    while True:
        batch: list[str] = []
        for number, cells in islice(rows, batch_rows):
            line_numbers.append(number)
            batch += cells
        if not batch:
            break
        check_size_so_far(len(line_numbers), width)
        height = len(batch) // width
        by_column = np.arange(len(batch)).reshape(height, width).T.ravel()
        text = tidy(pa.array(batch, pa.string())).take(by_column)
        for position, column in enumerate(chunks):
            column.append(text.slice(position * height, height))
    return [pa.chunked_array(column, pa.string()) for column in chunks], np.array(line_numbers)


def _ends_in_totals(columns: list[pa.ChunkedArray]) -> bool:
    """The last row starts with a word such as Total that its column has nowhere else."""
    for column in columns:
        if len(column) and (label := column[-1].as_py()):
            return bool(_TOTAL.fullmatch(label)) and pc.sum(pc.equal(column, label)).as_py() == 1
    return False
