"""Weka's and OpenML's ARFF files."""

import io
import re
from itertools import count

import pandas as pd

from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.delimited import choose_encoding
from rfbias.tables.reading.labels import typed_source
from rfbias.tables.reading.limits import check_size_so_far
from rfbias.tables.reading.typed import TypedSource

_ATTRIBUTE = r"""(?i)^\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*"""


def read_arff(content: bytes, options: ReadingOptions) -> TypedSource:
    import arff

    text = io.TextIOWrapper(io.BytesIO(content), choose_encoding(content, options))
    numbers = count(1)
    lines = (_plain(line) for line, _ in zip(text, numbers, strict=False))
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
        (name, pd.Categorical(frame[at], kind) if isinstance(kind, list) else frame[at])
        for at, (name, kind) in enumerate(attributes)
    ]
    return typed_source("ARFF", columns, options, {})


def _plain(line: str) -> str:
    """What Weka accepts, in the narrower form that liac-arff does."""
    line = line.lstrip("\ufeff \t").rstrip(", \t\n")
    if not line.startswith("@"):
        return line
    if attribute := re.match(_ATTRIBUTE, line):
        kind = re.sub(r"(?i)^date\b.*", "string", line[attribute.end() :])
        # liac-arff would cut the fractions off an integer attribute.
        kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
        return f"@attribute {attribute[1]} {kind}"
    return "@relation table" if line.lower().startswith("@relation") else line
