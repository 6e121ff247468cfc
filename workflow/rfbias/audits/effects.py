"""How the target varies with one column, as observed: nothing else is held fixed."""

from dataclasses import dataclass

import numpy as np

from rfbias.tables.ranks import binned, dense
from rfbias.tables.table import Column, Table

BINS = 6
MOST_LEVELS = 8
MOST_CLASSES = 5


@dataclass(frozen=True)
class Effect:
    labels: list[str]
    counts: np.ndarray
    means: dict[str, np.ndarray]
    """For each label, the target's mean or a class's share."""


def effect_of(table: Table, name: str) -> Effect:
    column = next(column for column in table.columns if column.name == name)
    values = table.dataset.values[table.dataset.names.index(name)]
    present = ~np.isnan(values)
    describe = _commonest_levels if column.kind == "categorical" else _ranges
    codes, labels = describe(column, values[present])
    part = np.full(len(values), len(labels))
    part[present] = codes
    counts = np.bincount(part)
    means = {label: np.bincount(part, y) / counts for label, y in _outcomes(table).items()}
    return Effect([*labels, "(missing)"][: len(counts)], counts, means)


def _outcomes(table: Table) -> dict[str, np.ndarray]:
    target = table.dataset.target
    if not target.has_classes:
        return {table.target_name: target.values}
    commonest = np.argsort(-np.bincount(target.labels), kind="stable")
    shown = commonest[1:] if len(commonest) == 2 else commonest[:MOST_CLASSES]
    return {table.class_labels[code]: 1.0 * (target.values == code) for code in shown}


def _commonest_levels(column: Column, values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    codes = values.astype(np.int64)
    counts = np.bincount(codes)
    commonest = np.argsort(-counts, kind="stable")
    occurring = np.count_nonzero(counts)
    labels = [column.labels[code] for code in commonest[: min(occurring, MOST_LEVELS)]]
    if occurring > MOST_LEVELS:
        labels[-1] = f"({occurring - MOST_LEVELS + 1:,} others)"
    return np.minimum(np.argsort(commonest), MOST_LEVELS - 1)[codes], labels


def _ranges(column: Column, values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    codes = binned(dense(values), False, BINS)
    labels = []
    for code in range(codes.max() + 1):
        low, high = (_text(column, end(values[codes == code])) for end in (np.min, np.max))
        labels.append(low if low == high else f"{low} to {high}")
    return codes, labels


def _text(column: Column, value: float) -> str:
    if column.kind == "ordered":
        return column.labels[int(value)]
    if column.is_date:
        return str(np.datetime64(int(np.floor(value)), "D"))
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"
