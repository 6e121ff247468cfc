"""What an audit found, in sentences. The page and the terminal say the same."""

import pandas as pd

from rfbias.audits.result import Audit
from rfbias.audits.verdicts import (
    LEFT_OUT,
    LOOKS_IMPORTANT,
    MATTERS,
    NO_EVIDENCE,
    NOT_TESTED,
    VERDICTS,
)
from rfbias.phrases import counted
from rfbias.presentation.wording import joined, percent, shortened

MOST_NAMED = 6


def ranked(audit: Audit) -> pd.DataFrame:
    """By verdict, then by score."""
    by_score = audit.variables.sort_values("score", ascending=False, kind="stable")
    return by_score.sort_values("verdict", key=lambda v: v.map(VERDICTS.index), kind="stable")


def names_with(audit: Audit, verdict: str) -> list[str]:
    table = ranked(audit)
    return table.index[table["verdict"] == verdict].tolist()


def named(names: list[str]) -> str:
    shown = [
        f"\N{LEFT DOUBLE QUOTATION MARK}{shortened(name, 60)}\N{RIGHT DOUBLE QUOTATION MARK}"
        for name in names[:MOST_NAMED]
    ]
    return joined(shown + [f"{len(names) - MOST_NAMED:,} more"] * (len(names) > MOST_NAMED))


def three_sentences(audit: Audit) -> list[str]:
    if audit.options.refits == 0:
        return [
            f"No column was tested against {named([audit.table.target_name])}, as refits is 0.",
            f"The highest scores belong to {named(names_with(audit, NOT_TESTED)[:3])}.",
            "Run again without that option for p-values and verdicts.",
        ]
    return [_what_matters(audit), _what_looks_important(audit), _what_is_open(audit)]


def _what_matters(audit: Audit) -> str:
    matters, tested = names_with(audit, MATTERS), counted(len(audit.table.dataset.names), "column")
    target = named([audit.table.target_name])
    claim = f"{target} at a false discovery rate of {percent(audit.options.fdr)}"
    if not matters:
        return f"Of {tested} tested, none is confirmed as related to {claim}."
    verb = "matters" if len(matters) == 1 else "matter"
    return f"Of {tested} tested, {len(matters):,} {verb} for {claim}: {named(matters)}."


def _what_looks_important(audit: Audit) -> str:
    if not (looks := names_with(audit, LOOKS_IMPORTANT)):
        return "Gini importance ranks no column high that the test does not support."
    verb = "looks" if len(looks) == 1 else "look"
    return f"{named(looks)} only {verb} important: high on Gini, but not supported by the test."


def _what_is_open(audit: Audit) -> str:
    if not (unknown := names_with(audit, NO_EVIDENCE)):
        return "No other column was tested."
    return (
        f"For {counted(len(unknown), 'other column')} there is no evidence in these "
        f"{audit.table.dataset.rows:,} rows; a larger sample may still find an effect."
    )


def baseline(audit: Audit) -> str:
    value, low, high = audit.skill
    guess = (
        "the overall class shares" if audit.table.dataset.target.has_classes else "the overall mean"
    )
    unseen = "rows" if audit.table.group_name is None else "groups"
    change = f"{percent(abs(value))} {'lower' if value >= 0 else 'higher'}"
    verdict = "beats" if low > 0 else "does not clearly beat"
    return (
        f"The forest {verdict} the no-information baseline: on {unseen} it has not seen, its "
        f"squared error is {change} than that of always guessing {guess} (95% interval for "
        f"the reduction: {percent(low)} to {percent(high)})."
    )


def adds_beyond_others(row: pd.Series) -> str:
    if row["verdict"] != MATTERS:
        return ""
    if row["adds_low"] > 0:
        return "yes"
    if row["joint_adds_low"] > 0:
        return "as a set"
    return "not assessed" if pd.isna(row["adds"]) else "not shown"


def p_text(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.2g}"


def was_tested(audit: Audit) -> pd.DataFrame:
    table = ranked(audit)
    return table[table["verdict"] != LEFT_OUT]
