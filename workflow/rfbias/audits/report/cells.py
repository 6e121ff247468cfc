"""An audit's numbers as text, and the order of its rows. Every table takes them from here."""

from typing import Any

import pandas as pd

from rfbias.audits.result import Audit
from rfbias.audits.verdicts import ADDS_WITH_SET, NOT_TESTED, VERDICTS
from rfbias.presentation.wording import shortened, with_interval

OF_SET = "*"


def by_share(audit: Audit) -> pd.DataFrame:
    """Then by verdict and score, for the columns that have none."""
    table = audit.variables
    keys = {
        "share": table["share"].clip(lower=0).fillna(0),
        "verdict": -table["verdict"].map(VERDICTS.index),
        "score": table["score"],
    }
    return in_falling_order(table, keys)


def in_falling_order(table: pd.DataFrame, keys: dict[str, pd.Series]) -> pd.DataFrame:
    order = pd.DataFrame(keys).sort_values(list(keys), ascending=False, kind="stable")
    return table.loc[order.index]


def judged(audit: Audit) -> tuple[str, str, str]:
    """The importance that may mislead: its name, its column, and the column once shuffled."""
    if audit.has_model:
        return "Your model", "model_importance", "model_shuffled"
    return "Gini", "gini", "gini_shuffled"


def p_text(value: float) -> str:
    return "" if pd.isna(value) else "<1e-10" if value < 1e-10 else f"{value:.2g}"


def share_text(share: float) -> str:
    if 0 < share < 1e-4:
        return "<0.01%"
    if share == 0:
        return "0%"
    return "" if pd.isna(share) else f"{share:z.{2 if 0 < share < 0.01 else 1}%}"


def share_range(low: float, high: float) -> str:
    """Nothing for a share that is 0 by rule."""
    return f"{share_text(low)} to {share_text(high)}" if high > low else ""


def share_and_range(share: float, low: float, high: float) -> str:
    between = share_range(low, high)
    return f"{share_text(share)} ({between})" if between else share_text(share)


def effect_text(row: Any, bounds: tuple[str, str] = ("effect_low", "effect_high")) -> str:
    """Of a row of `variables`, or with its `bounds` of a row of `effects`."""
    if pd.isna(row.effect):
        return ""
    low, high = (getattr(row, name) for name in bounds)
    return with_interval(row.effect, low, high, row.effect_kind != "difference")


def effect_names(audit: Audit) -> dict[str, str]:
    """What the effects are, such as `odds ratio of ill = yes`, by outcome."""
    target, names = shortened(audit.table.target_name, 60), {}
    kinds = audit.effects[["outcome", "effect_kind"]].drop_duplicates("outcome")
    for outcome, kind in kinds.itertuples(index=False):
        what = target if outcome == audit.table.target_name else f"{target} = {outcome}"
        share = "" if what == target else "the share with "
        worded = {"difference": f"difference in {share}{what}", "hazard ratio": kind}
        names[outcome] = worded.get(kind, f"{kind} of {what}")
    return names


def brief(audit: Audit, most_rows: int) -> pd.DataFrame:
    """The terminal's and the notebook's table, in which one figure stands for a set's member."""
    name, own, _ = judged(audit)
    table = by_share(audit)
    ranks = table[own].rank(ascending=False, method="min")[:most_rows]
    table = table[:most_rows]
    as_set = table["adds_verdict"] == ADDS_WITH_SET
    marks = as_set.map({True: OF_SET, False: ""})
    adds, adds_p = (
        table[each].mask(as_set, table[f"joint_{each}"]) for each in ("adds", "adds_p_adjusted")
    )
    return pd.DataFrame(
        {
            "share": table["share"].map(share_text),
            "beyond the others": table["adds_verdict"].replace(NOT_TESTED, ""),
            "adds": adds.map(share_text) + marks,
            "p, adds": adds_p.map(p_text) + marks,
            "related": table["verdict"],
            "p, related": table["p_adjusted"].map(p_text),
            name.removeprefix("Your "): ranks.map("#{:.0f}".format, na_action="ignore").fillna(""),
        }
    )


def brief_key(table: pd.DataFrame) -> str:
    adjusted = "The p-values are adjusted for their number." if any(table["p, related"]) else ""
    has_sets = table["adds"].str.endswith(OF_SET).any()
    return f"{adjusted} {OF_SET} Together with its set." if has_sets else adjusted
