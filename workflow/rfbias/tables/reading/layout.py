"""Finding the header among titles, notes and data in the first rows of a file."""

import re
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa

from rfbias.errors import InputError
from rfbias.phrases import counted
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.missing import MISSING_AMONG_NUMBERS
from rfbias.tables.reading.names import as_position, fold, samples_in_columns
from rfbias.tables.reading.surveys import is_import_row, surveymonkey_names
from rfbias.tables.reading.unnamed_column import are_row_names

Row = tuple[int, list[str]]
"""The line or sheet row number, and the cells."""

_NUMBER_OR_DATE = re.compile(r"[-+\u2212($€£]*[.,]?\d[\d\s.,:/eETZ+%€)-]*")
_COLUMNS_EXAMINED = 200
_MOST_LABEL_ROWS = 3


@dataclass(frozen=True)
class Layout:
    header: list[str]
    """Empty strings where the file gives no name."""
    first_data_line: int
    widths: frozenset[int]
    """The cell counts a row may have; they differ only in trailing separators."""
    facts: list[str]


def find_layout(head: list[Row], options: ReadingOptions, unit: str) -> Layout:
    """`head` holds the first rows that are not empty."""
    rows = [[cell.strip() for cell in cells] for _, cells in head]
    if max(map(_filled, rows)) < 2:
        raise InputError(
            "Only one column was found; a target and a predictor are needed. "
            "If the file has more, give --separator or --sheet."
        )
    start, has_header = _find_start(rows, [number for number, _ in head], options, unit)
    facts = []
    if start:
        facts.append(f"Skipped {counted(start, unit)} of text above the table (--header).")
    body = rows[start + has_header :]
    if not body:
        raise InputError("The file has column names but no rows of data.")
    usual_width = Counter(map(len, body)).most_common(1)[0][0]
    if not has_header:
        facts.append(
            "The file has no header, so columns are named column1, column2, ... (--header)."
        )
        return Layout([""] * usual_width, head[start][0], frozenset({usual_width}), facts)

    header = rows[start]
    facts.append(f"Column names were taken from {unit} {head[start][0]} (--header).")
    if _lacks_name_for_row_labels(header, body):
        header = ["", *header]
        facts.append("The header is one name short, so the first column has no name.")
    if names := surveymonkey_names(header, body):
        header = names
        start += 1
        facts.append(f"The names go on in {unit} {head[start][0]}, as SurveyMonkey writes them.")
    elif not options.transpose:
        for _ in range(_label_rows(body)):
            start += 1
            facts.append(f"Skipped {unit} {head[start][0]}, which holds units or labels, not data.")
    named = max(position for position, name in enumerate(header, start=1) if name)
    widths = {named, len(header), max(usual_width, named)}
    return Layout(header, head[start][0] + 1, frozenset(widths), facts)


def _find_start(
    rows: list[list[str]], numbers: list[int], options: ReadingOptions, unit: str
) -> tuple[int, bool]:
    """The first row of the table, and whether it is a header."""
    if options.header.isdecimal():
        if int(options.header) not in numbers:
            raise InputError(
                f"--header {options.header}: that {unit} is empty, or is not among the first "
                f"{len(numbers)} with text."
            )
        return numbers.index(int(options.header)), True
    fullest = max(map(_filled, rows))
    usual_width = Counter(map(len, rows)).most_common(1)[0][0]
    wide = [at for at, row in enumerate(rows) if _filled(row) > fullest / 2]
    if options.header == "auto" and fullest == 2 and _names_one_column(rows, wide[0]):
        return wide[0] - 1, True
    if options.transpose:
        # Sample names may be numbers, and a row of classes looks like a header.
        return wide[0], options.header == "auto"
    # Under questions with many choices, most of the header's cells are empty.
    for at in range(min(wide[0] + 1, len(rows) - 1)):
        if options.header == "auto" and surveymonkey_names(rows[at], rows[at + 1 :]):
            return at, True
    if options.header == "auto" and as_position(options.target, usual_width) is None:
        target = fold(options.target)
        naming = [at for at in wide if target and _has_cell(rows[at], target)]
        if naming and fold(rows[naming[0]][0]) == target and _is_variable(rows, naming[0], wide):
            raise samples_in_columns(options.target)
        if naming:
            # A row of group names above the header may repeat the target's name.
            return (naming[1] if _is_above_header(rows, naming[0], naming) else naming[0]), True
    start = wide[0]
    while _is_above_header(rows, start, wide):
        start += 1
    if options.header == "auto" and _is_header(rows[start], rows[start + 1 :]):
        return start, True
    # Without a header, a sparse first row is data all the same.
    while start and len(rows[start - 1]) == usual_width and _filled(rows[start - 1]) > 1:
        start -= 1
    return start, False


