"""Things to check before trusting an audit, each with the option to re-run with."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rfbias.audits.config import option
from rfbias.audits.verdicts import MATTERS
from rfbias.inference.dependence.finding import Dependence
from rfbias.inference.dependence.serial import is_monotone
from rfbias.inference.dependence.subjects import SUBJECT_NAME
from rfbias.phrases import listed
from rfbias.tables.table import Column, Table

LEAK_SKILL = 0.85
MISSINGNESS_SHARE, MISSINGNESS_CHI_SQUARE = 0.2, 25
MANY_VALUES = 15
TINY_CLASS = 10
_TIME_NAME = re.compile(
    r"time|dur|follow|fol$|surv|days|weeks|months|years|tenure|^(t|os|fu)$", re.I
)
_STATUS_NAME = re.compile(r"stat|event|dea(d|th)|died|cens|delta$|relaps|recur|fail|churn", re.I)


@dataclass(frozen=True)
class Check:
    topic: str
    message: str
    option: str
    """What to add to the command, quoted for a shell."""
    otherwise: str = ""
    """What to add if the message is mistaken."""

    @property
    def advice(self) -> str:
        if not self.otherwise:
            return self.option and f"Re-run with: {self.option}"
        if_so = f"If that is so, re-run with {self.option}. " if self.option else ""
        return f"{if_so}If the rows are independent, re-run with {self.otherwise}."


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
    return [*_censoring(table, used, values), *leaks, *serials, *_tiny(table)]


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
    if column.kind == "numeric" and not column.is_date and _follows_row_order(values):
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
    if np.count_nonzero(steps) < max(len(values) / 10, MANY_VALUES):
        return False
    # A clock climbs too, but comes round again.
    is_one_climb = np.count_nonzero(steps) < 2 * len(np.unique(values))
    return bool(is_one_climb and is_monotone(values))


def _is_whole(column: Column, values: np.ndarray) -> bool:
    return column.kind == "numeric" and not column.is_date and not np.nansum(values % 1)


def _is_serial_number(column: Column, values: np.ndarray) -> bool:
    if column.levels < max(len(values), MANY_VALUES) or not _is_whole(column, values):
        return False
    return bool(SUBJECT_NAME.search(column.name) or np.ptp(values) < len(values))


def dependence_check(dependence: Dependence) -> Check:
    column, data = dependence.column, dependence.allowed
    groups = 0 if data.groups is None else int(data.groups.max()) + 1
    message, settled_by = {
        "copies": (
            f"{data.rows - groups:,} of the {data.rows:,} rows are copies of others, far more than "
            "chance explains, as after oversampling. Each row and its copies were counted as one; "
            "if you can, audit the table as it was before.",
            "",
        ),
        "subjects": (
            f"{column!r} seems to name {groups:,} subjects, sites or periods whose rows "
            "resemble each other, so each was counted as one.",
            option("group", column),
        ),
        "series": (
            f"The rows resemble their neighbours {f'by {column!r}' if column else 'in the file'}, "
            "as in a series, so each was judged given the ones before it.",
            option("time", column or "rows"),
        ),
    }[dependence.kind]
    return Check("Dependent rows", message, settled_by, "--independent")


def _censoring(table: Table, used: list[Column], values: dict[str, np.ndarray]) -> Iterator[Check]:
    """A time beside a status, of which one is the target."""
    target = table.dataset.target
    numbers = [c for c in used if c.kind == "numeric" and not c.is_date and c.levels > 2]
    times = [c.name for c in numbers if not np.nanmin(values[c.name]) < 0]
    statuses = [column.name for column in used if 2 <= column.levels <= 3]
    if target.classes in (2, 3):
        statuses = [table.target_name]
    elif target.kind == "numbers" and target.values.min() >= 0:
        times = [table.target_name]
    else:
        return
    for time in filter(_TIME_NAME.search, times):
        for status in filter(_STATUS_NAME.search, statuses):
            message = (
                f"{time!r} and {status!r} look like a time and whether its event was seen. If so, "
                "either alone misleads: what shortens the follow-up would seem to matter."
            )
            yield Check(
                "Censored times", message, f"{option('target', time)} {option('event', status)}"
            )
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
