"""Predictors that look like sampling weights, an exposure or an entry time."""

import re
from collections.abc import Iterator

import numpy as np

from rfbias.audits.checks.check import Check
from rfbias.spelling import option
from rfbias.tables.events import words_of
from rfbias.tables.ranks import dense, mid_ranks
from rfbias.tables.table import Table

# The patterns match a name's words, joined in lower case and without digits.
_WEIGHT = "(weights?|wts?|wgts?|wght)"
_SURVEY_WEIGHTS = re.compile(
    r"(samp(le|ling)?|survey|svy|design|final|fnl|person|pers?|pop(ulation)?|household|hh|case"
    rf"|analy(sis|tic)|prob(ability)?|(post)?strat|raked?|psp|asec|llcp|ip|p|d){_WEIGHT}"
    rf"|{_WEIGHT}(final|samp(le|ling)?|survey)|weights|ip[tc]?w|wt(mec|int|saf)(yr|prp)"
    r"|wtss(all|nr|ps)?|wtfinl|wtfa"
)
_ANY_WEIGHT = re.compile(rf"{_WEIGHT}|w|pw")
"""Mostly a body's, so these count only if they were scaled to a mean of 1."""
_EXPOSURE = re.compile(
    r".*(exposure|atrisk|effort)(time|years|days|hours)?|expo|(total)?pop(ulation)?(size)?"
    r"|(person|patient|policy|p|trap|catheter|bed)(years?|yrs?|months|days|nights|time)|py"
    r"|(policy)?holders|insured|(months?of)?service(months)?|follow(up)?(time|years|days)"
)
_ENTRY = re.compile(
    r"(t|time|age|days?)?(at|of|to)?(entry|enter|start|begin|trunc(ation)?)(time|age|days?)?|entage"
)
_UNIT_MEAN = 0.01
"""How far from 1 the mean of rounded weights may be."""
_PROPORTIONAL = 0.6, 1.5
"""Bounds for the power of the exposure with which a count grows. It is 1 if the rate is even."""
_CLEARLY = 3
"""A z statistic."""
_LEAST_LATE, _EARLY_EXITS = 0.2, 0.1
"""This share of the rows must enter after that share has left."""
_MOSTLY = 0.95


def design_checks(table: Table) -> Iterator[Check]:
    counts, times = _counts(table), table.dataset.target.times
    found: dict[str, Check] = {}
    for column, values in table.used():
        if column.kind != "numeric" or column.is_date or column.missing or values.min() < 0:
            continue
        name, words = column.name, "".join(words_of(column.name))
        if not table.weights_name and _looks_like_weights(words, values):
            message = (
                f"{name!r} looks like sampling weights. If so, it is no predictor, and without "
                "the weights a column can matter only through how the rows were chosen."
            )
            found.setdefault("weights", Check("Weights", message, option("weights", name)))
        if counts is not None and _EXPOSURE.fullmatch(words) and _grows_with(counts, values):
            message = (
                f"{table.target_name!r} looks like a count, and {name!r} like its exposure. If "
                "so, a column can matter only because it goes with more exposure."
            )
            found.setdefault("exposure", Check("Exposure", message, option("exposure", name)))
        if (
            times is not None
            and not table.entry_name
            and _looks_like_entry(words, values, times[0])
        ):
            message = (
                f"{name!r} looks like the time from which a row is at risk. If so, whatever goes "
                "with a late start seems to protect, as no event could be seen before it."
            )
            found.setdefault("entry", Check("Late entry", message, option("entry", name)))
    yield from found.values()


def _looks_like_weights(words: str, values: np.ndarray) -> bool:
    if _SURVEY_WEIGHTS.fullmatch(words):
        return bool((values > 1).any() or (values % 1).any())  # not a flag
    return bool(_ANY_WEIGHT.fullmatch(words) and abs(values.mean() - 1) < _UNIT_MEAN)


def _counts(table: Table) -> np.ndarray | None:
    """The target, if it could be counts. Few different ones were read as classes."""
    target = table.dataset.target
    if target.classes == 2 or _EXPOSURE.fullmatch("".join(words_of(table.target_name))):
        return None
    if target.has_classes and all(map(str.isdecimal, table.class_labels)):
        return np.array(table.class_labels, float)[target.labels]
    is_whole = (
        target.kind == "numbers" and target.values.min() >= 0 and not (target.values % 1).any()
    )
    return target.values if is_whole else None


def _grows_with(counts: np.ndarray, exposure: np.ndarray) -> bool:
    """Clearly, and about in proportion from the lower half of the exposures to the upper."""
    if len(np.unique(exposure)) <= 2 or counts[exposure == 0].any():
        return False
    counts, exposure = counts[exposure > 0], exposure[exposure > 0]
    ranks = mid_ranks(dense(exposure))
    halves = ranks > 0.5, ranks <= 0.5
    if not np.ptp(counts) or not all(counts[half].any() for half in halves):
        return False
    rise, run = (np.log(x[halves[0]].mean() / x[halves[1]].mean()) for x in (counts, exposure))
    z = np.corrcoef(ranks, mid_ranks(dense(counts)))[0, 1] * np.sqrt(len(counts))
    return bool(z > _CLEARLY and _PROPORTIONAL[0] < rise / run < _PROPORTIONAL[1])


def _looks_like_entry(words: str, values: np.ndarray, exits: np.ndarray) -> bool:
    """By its name; or as it overlaps the other rows' exits, yet is always before its own."""
    is_before = values < exits
    if _ENTRY.fullmatch(words):
        return bool(is_before.mean() >= _MOSTLY)
    is_late = values > np.quantile(exits, _EARLY_EXITS)
    return bool(is_before.all() and is_late.mean() >= _LEAST_LATE)
