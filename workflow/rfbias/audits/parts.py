"""A column's rows in a few labelled parts: ranges of a number, or the commonest levels."""

import numpy as np

from rfbias.tables.ranks import binned, dense
from rfbias.tables.table import Column

MISSING = "(missing)"


def parts_of(column: Column, values: np.ndarray, most: int = 6) -> tuple[np.ndarray, list[str]]:
    """A code for each row, and each code's label. Missing values are a further part."""
    present = ~np.isnan(values)
    if not present.any():
        return np.zeros(len(values), int), [MISSING]
    describe = _commonest_levels if column.kind == "categorical" else _ranges
    codes, labels = describe(column, values[present], most)
    part = np.full(len(values), len(labels))
    part[present] = codes
    return part, [*labels, MISSING][: part.max() + 1]


def _commonest_levels(
    column: Column, values: np.ndarray, most: int
) -> tuple[np.ndarray, list[str]]:
    codes = values.astype(np.int64)
    counts = np.bincount(codes)
    commonest = np.argsort(-counts, kind="stable")
    occurring = np.count_nonzero(counts)
    labels = [column.labels[code] for code in commonest[: min(occurring, most)]]
    if occurring > most:
        labels[-1] = f"({occurring - most + 1:,} others)"
    return np.minimum(np.argsort(commonest), most - 1)[codes], labels


def _ranges(column: Column, values: np.ndarray, most: int) -> tuple[np.ndarray, list[str]]:
    codes = binned(dense(values), False, most)
    labels = []
    for code in range(codes.max() + 1):
        low, high = (value_text(column, end(values[codes == code])) for end in (np.min, np.max))
        labels.append(low if low == high else f"{low} to {high}")
    return codes, labels


def value_text(column: Column, value: float) -> str:
    if np.isnan(value):
        return MISSING
    if column.kind != "numeric":
        return column.labels[int(value)]
    if column.is_date:
        return str(np.datetime64(int(np.floor(value)), "D"))
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"
