"""A follow-up time beside its status, when the audit was not told of censoring."""

import re
from collections.abc import Iterator

import numpy as np

from rfbias.audits.checks.check import Check
from rfbias.errors import InputError
from rfbias.spelling import in_quotes, option
from rfbias.tables.events import ENDPOINTS, evident_events, is_named_status, words_of
from rfbias.tables.frames import Variable
from rfbias.tables.table import Column, Table

_MAYBE_TIME = re.compile(
    r"time|dur|follow|fol$|surv|days|weeks|months|years|tenure|^(t|os|fu|aval)$", re.I
)
_MAYBE_STATUS = re.compile(
    r"stat|event|dea(d|th)|died|cens|cnsr|alive|delta$|relaps|recur|fail|churn", re.I
)
_SPAN = rf"{ENDPOINTS}|surv(ival)?"
_TIME_WORD = re.compile(
    rf"({_SPAN}|[dfprs]|obs|event)?(time|days|weeks|months|years|yrs)|{_SPAN}"
    r"|duration|lifetime|tenure|lenfol|aval|tte"
)
"""Not "month" or "day", which may be the calendar's."""
_LINKING_WORD = re.compile(
    r"to|of|in|up|last|total|overall|length|free|disease|obs(erved)?|event|death|relapse"
    r"|recurrence|progression|failure|churn|until|since|from|on|study|diagnosis|survived"
)
_END_WORD = re.compile(
    r"event|dead|died|death|deceased|relapsed?|recurrence|progression|fail(ed|ure)?|churn(ed)?"
    r"|cens(or(ed|ing)?)?|cnsr|alive|vital"
)
_MOST_STATUSES, _MOST_ENDINGS = 3, 6
_WHY = "what shortens the follow-up would seem to matter"


def refuse_unsettled_follow_up(table: Table, task: str) -> None:
    """Only where the names leave little doubt. `censoring_check` has the rest."""
    name = table.target_name
    words = [word for word in words_of(name) if not _LINKING_WORD.fullmatch(word)]
    is_named_time = bool(words) and all(map(_TIME_WORD.fullmatch, words))
    if not (task == "auto" and is_named_time and _is_time(table)):
        return
    for column, values in table.used():
        if 2 <= column.levels <= _MOST_ENDINGS and _is_plainly_a_status(column, values):
            raise InputError(
                f"The target {name!r} looks like a follow-up time, and {column.name!r} like its "
                f"status. Taken as plain numbers, {_WHY}. Give --event {in_quotes(column.name)} "
                "if the times are censored, or --task regression if they are not."
            )


def censoring_check(table: Table) -> Iterator[Check]:
    """Either of the two may be the target."""
    times = [
        column.name
        for column, values in table.used()
        if column.kind == "numeric" and not column.is_date and column.levels > 2
        if not np.nanmin(values) < 0
    ]
    statuses = [column.name for column, _ in table.used() if 2 <= column.levels <= _MOST_STATUSES]
    if table.dataset.target.classes in (2, 3):
        statuses = [table.target_name]
    elif _is_time(table):
        times = [table.target_name]
    else:
        return
    for time in filter(_MAYBE_TIME.search, times):
        for status in filter(_MAYBE_STATUS.search, statuses):
            message = (
                f"{time!r} and {status!r} look like a time and whether its event was seen. If so, "
                f"either alone misleads: {_WHY}."
            )
            yield Check(
                "Censored times", message, f"{option('target', time)} {option('event', status)}"
            )
            return


def _is_time(table: Table) -> bool:
    target = table.dataset.target
    return target.kind == "numbers" and bool(target.values.min() >= 0)


def _is_plainly_a_status(column: Column, values: np.ndarray) -> bool:
    """By its name, with codes or flags for values; or by values such as dead and alive."""
    levels = Variable(column.kind, values, column.labels).as_levels()
    labels, words = [label.casefold() for label in levels.labels], words_of(column.name)
    is_coded = (len(labels) <= _MOST_STATUSES and set(labels) <= set("0123")) or bool(
        evident_events(labels, "event")
    )
    is_named = is_named_status(column.name) or any(map(_END_WORD.fullmatch, words))
    return (is_named and is_coded) or "censored" in labels or bool(evident_events(labels, ""))
