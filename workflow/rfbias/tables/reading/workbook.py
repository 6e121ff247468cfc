"""A sheet of an Excel or OpenDocument workbook, as numbered rows of text."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.tables.frames import SECONDS_PER_DAY, number_text
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.grid import Grid, build_grid
from rfbias.tables.reading.layout import Row
from rfbias.tables.reading.limits import HEAD_ROWS, check_bytes, check_size_so_far
from rfbias.tables.reading.names import find_sheet, fold
from rfbias.tables.reading.sheet_size import check_xlsx_sheets

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_FIRST_YEAR = 1900
_LONG_DURATION = re.compile(r"(-?)PT(\d{1,9})H(\d\d)M(\d\d(?:\.\d+)?)S")
"""How calamine passes on an OpenDocument time that is no time of day."""


def read_workbook(path: Path, kind: str, options: ReadingOptions) -> Grid:
    from python_calamine import CalamineWorkbook

    check_bytes(path.stat().st_size)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        names = _candidates(workbook, options)
        if kind == "xlsx":
            check_xlsx_sheets(path, names)
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = max(sheets, key=lambda sheet: _promise(sheet, fold(options.target)))
        if sheet.start is None:
            raise InputError(f"Sheet {sheet.name!r} is empty.")
        check_size_so_far(sheet.height, sheet.width)
        fact = f"Sheet {sheet.name!r} of {len(workbook.sheet_names)} was read (--sheet)."
        types = {(at, type(cell)) for row in sheet.iter_rows() for at, cell in enumerate(row)}
        as_text = frozenset() if options.transpose else _columns_stored_as_text(types, sheet.width)
        return build_grid(_rows(sheet, types), options, [fact], "row", text_columns=as_text)


def _candidates(workbook: CalamineWorkbook, options: ReadingOptions) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = workbook.sheet_names
    if options.sheet:
        return [find_sheet(options.sheet, names)]
    visible = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if not visible:
        raise InputError(f"No sheet is visible; choose one of {listed(names)} with --sheet.")
    return visible


def _promise(sheet: CalamineSheet, target: str) -> tuple[bool, int]:
    """Notes and code books also mention the target, but are smaller than the data."""
    head = sheet.to_python(nrows=HEAD_ROWS)
    has_target = any(fold(str(cell)) == target for row in head for cell in row)
    return has_target and sheet.width > 1, sheet.height * sheet.width


def _columns_stored_as_text(types: set[tuple[int, type]], width: int) -> frozenset[int]:
    """Where other columns hold typed numbers, digits stored as text were meant as codes."""
    numeric = {at for at, kind in types if kind in (int, float)}
    return frozenset(range(width) if numeric else ()) - numeric


def _rows(sheet: CalamineSheet, types: set[tuple[int, type]]) -> Iterator[Row]:
    timed = {at for at, kind in types if kind in (time, timedelta)}
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        for at in timed:
            cells[at] = _as_duration(cells[at])
        yield number, [_text(cell) for cell in cells]


def _as_duration(cell: Any) -> Any:
    """From 24 hours on, a cell with a clock's format arrives as a day of Excel's first year."""
    if isinstance(cell, time):
        return datetime.combine(date.min, cell) - datetime.min
    if not (isinstance(cell, date) and cell.year == _FIRST_YEAR):
        return cell
    moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    # Excel counts a 29 February in 1900.
    return moment - datetime(_FIRST_YEAR, 1, 1) + timedelta(days=1 if moment.month < 3 else 2)


def _text(cell: object) -> str:
    """Cells go through the same rules as CSV, since a column often mixes typed and text cells."""
    if isinstance(cell, str) and (long := _LONG_DURATION.fullmatch(cell)):
        hours, minutes, seconds = (float(long[1] + part) for part in long.groups()[1:])
        cell = timedelta(hours=hours, minutes=minutes, seconds=seconds)
    if isinstance(cell, timedelta):
        cell = cell.total_seconds() / SECONDS_PER_DAY
    if not isinstance(cell, float):
        return str(cell)
    text = number_text(cell)
    # A fourth decimal keeps a stored 1.234 from looking like a thousands separator.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
