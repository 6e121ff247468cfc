"""How each column of the scorecard is named, explained and written."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from rfbias.presentation.wording import number, percent
from rfbias.studies.config import Cell
from rfbias.studies.report.results import StudyResults
from rfbias.studies.scoring.scorecard import ALPHA


@dataclass(frozen=True)
class Score:
    label: str
    unit: str
    meaning: str
    write: Callable[[float], str]
    guide: float | None = None
    """Where a figure draws its dashed line."""
    is_share: bool = True


SCORES = {
    "null_bias": Score(
        "Bias under the null",
        "noise ÷ a strong variable",
        "the mean importance of noise, as a share of what the measure gives a variable that agrees "
        "with the target nine times in ten; 0 is best",
        percent,
        guide=0,
        is_share=False,
    ),
    "spread_ratio": Score(
        "Spread by level count",
        "SD at most ÷ fewest levels",
        "the standard deviation of noise with the most levels over that with the fewest; 1 is best",
        number,
        guide=1,
        is_share=False,
    ),
    "first": Score(
        "True variable first",
        "share of seeds",
        "how often the top variable is a true one, with ties shared",
        percent,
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
        "the mean importance of variables that only correlate with true ones, over that of the "
        f"true ones; for a test, the share of them with p ≤ {ALPHA}. It counts towards no place",
        percent,
        guide=0,
        is_share=False,
    ),
    "false_alarms": Score(
        "False alarms",
        f"share of noise with p ≤ {ALPHA}",
        f"the share of noise variables with p ≤ {ALPHA}; a valid test stays within that level",
        percent,
        guide=ALPHA,
    ),
    "power": Score(
        "Power",
        f"share of true with p ≤ {ALPHA}",
        f"the share of true variables with p ≤ {ALPHA}",
        percent,
    ),
}


def scored(found: StudyResults, cells: list[Cell], name: str) -> list[Cell]:
    """The cells to which a score applies."""
    return [cell for cell in cells if math.isfinite(found.score(cell, name).value)]


def applicable_scores(found: StudyResults, cells: list[Cell]) -> list[str]:
    return [name for name in SCORES if scored(found, cells, name)]
