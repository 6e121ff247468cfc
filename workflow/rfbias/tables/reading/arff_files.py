"""Weka's and OpenML's ARFF files."""

import io
import re
from datetime import datetime
from itertools import count
from typing import Any

import pandas as pd

from rfbias.errors import InputError
from rfbias.phrases import quoted
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.delimited import choose_encoding
from rfbias.tables.reading.labels import typed_source
from rfbias.tables.reading.limits import check_size_so_far
from rfbias.tables.reading.typed import TypedSource

_ATTRIBUTE = r"""(?i)^\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*"""
_DATE_FORMAT_PART = re.compile(r"'(?P<literal>[^']*)'|(?P<letter>[A-Za-z])(?P=letter)*")
_DIRECTIVES = {
    **{"y": "%Y", "yy": "%y", "yyy": "%Y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d"},
    **{"D": "%j", "E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S"},
    **{"S": "%f", "z": "%Z", "Z": "%z", "X": "%z"},
}
"""From the letters of Java's SimpleDateFormat, which ARFF uses, to strptime's."""


def read_arff(content: bytes, options: ReadingOptions) -> TypedSource:
    import arff

    text = io.TextIOWrapper(io.BytesIO(content), choose_encoding(content, options))
    numbers = count(1)
    date_formats: list[str] = []
    lines = (_plain(line, date_formats) for line, _ in zip(text, numbers, strict=False))
    found = arff.load(lines, return_type=arff.DENSE_GEN)
    attributes = found["attributes"]
    rows = []
    try:
        for row in found["data"]:
            rows.append(row)
            # Sparse rows are far larger than their text.
            check_size_so_far(len(rows), len(attributes))
    except arff.ArffException as error:
        # It does not count the lines that it reads one at a time.
        error.line = next(numbers) - 1
        raise
    frame = pd.DataFrame(rows, columns=range(len(attributes)))
    columns = [
        (name, _column(name, frame[at], kind, date_formats[at]))
        for at, (name, kind) in enumerate(attributes)
    ]
    return typed_source("ARFF", columns, options, {})


def _column(name: str, values: pd.Series, kind: str | list[str], date_format: str) -> Any:
    if isinstance(kind, list):
        return pd.Categorical(values, kind)
    if not date_format:
        return values

    def translated(part: re.Match[str]) -> str:
        if not (letter := part["letter"]):
            return part["literal"] or "'"
        longest = (letter * length for length in range(len(part[0]), 0, -1))
        if not (directive := next(filter(None, map(_DIRECTIVES.get, longest)), "")):
            raise InputError(f"Column {name!r}: its date format has {letter!r}, which is not read.")
        return directive

    directives = _DATE_FORMAT_PART.sub(translated, date_format.replace("%", "%%"))
    moments = {}
    for text in values.dropna().unique():
        try:
            moments[text] = datetime.strptime(text, directives)
        except ValueError:
            raise InputError(
                f"Column {name!r}: {quoted(text)} is not a date in its declared format, "
                f"{date_format!r}. Correct one or the other."
            ) from None
    return pd.Series([moments.get(text) for text in values], dtype=object)


def _plain(line: str, date_formats: list[str]) -> str:
    """What Weka accepts, in the narrower form that liac-arff does, which has no dates.

    For each attribute, its format or "" is added to `date_formats`.
    """
    line = line.lstrip("\ufeff \t").rstrip(", \t\n")
    if not line.startswith("@"):
        return line
    if attribute := re.match(_ATTRIBUTE, line):
        declared = re.fullmatch(r"""(?i)date\s+(["']?)(.+)\1""", line[attribute.end() :])
        date_formats.append(declared[2].replace("\\'", "'") if declared else "")
        kind = re.sub(r"(?i)^date\b.*", "string", line[attribute.end() :])
        # liac-arff would cut the fractions off an integer attribute.
        kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
        return f"@attribute {attribute[1]} {kind}"
    return "@relation table" if line.lower().startswith("@relation") else line
