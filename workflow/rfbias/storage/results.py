"""The stored results: their format version, and how to open them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rfbias.errors import InputError

FORMAT_VERSION = 3
_VERSION_KEY, _SETTINGS_KEY = b"rfbias.format_version", b"rfbias.settings"
_FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


def stamped(schema: pa.Schema, settings: dict[str, Any]) -> pa.Schema:
    stamp = {_VERSION_KEY: str(FORMAT_VERSION), _SETTINGS_KEY: json.dumps(settings)}
    return schema.with_metadata(stamp)


def read_results(path: str | Path) -> pd.DataFrame:
    """Open an importances.parquet or variables.parquet. `.attrs["settings"]` tells its origin."""
    try:
        table = pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    metadata = table.schema.metadata or {}
    if _VERSION_KEY not in metadata:
        raise InputError(f"{path} is not a result file of rfbias.")
    if (stored := int(metadata[_VERSION_KEY])) > FORMAT_VERSION:
        raise InputError(f"{path} has format version {stored}. Upgrade rfbias to open it.")
    frame = table.to_pandas()
    frame.attrs["settings"] = json.loads(metadata[_SETTINGS_KEY])
    return frame


def as_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].astype("string").str.replace(_FORMULA_START, "'", regex=True)
    safe.columns = frame.columns.astype(object).str.replace(_FORMULA_START, "'", regex=True)
    return safe.to_csv(index=False, lineterminator="\r\n")
