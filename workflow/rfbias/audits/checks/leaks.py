"""Columns that may give the target away, or only number the rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rfbias.audits.checks.check import Check, for_each
from rfbias.inference.dependence.order import is_monotone
from rfbias.inference.dependence.subjects import SUBJECT_NAME
from rfbias.phrases import listed
from rfbias.presentation.wording import shortened_apart
from rfbias.streams import stream
from rfbias.tables.ranks import binned, dense
from rfbias.tables.reading.limits import is_identifier
from rfbias.tables.table import Column, Table
from rfbias.tables.target import Target

LEAK_SKILL = 0.85
AGREEMENT = 0.9
"""Of the disagreement that chance would leave, the share that a copy removes."""
RULED_OUT = 2 / 3
MANY_VALUES = 15
_BANDS, _FEWEST_ROWS, _STRAY_SHARE = 10, 20, 0.01

_STRONG = (
    f"explains over {LEAK_SKILL:.0%} of the target on its own. Check that it is known before the "
    "target is."
)
_BANDED = "its values mark bands of the target. Check that it was not worked out from the target."
_GAPS = (
    "it is filled in, or missing, for only some values of the target. Check that the outcome does "
    "not decide that."
)
_COUNTER = (
    "runs in step with the row number. If the file is sorted by the target or was collected in "
    "batches, it may matter for that reason only."
)


def leak_checks(table: Table, confirmed: set[str], alone: pd.Series) -> Iterator[Check]:
    target, suspects = table.dataset.target, dict[str, list[str]]()
    scale = _scale(target)
    order = None
    if scale is not None:
        # Ties fall at random, or a file sorted by a column would put it in bands.
        order = np.lexsort((stream(0, "ties").permutation(len(scale)), scale))
    for column, values in table.used():
        if column.name not in confirmed:
            continue
        is_strong = alone[column.name] >= LEAK_SKILL
        signs = {
            _STRONG: is_strong,
            _BANDED: order is not None and not is_strong and _marks_bands(column, values[order]),
            _GAPS: column.missing and _gaps_give_away(table, column, values),
            _COUNTER: _counts_the_rows(column, values),
        }
        for sign in filter(signs.get, signs):
            suspects.setdefault(sign, []).append(column.name)
    for sign, names in suspects.items():
        yield Check("Possible leak", f"{_listed(names)}: {sign}", for_each("drop", names))


def identifier_check(table: Table) -> Iterator[Check]:
    if names := [each.name for each, values in table.used() if _is_serial_number(each, values)]:
        message = f"{_listed(names)}: a different whole number in every row, like an ID."
        yield Check("Identifier", message, for_each("drop", names))


def _listed(names: list[str]) -> str:
    return listed(list(shortened_apart(names, 60).values()), 12)


def _scale(target: Target) -> np.ndarray | None:
    """The target's values, if they have an order that could be cut into bands."""
    if target.times is not None:
        return target.times[0]
    return None if target.kind == "classes" else target.values


def _marks_bands(column: Column, in_order: np.ndarray) -> bool:
    """Whether the levels follow one another in the target's order, by Cohen's kappa."""
    codes = dense(in_order[~np.isnan(in_order)])
    codes = codes if column.kind == "categorical" else binned(codes, False, _BANDS)
    counts = np.bincount(codes)
    # Levels of a row or two follow one another in any order.
    if len(counts) > len(codes) / _BANDS or len(codes) - counts.max() < _BANDS:
        return False
    by_place = np.argsort(np.bincount(codes, np.arange(len(codes))) / counts)
    disagreement = np.mean(np.repeat(by_place, counts[by_place]) != codes)
    return bool(disagreement <= (1 - AGREEMENT) * (1 - counts @ counts / len(codes) ** 2))


def _gaps_give_away(table: Table, column: Column, values: np.ndarray) -> bool:
    """A shift is no sign: a house with no garage costs less, yet may cost anything."""
    target, is_gap = table.dataset.target, np.isnan(values)
    outcomes = [(target.values, target.has_classes)]
    if target.times is not None:
        outcomes = [(target.times[0], False), (target.times[1], True)]
    if any(_is_confined(*outcome, ~is_gap) for outcome in outcomes):
        return True
    return any(_is_confined(*outcome, is_gap) for outcome in outcomes) and not any(
        _explains(codes, is_gap)
        for (other, _), codes in zip(table.used(), table.dataset.codes, strict=True)
        if other.missing < column.missing / 2
    )


def _is_confined(outcome: np.ndarray, are_classes: bool, chosen: np.ndarray) -> bool:
    """Whether most other rows have an outcome that next to none of the chosen have."""
    own, others = outcome[chosen], outcome[~chosen]
    classes = int(outcome.max()) + 1 if are_classes else 0
    if len(own) < max(_FEWEST_ROWS, 2 * classes):
        return False
    if are_classes:
        shares = np.bincount(own.astype(np.intp), minlength=classes) / len(own)
        rarest = np.argsort(shares)
        is_outside = np.isin(others, rarest[shares[rarest].cumsum() <= 2 * _STRAY_SHARE])
    else:
        low, high = np.quantile(own, [_STRAY_SHARE, 1 - _STRAY_SHARE])
        is_outside = (others < low) | (others > high)
    return bool(is_outside.mean() >= RULED_OUT)


def _explains(codes: np.ndarray, is_gap: np.ndarray) -> bool:
    """Whether one value of another column, such as 0 cars in the garage, marks the gaps."""
    marks = codes == np.bincount(codes[is_gap]).argmax()
    return bool((marks != is_gap).sum() <= (1 - AGREEMENT) * min(is_gap.sum(), (~is_gap).sum()))


def _counts_the_rows(column: Column, values: np.ndarray) -> bool:
    """Not a measurement by which the file is sorted: that has ties, or fractions."""
    if column.levels < max(len(values) / 10, MANY_VALUES) or not _is_whole(column, values):
        return False
    is_counter = is_identifier(column.levels, len(values)) or SUBJECT_NAME.search(column.name)
    # A clock climbs too, but comes round again.
    is_one_climb = np.count_nonzero(np.diff(values[~np.isnan(values)])) < 2 * column.levels
    return bool(is_counter and is_one_climb and is_monotone(values))


def _is_whole(column: Column, values: np.ndarray) -> bool:
    return column.kind == "numeric" and not column.is_date and not np.nansum(values % 1)


def _is_serial_number(column: Column, values: np.ndarray) -> bool:
    if column.levels < max(len(values), MANY_VALUES) or not _is_whole(column, values):
        return False
    return bool(SUBJECT_NAME.search(column.name) or np.ptp(values) < len(values))
