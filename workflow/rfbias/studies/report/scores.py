"""How each column of the scorecard is named, explained and written."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from rfbias.presentation.wording import number, percent
from rfbias.studies.config import Cell
from rfbias.studies.report.results import StudyResults


@dataclass(frozen=True)
class Score:
    label: str
    unit: str
    meaning: str
    write: Callable[[float], str] = percent
    guide: float | None = None
    """Where a figure draws its dashed line."""
    scale: Literal["share", "error rate", "ratio", "relative", "truth"] = "share"


@cache
def scores_at(alpha: float) -> dict[str, Score]:
    """In the order in which they are shown."""
    scores = {
        "null_bias": Score(
            "Bias under the null",
            "noise ÷ a strong variable",
            "the mean importance of noise, as a share of what the measure gives a variable that "
            "agrees with the target nine times in ten; 0 is best",
            guide=0,
            scale="relative",
        ),
        "spread_ratio": Score(
            "Spread by level count",
            "SD at most ÷ fewest levels",
            "the standard deviation of noise with the most levels over that with the fewest; "
            "1 is best",
            number,
            guide=1,
            scale="ratio",
        ),
        "false_alarms": Score(
            "False alarms",
            f"share of nulls with p ≤ {alpha:g}",
            f"the share of null variables with p ≤ {alpha:g}; a valid test stays within that "
            "level. For a test of adding, variables that only correlate with true ones are nulls",
            guide=alpha,
            scale="error rate",
        ),
        "power": Score(
            "Power",
            f"share of true with p ≤ {alpha:g}",
            f"the share of true variables with p ≤ {alpha:g}",
        ),
        "fdr": Score(
            "False discovery rate",
            "share of discoveries",
            f"the mean share of nulls among Benjamini and Hochberg's discoveries at {alpha:g}",
            guide=alpha,
            scale="error rate",
        ),
        "fdr_power": Score(
            "True discoveries",
            "share of true variables",
            "the share of the true variables that those discoveries include",
        ),
        "familywise": Score(
            "Familywise error",
            "share of seeds",
            f"how often Holm's procedure at {alpha:g} rejects any null variable",
            guide=alpha,
            scale="error rate",
        ),
        "first": Score(
            "True variable first",
            "share of seeds",
            "how often the top variable is a true one, with ties shared",
        ),
        "auc": Score(
            "AUC",
            "P(true outranks noise)",
            "the chance that a true variable outranks a noise variable; 0.5 is guessing",
            number,
            guide=0.5,
        ),
        "borrowed": Score(
            "Borrowed",
            "by variables that only correlate",
            "the mean importance of variables that only correlate with true ones, over that of "
            f"the true ones; for a test, the share of them with p ≤ {alpha:g}",
            guide=0,
            scale="relative",
        ),
        "bias": Score(
            "Bias",
            "estimate \N{MINUS SIGN} truth",
            "the mean of the estimate less the truth",
            number,
            0,
            "truth",
        ),
        "rmse": Score(
            "RMSE",
            "in the truth's unit",
            "the root mean square of that error",
            number,
            scale="truth",
        ),
        "coverage": Score(
            "Coverage", "share of intervals", "how often the interval holds the truth", guide=0.95
        ),
    }
    for name in ("bias", "rmse", "coverage"):
        label, meaning = f"{scores[name].label}, true only", "the same, without the null variables"
        scores[f"true_{name}"] = replace(scores[name], label=label, meaning=meaning)
    return scores | {"seconds": Score("Time", "median seconds per fit", "", number, scale="ratio")}


def scored(found: StudyResults, cells: list[Cell], name: str) -> list[Cell]:
    """The cells to which a score applies."""
    return [cell for cell in cells if math.isfinite(found.score(cell, name).value)]


def applicable_scores(found: StudyResults, cells: list[Cell]) -> list[str]:
    return [n for n in scores_at(found.study.alpha) if n != "seconds" and scored(found, cells, n)]
