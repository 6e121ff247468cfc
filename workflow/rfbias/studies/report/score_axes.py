"""What the figures of scores share: where each panel goes, and the scale of each score."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from rfbias.presentation.style import GUIDE, Sheet
from rfbias.studies.config import Cell
from rfbias.studies.report.results import StudyResults
from rfbias.studies.report.scores import scores_at

_MOST_ACROSS = 5


def across(settings: int, scores: int) -> tuple[int, int]:
    """Rows and columns of panels. Each setting starts a row, and its scores may fill several."""
    rows = -(-scores // _MOST_ACROSS)
    return settings * rows, -(-scores // rows)


def placed(sheet: Sheet, settings: list[str], names: list[str]) -> Iterator[tuple[Axes, str, str]]:
    for setting, axes in zip(settings, sheet.axes.reshape(len(settings), -1), strict=True):
        for ax in axes[len(names) :]:
            ax.remove()
        for ax, name in zip(axes, names, strict=False):
            yield ax, setting, name


def published_sources(cells: list[Cell], names: list[str]) -> list[str]:
    return [known.source for cell in cells for name in names if (known := cell.published(name))]


def scale_score(
    ax: Axes, side: Literal["x", "y"], found: StudyResults, cells: list[Cell], name: str
) -> None:
    """One range for a score in every setting. A wild interval from a few seeds runs off it."""
    score, axis = scores_at(found.study.alpha)[name], ax.xaxis if side == "x" else ax.yaxis
    if score.guide is not None:
        (ax.axvline if side == "x" else ax.axhline)(score.guide, **GUIDE)
    estimates = np.array([found.score(cell, name) for cell in cells], dtype=float)
    values = estimates[np.isfinite(estimates[:, 0]), 0]
    if score.scale == "ratio":
        values = np.append(values[values > 0], [] if score.guide is None else score.guide)
        low, high = (values.min() / 2.1, values.max() * 2.1) if len(values) else (0.1, 10)
        ax.set(**{f"{side}scale": "log"})
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    elif score.scale == "error rate":
        top = np.nanmax(estimates, initial=2 * found.study.alpha)
        low, high = -0.04 * top, 1.04 * top
    elif score.scale == "share":
        low, high = -0.04, 1.04
        axis.set_ticks(np.linspace(0, 1, 5))
    else:
        shown = estimates[np.isfinite(estimates)] if score.scale == "truth" else values
        low, high = shown.min(initial=0), shown.max(initial=0)
        margin = (
            0.08 * (high - low)
            if score.scale == "truth" and high > low
            else max(0.01, 0.08 * (high - low))
        )
        low, high = low - margin, high + margin
    ax.set(**{f"{side}lim": (low, high)})
