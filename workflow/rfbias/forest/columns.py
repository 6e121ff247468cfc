"""Variables as the forest sees them: rank codes, and the columns that an encoding makes of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rfbias.errors import InputError
from rfbias.forest.arrays import Codes, Floats, Indices, Records, Words
from rfbias.forest.machine.bits import unsigned
from rfbias.forest.machine.compiled import kernel
from rfbias.tables.dataset import Dataset

ORDERED, SUBSET, INDICATOR = 0, 1, 2
MAX_COLUMNS = 2_000_000
_SORTED_AT_ONCE = 50_000

COLUMN = np.dtype(
    [(field, np.uint32) for field in ("variable", "kind", "levels", "level", "has_missing")],
    align=True,
)
"""An INDICATOR is 1 where its variable's code is `level`, so one-hot columns take no memory."""


class Columns(NamedTuple):
    codes: np.ndarray
    """Variables by rows: the rank of each value. Code 0 is missing, where a variable has any."""
    values: np.ndarray
    """Variables by codes: the value behind each code, for placing cuts midway."""
    info: np.ndarray
    """A COLUMN for everything that a node can draw."""


def make_columns(dataset: Dataset, encoding: str) -> Columns:
    values = np.ascontiguousarray(dataset.values, dtype=np.float64)
    codes, distinct = np.empty(values.shape, np.uint32), np.empty(values.shape)
    info = np.zeros(len(values), COLUMN)
    info["variable"] = np.arange(len(values))
    _rank_by_counting(values, np.empty(values.shape[1], np.uint32), codes, distinct, info)
    unranked = np.flatnonzero(info["levels"] == 0)
    step = _SORTED_AT_ONCE // values.shape[1] + 1
    for start in range(0, len(unranked), step):
        chosen = unranked[start : start + step]
        _rank_by_order(values, chosen, np.argsort(values[chosen], axis=1), codes, distinct, info)

    categorical = np.array([kind == "categorical" for kind in dataset.kinds])
    if encoding == "factor":
        info["kind"][categorical] = SUBSET
    # With two codes every kind of split is the same one, and an indicator is quickest.
    info["kind"][info["levels"] <= 2] = INDICATOR
    if encoding == "onehot":
        info["kind"][categorical] = INDICATOR
        info = _expand(info, np.where(categorical, info["levels"], 1).astype(np.int64))
    return Columns(codes, distinct, info)


def unordered_variables(columns: Columns) -> np.ndarray:
    """Which variables the encoding treats as levels without an order."""
    variable = columns.info["variable"]
    return (np.bincount(variable, columns.info["kind"] == SUBSET) > 0) | (np.bincount(variable) > 2)


def as_encoded(dataset: Dataset, columns: Columns) -> Dataset:
    """Under the integer encoding, levels are in the order of their codes."""
    is_cut = np.bincount(columns.info["variable"], columns.info["kind"] == ORDERED) > 0
    kinds = np.where(is_cut & (np.array(dataset.kinds) == "categorical"), "numeric", dataset.kinds)
    return replace(dataset, kinds=tuple(kinds.tolist()))


def with_shadows(columns: Columns, order: np.ndarray) -> Columns:
    """Append a copy of every variable whose rows are in another order."""
    shadows = columns.info.copy()
    shadows["variable"] += len(columns.codes)
    return Columns(
        np.concatenate([columns.codes, columns.codes.take(order, axis=1)]),
        np.concatenate([columns.values, columns.values]),
        np.concatenate([columns.info, shadows]),
    )


def _expand(info: np.ndarray, widths: np.ndarray) -> np.ndarray:
    if widths.sum() > MAX_COLUMNS:
        raise InputError(f"One-hot makes {widths.sum():,} columns; the limit is {MAX_COLUMNS:,}.")
    expanded = np.repeat(info, widths)
    expanded["level"] = np.arange(len(expanded)) - np.repeat(widths.cumsum() - widths, widths)
    return expanded


@kernel
def _rank_by_counting(
    values: Floats, ranks: Indices, codes: Codes, distinct: Floats, info: Records
) -> None:
    """Variables of small whole numbers, such as level codes, need no sort. Others are skipped."""
    for variable in range(len(values)):
        own, top = codes[variable], 0
        for row, value in enumerate(values[variable]):
            if not 0 <= value < len(ranks) or value != int(value):
                break
            own[row], top = int(value), max(top, int(value))
        else:
            for value in range(top + 1):
                ranks[value] = 0
            for value in own:
                ranks[value] = 1
            levels = 0
            for value in range(top + 1):
                distinct[variable, levels] = value
                ranks[value], levels = levels, levels + ranks[value]
            for row in range(len(own) * (levels <= top)):
                own[row] = ranks[own[row]]
            info[variable].levels = levels


@kernel
def _rank_by_order(
    values: Floats, chosen: Words, orders: Words, codes: Codes, distinct: Floats, info: Records
) -> None:
    rows = values.shape[1]
    for variable, order in zip(chosen, orders):  # noqa: B905 (Numba has no `strict`)
        has_missing = np.isnan(values[variable, order[rows - 1]])
        distinct[variable, 0] = previous = np.nan
        code = has_missing - 1
        for position in range(rows):
            row = unsigned(order[position])
            value = values[variable, row]
            if np.isnan(value):
                codes[variable, row] = 0
            else:
                code += value != previous
                codes[variable, row] = code
                distinct[variable, unsigned(code)] = previous = value
        info[variable].levels = code + 1
        info[variable].has_missing = has_missing
