"""The audit's table: a row per column of the user's table, with its verdict."""

import math

import numpy as np
import pandas as pd

from rfbias.audits.canonical import Found, members_by_leader
from rfbias.audits.config import AnalysisOptions
from rfbias.phrases import listed
from rfbias.tables.table import Table

MATTERS, LOOKS_IMPORTANT, NO_EVIDENCE, NOT_TESTED, LEFT_OUT = VERDICTS = (
    "matters",
    "only looks important",
    "no evidence",
    "not tested",
    "left out",
)
HIGH_GINI_SHARE, MOST_HIGH_GINI = 1 / 3, 20

COLUMNS = [
    *("kind", "levels", "gini", "score", "p_value", "p_adjusted", "verdict", "note"),
    *("missing", "gini_rank", "gini_shuffled", "adds", "adds_low", "adds_high"),
    *("set", "joint_score", "joint_adds", "joint_adds_low", "joint_adds_high"),
]


def variables_table(
    table: Table, names: tuple[str, ...], stages: Found, options: AnalysisOptions
) -> pd.DataFrame:
    """In the order of the user's columns. `names` is the order of the arrays in `stages`."""
    found = pd.DataFrame(stages, index=list(names))
    found["gini_rank"] = found["gini"].rank(ascending=False, method="min").astype("Int64")
    high_ranks = min(math.ceil(HIGH_GINI_SHARE * len(found)), MOST_HIGH_GINI)
    ranks_high = (found["gini_rank"] <= high_ranks) & (found["gini"] >= found["gini"].mean())
    found["verdict"] = np.select(
        [found["p_value"].isna(), found["p_adjusted"] <= options.fdr, ranks_high.astype(bool)],
        [NOT_TESTED, MATTERS, LOOKS_IMPORTANT],
        NO_EVIDENCE,
    )
    found["set"], found["note"] = _describe_sets(names, stages["leader"], options)

    described = pd.DataFrame(
        [(c.name, c.kind, c.levels, c.missing, f"{c.left_out} {c.note}") for c in table.columns],
        columns=["variable", "kind", "levels", "missing", "read"],
    ).set_index("variable")
    result = described.join(found).fillna({"verdict": LEFT_OUT, "note": "", "set": ""})
    result["note"] = (result["note"].str.strip() + " " + result["read"].str.strip()).str.strip()
    return result[COLUMNS]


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
            labels[member], notes[member] = label, f"{reason} {listed(others)}; tested as one."
    return labels, notes
