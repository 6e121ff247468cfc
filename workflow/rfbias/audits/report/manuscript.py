"""The main table as a paper prints it, in plain HTML that a word processor takes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from rfbias.audits.report import answer, cells
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import ADDS_WITH_SET, ADJUSTED, CANNOT_TELL, LEFT_OUT
from rfbias.phrases import counted
from rfbias.presentation import page
from rfbias.presentation.wording import joined, percent

MOST_PREDICTORS, MOST_LEVELS = 50, 20
_INDENT = "\N{NO-BREAK SPACE}" * 4
_DOUBT = "\N{DAGGER}"
_NOT_ESTIMABLE = "NE"
_Row = dict[str, str]


def render_table(audit: Audit) -> str:
    used = cells.by_share(audit).loc[lambda table: table["verdict"] != LEFT_OUT]
    shown, names = used[:MOST_PREDICTORS], cells.effect_names(audit)
    effects = audit.effects[audit.effects["variable"].isin(shown.index)]
    rows: list[_Row] = []
    for row in shown.itertuples():
        rows += _rows_of(row, effects[effects["variable"] == row.Index], list(names))
    headings = {"name": "Predictor", "share": "Share of variance, % (95% CI)"}
    headings |= {f"effect {at}": f"Adjusted {names[at]} (95% CI)" for at in names}
    headings |= {"adds": "Unique share, % (95% CI)", "adds_p": "q, given the others"}
    headings |= {"related_p": "q, any association"}
    headings = {key: text for key, text in headings.items() if any(r.get(key) for r in rows)}
    caption = list(_caption(audit, shown, len(used)))
    if any(_NOT_ESTIMABLE in row.values() for row in rows):
        caption.append(f"{_NOT_ESTIMABLE}: not estimable given the other predictors.")
    return page.render(
        Path(__file__).with_name("manuscript.html"),
        title=f"Predictors of {audit.table.target_name} (n = {audit.table.dataset.rows:,}).",
        headings=headings.values(),
        rows=[[row.get(key, "") for key in headings] for row in rows],
        caption=" ".join(caption),
    )


def _rows_of(row: Any, effects: pd.DataFrame, outcomes: list[str]) -> Iterator[_Row]:
    """The predictor's row, and under it one for each level, or for a few points of its curve."""
    first = {
        "name": row.Index,
        "share": _percent(row.share, row.share_low, row.share_high),
        "adds": _percent(row.adds, row.adds_low, row.adds_high),
        "adds_p": _q(row.adds_p_adjusted, row.adds_verdict),
        "related_p": _q(row.p_adjusted, row.verdict),
    }
    if row.kind != "categorical" and pd.notna(row.effect):
        effect = cells.effect_text(row)
        yield first | {"name": f"{row.Index}, {row.effect_of}", f"effect {outcomes[0]}": effect}
        return
    if effects["at"].notna().any():
        effects = _few_points(effects)
    if effects["value"].nunique() > MOST_LEVELS:
        yield first | {"name": f"{row.Index} ({row.levels:,} levels, not shown)"}
        return
    if effects["low"].isna().all():
        yield first | {f"effect {outcome}": _NOT_ESTIMABLE for outcome in effects["outcome"]}
        return
    yield first
    for value, own in effects.groupby("value", sort=False):
        count, reference = own.iloc[0][["rows", "reference"]]
        label = f"{value} against {reference}" if pd.isna(count) else f"{value} (n = {count:,.0f})"
        yield {"name": _INDENT + label} | {
            f"effect {each.outcome}": "Reference"
            if value == reference
            else cells.effect_text(each, ("low", "high")) or _NOT_ESTIMABLE
            for each in own.itertuples()
        }


def _few_points(curve: pd.DataFrame) -> pd.DataFrame:
    """Two points on either side of the grid's middle, so that a bend shows."""
    others = curve[curve["value"] != curve["reference"]]
    chosen = others["at"].quantile([0.1, 0.3, 0.7, 0.9], interpolation="nearest")
    return others[others["at"].isin(chosen) | others["at"].isna()]


def _percent(value: float, low: float, high: float) -> str:
    return cells.share_and_range(value, low, high).replace("%", "")


def _q(value: float, verdict: str) -> str:
    text = "<0.001" if value < 0.001 else cells.p_text(value)
    return text + _DOUBT if verdict == CANNOT_TELL else text


def _caption(audit: Audit, shown: pd.DataFrame, predictors: int) -> Iterator[str]:
    if predictors > len(shown):
        yield f"Of {counted(predictors, 'predictor')}, the {len(shown)} leading ones are shown."
    target = audit.table.dataset.target
    of = "log-rank scores" if target.kind == "times" else "outcome"
    yield (
        f"Share of variance: the predictor's Shapley share of the variance of the {of}; the shares "
        f"sum to the {cells.share_text(audit.variables['share'].sum())} that is explained."
    )
    if adjusters := shown.index[shown["verdict"] == ADJUSTED].tolist():
        yield f"All results are given {joined(adjusters)}, entered first."
    sets = shown[shown["joint_share"] > 0].drop_duplicates("set")
    for row in sets.itertuples():
        members = audit.variables.index[audit.variables["set"] == row.set]
        total = cells.share_and_range(row.joint_share, row.joint_share_low, row.joint_share_high)
        yield f"Together, {joined(members)} have {total}."
    yield (
        "A predictor with no clear association has a share of 0. Adjusted: from a regression on "
        "the other predictors too; a curve is given at a few of its points."
    )
    if audit.effects["outcome"].nunique() > 1:
        yield "Each class is compared with all the others."
    if audit.options.refits != 0:
        yield (
            "Unique share: the variance explained by this predictor that the others cannot "
            "explain. q: the p-value after Benjamini and Hochberg's adjustment, confirmed at "
            f"{percent(audit.options.fdr)}."
        )
    if with_set := shown.index[shown["adds_verdict"] == ADDS_WITH_SET].tolist():
        yield (
            "Confirmed given the others only jointly with predictors that can take their place: "
            f"{joined(with_set)}."
        )
    for first, second in answer.pairs(audit):
        if first in shown.index:
            yield f"There is an interaction between {first} and {second}."
    if (shown[["verdict", "adds_verdict"]] == CANNOT_TELL).any(axis=None):
        yield f"{_DOUBT} Confirmed only if the observations are taken as independent."
    yield "CI: confidence interval."
