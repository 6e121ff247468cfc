"""How small and large a table may be. Oversized files are refused before they are loaded."""

from collections import Counter
from typing import IO

from rfbias.errors import InputError
from rfbias.phrases import quoted
from rfbias.tables.dataset import MAX_FILE_BYTES, check_size

MIN_ROWS = 20
HEAD_ROWS = 200
"""Titles and the header are looked for in this many rows."""
HEAD_CELLS = 1_000_000
"""Or in as many as hold this many cells: as Python's strings they take much room."""

_IDENTIFIER_SHARE = 0.9
_BLOCK_BYTES = 8_000_000
_SEPARATORS = b",;\t|"
_ONE_LINE_END = bytes.maketrans(b"\r", b"\n")


def is_identifier(levels: int, values: int) -> bool:
    return levels >= _IDENTIFIER_SHARE * max(values, MIN_ROWS)


def check_bytes(count: int, by_column: Counter[str] | None = None) -> None:
    if count <= MAX_FILE_BYTES:
        return
    message = f"The file unpacks to more than the limit of {MAX_FILE_BYTES / 1e9:g} GB."
    if by_column:
        message += (
            " It stores repeated text once, but every row needs it in full, most of all in column "
            f"{quoted(by_column.most_common(1)[0][0])}. Remove that column, or shorten its values."
        )
    raise InputError(message)


def read_within_limit(stream: IO[bytes]) -> bytes:
    size = 0
    while block := stream.read(_BLOCK_BYTES):
        size += len(block)
        check_bytes(size)
    stream.seek(0)
    return stream.read()


def check_size_so_far(rows: int, columns: int) -> None:
    """Check counts that include the target and perhaps titles; the exact check comes later."""
    try:
        check_size(max(rows - HEAD_ROWS, 0), columns - 1)
    except InputError as error:
        raise InputError(f"{error} Counting stopped there, so it may have more.") from None


def check_text_size(stream: IO[bytes]) -> None:
    """Estimate rows and columns from line ends and separators, one block in memory at a time."""
    size = lines = inside_quotes = 0
    separators = dict.fromkeys(_SEPARATORS, 0)
    while block := stream.read(_BLOCK_BYTES):
        size += len(block)
        check_bytes(size)
        pieces = block.split(b'"')
        unquoted = b"q".join(pieces[inside_quotes::2])
        inside_quotes = (inside_quotes + len(pieces) - 1) % 2
        filled = len(unquoted.translate(_ONE_LINE_END, _SEPARATORS + b" \0").split())
        lines += filled
        # Rows of bare separators, which spreadsheets leave behind, are not data.
        filled_share = filled / max(unquoted.count(b"\n"), unquoted.count(b"\r"), filled, 1)
        for separator in separators:
            separators[separator] += int(unquoted.count(separator) * filled_share)
        if lines:
            check_size_so_far(lines, max(separators.values()) // lines + 1)
