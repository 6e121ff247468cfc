"""SPSS, Stata and SAS files."""

import re
from pathlib import Path

from pandas.api.types import infer_dtype

from rfbias.phrases import listed
from rfbias.tables.dataset import MAX_CELLS, MAX_ROWS, check_size
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.labels import typed_source
from rfbias.tables.reading.typed import TypedSource

_TRANSPORT_RECORD_BYTES = 80
_DURATION_FORMAT = re.compile(r"(?i)([DM]?TIME|HHMM|MMSS)[\d.]*")
"""Some releases of pyreadstat leave some of these as seconds."""
_READERS = {
    "SPSS": "read_sav",
    "SPSS portable": "read_por",
    "Stata": "read_dta",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}


def read_statistical(path: Path, kind: str, options: ReadingOptions) -> TypedSource:
    import pyreadstat

    # These files do not state their rows, so one that is cut short would pass for a smaller table.
    if kind == "SAS transport" and path.stat().st_size % _TRANSPORT_RECORD_BYTES:
        raise EOFError("it ends in the middle of a record")
    read = getattr(pyreadstat, _READERS[kind])
    # Portable files name their own character set.
    is_named = options.encoding != "auto" and kind != "SPSS portable"
    encoding = {"encoding": options.encoding} if is_named else {}
    _, about = read(path, metadataonly=True, **encoding)
    predictors = about.number_columns - 1
    check_size(about.number_rows or 0, predictors)
    # Some files do not state their rows; one row past the limit is enough to refuse them.
    most_rows = min(MAX_ROWS, MAX_CELLS // max(predictors, 1)) + 1
    # Declared missing codes arrive as NaN.
    frame, about = read(path, row_limit=about.number_rows or most_rows, **encoding)
    # pyreadstat makes every duration a time of day, so 26 hours would come back as 2.
    formats = about.original_variable_types
    durations = [
        name
        for name in frame
        if _DURATION_FORMAT.fullmatch(formats.get(name) or "") or infer_dtype(frame[name]) == "time"
    ]
    if durations:
        stored, _ = read(
            path, usecols=durations, row_limit=len(frame), disable_datetime_conversion=True,
            **encoding,
        )  # fmt: skip
        frame[durations] = stored[durations] / (3_600_000 if kind == "Stata" else 3600)
    # These programs have no missing value for text but the empty string.
    columns = [(name, column.mask(column.isin([""]))) for name, column in frame.items()]
    ordinal = frozenset(
        name for name, scale in about.variable_measure.items() if scale == "ordinal"
    )
    source = typed_source(kind, columns, options, about.variable_value_labels, ordinal)
    if durations:
        source.facts.append(f"The times or durations in {listed(durations)} were read as hours.")
    return source
