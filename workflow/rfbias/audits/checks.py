"""Things to check before trusting an audit, each with the option to re-run with."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rfbias.audits.config import option
from rfbias.audits.verdicts import MATTERS
from rfbias.phrases import listed
from rfbias.tables.table import Column, Table

LEAK_SKILL = 0.85
MISSINGNESS_SHARE, MISSINGNESS_CHI_SQUARE = 0.2, 25
IN_ORDER = 0.9
SUBJECT_LEVELS, ROWS_PER_SUBJECT = 15, 50
TINY_CLASS = 10
_SUBJECT_NAME = re.compile(
    r"(?i:(^|[\W_])id($|[\W_])|subject|patient|participant|site)|[a-z]I[Dd]$"
)


@dataclass(frozen=True)
class Check:
    topic: str
    message: str
    option: str
    """What to add to the command, quoted for a shell."""


def things_to_check(table: Table, variables: pd.DataFrame, alone: pd.Series) -> list[Check]:
    dataset = table.dataset
    values = dict(zip(dataset.names, dataset.values, strict=True))
    rows = variables.to_dict("index")
    used = [column for column in table.columns if not column.left_out]
    confirmed = [column for column in used if rows[column.name]["verdict"] == MATTERS]
    suspects: dict[str, list[str]] = {}
    for column in confirmed:
        name = column.name
        for sign in _leak_signs(table, column, values[name], alone[name]):
            suspects.setdefault(sign, []).append(name)
    leaks = [
        Check("Possible leak", f"{listed(names, 12)}: {sign}", _each("drop", names))
        for sign, names in suspects.items()
    ]
    numbers = [column.name for column in used if _is_serial_number(column, values[column.name])]
    message = f"{listed(numbers, 12)}: a different whole number in every row, like an ID."
    serials = [Check("Identifier", message, _each("drop", numbers))] * bool(numbers)
    return [*leaks, *serials, *_subjects(table, used, confirmed, values), *_tiny(table)]


def _each(name: str, values: Iterable[str]) -> str:
    return " ".join(option(name, value) for value in values)


def _leak_signs(table: Table, column: Column, values: np.ndarray, alone: float) -> Iterator[str]:
    if alone >= LEAK_SKILL:
        yield (
            f"explains over {LEAK_SKILL:.0%} of the target on its own. Check that it is known "
            "before the target is."
        )
    share = _missingness_share(table, values) if column.missing else 0
    if share >= MISSINGNESS_SHARE and share * len(values) >= MISSINGNESS_CHI_SQUARE:
        yield (
            "whether a value is missing says much about the target. Check that values are not "
            "filled in because of the outcome."
        )
    if column.kind == "numeric" and _follows_row_order(values):
        yield (
            "runs in step with the row number. If the file is sorted by the target or was "
            "collected in batches, it may matter for that reason only."
        )


def _missingness_share(table: Table, values: np.ndarray) -> float:
    """The largest share of an output's variance that a missing value explains."""
    missing = np.isnan(values) - np.isnan(values).mean()
    return max(
        (missing @ y) ** 2 / ((missing @ missing) * (y @ y)) for y in table.dataset.target.outputs()
    )


def _follows_row_order(values: np.ndarray) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    if np.count_nonzero(steps) < max(len(values) / 10, SUBJECT_LEVELS):
        return False
    return max((steps > 0).sum(), (steps < 0).sum()) >= IN_ORDER * np.count_nonzero(steps)


def _is_whole(column: Column, values: np.ndarray) -> bool:
    return column.kind == "numeric" and not column.is_date and not np.nansum(values % 1)


def _is_serial_number(column: Column, values: np.ndarray) -> bool:
    if column.levels < max(len(values), SUBJECT_LEVELS) or not _is_whole(column, values):
        return False
    return bool(_SUBJECT_NAME.search(column.name) or np.ptp(values) < len(values))


def _subjects(
    table: Table, used: list[Column], confirmed: list[Column], values: dict[str, np.ndarray]
) -> Iterator[Check]:
    """The likeliest name of a subject: by its name, else a confirmed factor of small levels."""
    rows = table.dataset.rows
    by_name = [
        column
        for column in used
        if _SUBJECT_NAME.search(column.name)
        and (column.kind == "categorical" or _is_whole(column, values[column.name]))
    ]
    by_size = [
        c for c in confirmed if c.kind == "categorical" and c.levels * ROWS_PER_SUBJECT >= rows
    ]
    for column in [*by_name, *sorted(by_size, key=lambda column: -column.levels)]:
        if table.group_name is None and SUBJECT_LEVELS <= column.levels <= rows / 1.2:
            message = (
                f"{column.name!r} has {column.levels:,} values that repeat. If it names subjects "
                "or sites, their rows are not independent and the p-values here are too small."
            )
            yield Check("Identifier", message, option("group", column.name))
            return


def _tiny(table: Table) -> Iterator[Check]:
    if table.dataset.target.kind != "classes":
        return
    counts = np.bincount(table.dataset.target.labels)
    tiny = {table.class_labels[code]: counts[code] for code in np.flatnonzero(counts < TINY_CLASS)}
    if not tiny:
        return
    sizes = ", ".join(f"{label!r} ({count})" for label, count in list(tiny.items())[:10])
    message = f"These classes have under {TINY_CLASS} rows, too few to learn much about: {sizes}."
    if len(counts) - len(tiny) < 2:
        yield Check("Tiny classes", f"{message} Only more rows will help.", "")
    else:
        leave_out = _each("missing", (f"{table.target_name}={label}" for label in tiny))
        yield Check("Tiny classes", f"{message} Merge them, or leave their rows out.", leave_out)