def _has_cell(row: list[str], folded: str) -> bool:
    """One look at the whole row rules out most."""
    return folded in fold(" ".join(row)) and folded in map(fold, row)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _names_one_column(rows: list[list[str]], start: int) -> bool:
    """Row names and one column have a header of one name, which looks like a title."""
    if not start or _is_header(rows[start], rows[start + 1 :]):
        return False
    above = rows[start - 1]
    return above[0] == "" or (len(above) == 1 and not _NUMBER_OR_DATE.fullmatch(rows[start][0]))


def _is_variable(rows: list[list[str]], at: int, wide: list[int]) -> bool:
    """The row is a name followed by values, and the other rows also start with names."""
    values = [cell for cell in rows[at][1:] if cell]
    names = [rows[other][0] for other in wide]
    are_classes = len(set(values)) < len(values) / 2
    are_numbers = at > wide[0] and all(map(_NUMBER_OR_DATE.fullmatch, values))
    return (
        (are_classes or are_numbers)
        and len(set(names)) == len(names)
        and not all(map(_NUMBER_OR_DATE.fullmatch, names[wide.index(at) + 1 :] or ["name"]))
    )


def _is_above_header(rows: list[list[str]], at: int, candidates: list[int]) -> bool:
    return (
        at + 1 in candidates
        and len(set(rows[at + 1]) - {""}) > len(set(rows[at]) - {""})
        and _compare(rows[at + 1], rows[at + 2 :]).speaks_for_names
    )


@dataclass
class _Comparison:
    """How many cells of a row fit, or do not fit, the column beneath them."""

    words_over_numbers: int = 0
    numbers_over_numbers: int = 0
    known_levels: int = 0
    unknown_levels: int = 0

    @property
    def speaks_for_names(self) -> bool:
        return self.words_over_numbers > 0 and not self.numbers_over_numbers


def _compare(row: list[str], below: list[list[str]]) -> _Comparison:
    result = _Comparison()
    if others := [other for other in below if other != row]:
        # The target, often the only text, tends to be first or last.
        positions = range(len(row))
        for at in {*positions[:_COLUMNS_EXAMINED], *positions[-_COLUMNS_EXAMINED:]}:
            column = [other[at] for other in others if at < len(other)]
            column = [cell for cell in column if cell.lower() not in MISSING_AMONG_NUMBERS]
            if not column or row[at].lower() in MISSING_AMONG_NUMBERS:
                continue
            if sum(bool(_NUMBER_OR_DATE.fullmatch(cell)) for cell in column) > 0.8 * len(column):
                is_number = bool(_NUMBER_OR_DATE.fullmatch(row[at]))
                result.numbers_over_numbers += is_number
                result.words_over_numbers += not is_number
            elif row[at] in column:
                result.known_levels += 1
            elif len(set(column)) < len(column) / 4:
                result.unknown_levels += 1
    return result


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    fit = _compare(row, below)
    if fit.speaks_for_names or row == [str(position) for position in range(max(len(row), 3))]:
        return True
    against, in_favour = fit.known_levels, fit.unknown_levels + fit.words_over_numbers
    return in_favour > against or not (against or fit.numbers_over_numbers)


def _label_rows(body: list[list[str]]) -> int:
    """How many rows of units, questions or identifiers lie between the header and the data."""
    first = body[:_MOST_LABEL_ROWS]
    count = max((at for at, row in enumerate(first, start=1) if is_import_row(row)), default=0)
    while count < len(first) and _is_label_row(body[count], body[count + 1 :]):
        count += 1
    return count


def _is_label_row(row: list[str], below: list[list[str]]) -> bool:
    fit = _compare(row, below)
    if fit.numbers_over_numbers or fit.known_levels:
        return False
    return fit.words_over_numbers > 1 or fit.words_over_numbers + fit.unknown_levels > 2


def _lacks_name_for_row_labels(header: list[str], body: list[list[str]]) -> bool:
    """R's write.table gives its column of row names no header cell."""
    labels = [row[0] for row in body]
    return (
        all(len(row) == len(header) + 1 for row in body)
        and any(row[-1] for row in body)
        and (len(set(labels)) == len(body) or are_row_names(pa.array(labels)))
    )
