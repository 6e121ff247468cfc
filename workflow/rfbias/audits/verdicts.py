"""The audit's table: a row per column of the user's table, with its two verdicts."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rfbias.audits.config import AnalysisOptions
from rfbias.audits.found import NOBODY, Found, members_by_leader
from rfbias.audits.testing import IF_INDEPENDENT, STAND_INS
from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.combining import combined
from rfbias.phrases import listed
from rfbias.tables.table import Table

MATTERS, CANNOT_TELL, LOOKS_IMPORTANT = "matters", "cannot tell", "only looks important"
NO_EVIDENCE, NOT_TESTED, ADJUSTED, LEFT_OUT = (
    "no evidence",
    "not tested",
    "adjusted for",
    "left out",
)
VERDICTS = (MATTERS, CANNOT_TELL, LOOKS_IMPORTANT, NO_EVIDENCE, NOT_TESTED, ADJUSTED, LEFT_OUT)
ADDS, ADDS_WITH_SET = "adds", "adds with its set"
HIGH_GINI_SHARE, MOST_HIGH_GINI = 1 / 3, 20

COLUMNS = [
    *("kind", "levels", "gini", "score", "p_value", "p_adjusted", "verdict", "note"),
    *("missing", "gini_rank", "gini_shuffled", "adds", "adds_low", "adds_high"),
    *("set", "joint_score", "joint_adds", "joint_adds_low", "joint_adds_high"),
    *("adds_p_value", "adds_p_adjusted", "adds_verdict", "stand_ins", "joint_adds_p_adjusted"),
    *("direction", "share", "share_low", "share_high"),
    *("joint_share", "joint_share_low", "joint_share_high"),
]


def variables_table(
    table: Table,
    names: tuple[str, ...],
    stages: Found,
    options: AnalysisOptions,
    doubt: str,
    judged: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """In the order of the user's columns. `names` is the order of the arrays in `stages`.

    `doubt` is the note for a column whose verdict holds only if the rows are independent. `judged`
    has the importances of the user's model, if any.
    """
    found = pd.DataFrame(stages, index=list(names))
    found["set"], found["note"] = _describe_sets(names, stages["leader"], options)
    found = pd.concat([found, p_values_of(found, options, "")], axis=1)
    found = found.assign(**{n: NOBODY for n in (*STAND_INS, "strongest_mate") if n not in found})
    found = found.reindex(columns=list(dict.fromkeys([*found, *COLUMNS])))
    plain = p_values_of(found, options, IF_INDEPENDENT)
    found["stand_ins"] = [", ".join(names[at] for at in each) for each in _stand_ins(found)]

    found["gini_rank"] = found["gini"].rank(ascending=False, method="min").astype("Int64")
    high_ranks = min(math.ceil(HIGH_GINI_SHARE * len(found)), MOST_HIGH_GINI)
    looks = found["gini"] if judged is None else judged["model_importance"].reindex(found.index)
    verdicts = {
        ADJUSTED: found.index.isin(table.dataset.adjusted),
        NOT_TESTED: found["p_value"].isna(),
        MATTERS: found["p_adjusted"] <= options.fdr,
        CANNOT_TELL: plain["p_adjusted"] <= options.fdr,
        LOOKS_IMPORTANT: (looks.rank(ascending=False, method="min") <= high_ranks)
        & (looks >= looks.mean())
        & (looks > 0),
    }
    adds_verdicts = {
        NOT_TESTED: found["adds_p_value"].isna(),
        ADDS: found["adds_p_adjusted"] <= options.fdr,
        ADDS_WITH_SET: _adds_with_its_set(found, options.fdr),
        CANNOT_TELL: plain["adds_p_adjusted"] <= options.fdr,
    }
    for name, rules in (("verdict", verdicts), ("adds_verdict", adds_verdicts)):
        found[name] = np.select(
            [np.array(rule, bool) for rule in rules.values()], list(rules), NO_EVIDENCE
        )
    is_doubted = (found[["verdict", "adds_verdict"]] == CANNOT_TELL).any(axis=1)
    found["note"] = np.where(is_doubted, f"{doubt} ", "") + found["note"]

    described = pd.DataFrame(
        [(c.name, c.kind, c.levels, c.missing, f"{c.left_out} {c.note}") for c in table.columns],
        columns=["variable", "kind", "levels", "missing", "read"],
    ).set_index("variable")
    blank = {
        "verdict": LEFT_OUT,
        "adds_verdict": NOT_TESTED,
        "note": "",
        "set": "",
        "stand_ins": "",
    }
    result = described.join(found.drop(columns=["kind", "levels", "missing"])).fillna(blank)
    result["note"] = (result["note"].str.strip() + " " + result["read"].str.strip()).str.strip()
    return result[COLUMNS] if judged is None else result[COLUMNS].join(judged)


def is_adding(variables: pd.DataFrame) -> pd.Series:
    return variables["adds_verdict"].isin([ADDS, ADDS_WITH_SET])


def _adds_with_its_set(found: pd.DataFrame, fdr: float) -> pd.Series:
    """The set adds, and not through a member that does so on its own."""
    mates = found["strongest_mate"]
    return (found["joint_adds_p_adjusted"] <= fdr) & ~(
        found["adds_p_adjusted"].to_numpy()[mates] <= fdr
    )


def p_values_of(found: pd.DataFrame, options: AnalysisOptions, suffix: str) -> pd.DataFrame:
    """A set that is tested as one counts as one test, and its members share the result."""
    related, adds, joint = (
        found.reindex(columns=[name + suffix for name in ("related_p", "adds_p", "joint_p")])
        .to_numpy()
        .T
    )
    leader, own = found["leader"].to_numpy(), np.arange(len(found))
    if "p_of_leader" in found:
        unit, related = leader, found["p_of_leader" + suffix].to_numpy()[leader]
    else:
        unit = np.where(found["set"].isin(list(options.together)), leader, own)
        related = related.copy()
        for members in members_by_leader(unit).values():
            if len(members) > 1:
                related[members] = combined([combined(related[members]), joint[members[0]]])
    p_adjusted = _adjusted(related, unit)
    as_sets = np.where(
        np.isnan(joint), np.nan, _adjusted(np.where(np.isnan(joint), adds, joint), own)
    )
    # A column cannot add without being related, so the second claim waits for the first.
    return pd.DataFrame(
        {
            "p_value": related,
            "p_adjusted": p_adjusted,
            "adds_p_value": adds,
            "adds_p_adjusted": np.maximum(_adjusted(adds, own), p_adjusted),
            "joint_adds_p_adjusted": np.maximum(as_sets, p_adjusted),
        },
        found.index,
    )


def _adjusted(p_values: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's, over the units that were tested."""
    tested = np.flatnonzero((unit == np.arange(len(unit))) & ~np.isnan(p_values))
    adjusted = np.full(len(unit), np.nan)
    adjusted[tested] = adjusted_for_fdr(p_values[tested])
    return adjusted[unit]


def _stand_ins(found: pd.DataFrame) -> Iterator[list[int]]:
    """Those that the test came upon, or else the others of the variable's set."""
    sets = members_by_leader(found["leader"].to_numpy())
    for own, (leader, named) in enumerate(
        zip(found["leader"], found[STAND_INS].to_numpy(), strict=True)
    ):
        mates = [mate for mate in sets[leader][: len(STAND_INS) + 1].tolist() if mate != own]
        yield named[named != NOBODY].tolist() or mates[: len(STAND_INS)]


def _describe_sets(
    names: tuple[str, ...], leader: np.ndarray, options: AnalysisOptions
) -> tuple[list[str], list[str]]:
    declared = {column: name for name, columns in options.together.items() for column in columns}
    labels, notes = [""] * len(names), [""] * len(names)
    for members in members_by_leader(leader).values():
        if len(members) == 1:
            continue
        ordered = sorted(names[member] for member in members)
        label = declared.get(ordered[0], f"{ordered[0]} and overlapping")
        reason = "Declared together with" if ordered[0] in declared else "Overlaps"
        for member in members:
            others = [name for name in ordered if name != names[member]]
            labels[member], notes[member] = label, f"{reason} {listed(others)}."
    return labels, notes
