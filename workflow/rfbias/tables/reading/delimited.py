"""CSV and its relatives, as numbered rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from charset_normalizer import from_bytes

from rfbias.errors import InputError
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.grid import Grid, build_grid
from rfbias.tables.reading.layout import Row
from rfbias.tables.reading.limits import HEAD_ROWS

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Ties go to the earlier one: commas also occur inside numbers.
_SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
_SAMPLE_CHARACTERS, _FEWEST_LINES = 2_000_000, 20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
# Text in which every quotation mark opens a cell, closes it, or is escaped in the given way.
_WELL_QUOTED = r'\ufeff?(?:[^"]++|(?<![^\s,;|\ufeff])"(?:%s)*+"(?![^\s,;|]))*+'
_DOUBLED = re.compile(_WELL_QUOTED % r'[^"]++|""')
_BACKSLASHED = re.compile(_WELL_QUOTED % r'[^"\\]++|\\"?')


def read_delimited(content: bytes, options: ReadingOptions) -> Grid:
    encoding = choose_encoding(content, options)
    # The default refuses a cell of 131,072 characters. This is the most that Windows takes.
    csv.field_size_limit(2**31 - 1)
    try:
        text = io.TextIOWrapper(io.BytesIO(_with_doubled_quotes(content, encoding)), encoding)
        head = [text.readline().removeprefix("\ufeff"), *islice(text, HEAD_ROWS)]
        if _EXCEL_HINT.fullmatch(head[0]):
            head[0] = "\n"
        separator = _choose_separator(head, options.separator)
        name = {mark: name for name, mark in _SEPARATORS.items()}.get(separator, repr(separator))
        fact = (
            f"The file was read as {encoding.replace('_', '-')} text (--encoding), "
            f"{name}-separated (--separator)."
        )
        rows = _rows(chain(head, text), separator)
        return build_grid(rows, options, [fact], "line", expects_point=separator == ",")
    except UnicodeError:
        raise InputError(f"The file is not {encoding} text; give another --encoding.") from None


def choose_encoding(content: bytes, options: ReadingOptions) -> str:
    if options.encoding != "auto":
        try:
            "a".encode(options.encoding)
        except LookupError:
            raise InputError(
                f"Unknown --encoding {options.encoding!r}; try utf-8 or cp1252."
            ) from None
        return options.encoding
    # Tables are not prose: scoring their symbols takes UTF-8 "€5" for Windows-1252. With next to
    # no sample to score, the choice rests on which encodings can decode the whole file.
    match = from_bytes(
        content, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS
    ).best()
    if match is None:
        raise InputError(
            "The file is in no format that rfbias knows, nor is it UTF-8, UTF-16 or Windows-1252 "
            "text. Name its encoding with --encoding, or export the table as UTF-8 CSV."
        )
    return match.encoding


def _with_doubled_quotes(content: bytes, encoding: str) -> bytes:
    """R's write.table escapes a quotation mark with a backslash, and leaves other backslashes."""
    if b"\\" in content and '\\"' in (text := content.decode(encoding)):
        is_escaped = not _DOUBLED.fullmatch(text) and _BACKSLASHED.fullmatch(text)
        return text.replace('\\"', '""').encode(encoding) if is_escaped else content
    return content


def _choose_separator(head: list[str], wanted: str) -> str:
    if wanted != "auto":
        separator = _SEPARATORS.get(wanted.lower(), wanted.replace("\\t", "\t"))
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(f"--separator takes one character, 'tab' or 'space', not {wanted!r}.")
        return separator
    head = head[: max(_SAMPLE_CHARACTERS // (1 + max(map(len, head))), _FEWEST_LINES)]
    # Spaces are common inside cells, so they have to fit clearly better.
    return max(
        _SEPARATORS.values(), key=lambda mark: _even_rows(head, mark) * (0.5 if mark == " " else 1)
    )


def _even_rows(head: list[str], separator: str) -> int:
    """How many lines this separator splits into the same number of cells."""
    try:
        widths = Counter(map(len, csv.reader(head, delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0)


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    row_lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if len(row_lines) > 1:
                # Lenient parsing allows padding after quotes, but lets a stray one swallow rows.
                list(csv.reader(row_lines, delimiter=separator, skipinitialspace=True, strict=True))
            yield number, cells
            number += len(row_lines)
            row_lines.clear()
    except csv.Error as error:
        raise InputError(
            f"Line {number:,} has a quotation mark that is never closed ({error}). Correct it."
        ) from None
