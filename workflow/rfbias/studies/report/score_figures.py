"""Dot plots of the scorecard: a row of panels per setting, a panel per score."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from rfbias.inference.intervals import Estimate
from rfbias.presentation.style import GUIDE, Sheet, encoding_style, text_height, text_width
from rfbias.studies.config import Cell
from rfbias.studies.report import marks
from rfbias.studies.report.experiment_findings import best_score, scorecard_finding, tests_finding
from rfbias.studies.report.results import StudyResults, abbreviations, grouped, measure
from rfbias.studies.report.scores import SCORES, applicable_scores

Bar = tuple[float, Estimate, str]
"""An interval's height in its panel, its values and its colour."""


def scorecard_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    names = applicable_scores(found, cells)
    if not names:
        return _dot_plot(found, cells, ["null_bias"], f"Nothing to score from {found.seeds}")
    return _dot_plot(found, cells, names, scorecard_finding(found))


def auc_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    title = best_score(found, cells, "auc") or "An AUC needs both true and noise variables"
    return _dot_plot(found, cells, ["auc"], title)


def tests_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    names = [n for n in applicable_scores(found, cells) if n in ("false_alarms", "power")]
    title = tests_finding(found, cells) or "The tests gave no p-values"
    return _dot_plot(found, cells, names or ["false_alarms"], title)


def _dot_plot(found: StudyResults, cells: list[Cell], names: list[str], title: str) -> Figure:
    rows = grouped(cells, "setting")
    labels = [measure(importance).label for importance in grouped(cells, "importance")]
    sources = [known.source for cell in cells for name in names if (known := cell.published(name))]
    width = max(15, 48 / len(names))
    line = 1.2 + 0.6 * len(grouped(cells, "encoding"))
    sheet = Sheet(
        title,
        f"{found.seeds}. {marks.INTERVAL_KEY} An arrow marks one that runs off its axis. "
        + abbreviations(cells),
        (len(rows), len(names)),
        (width, max(4, line * len(labels))),
        legend=marks.encoding_key(cells) + marks.published_key(sources),
        left=2.5 + text_width(max(labels, key=len)),
        gap=2.5,
        above=2.2 + max(text_height(setting, width) for setting in rows),
    )
    for name, axes in zip(names, sheet.axes.T, strict=True):
        for ax, (setting, row) in zip(axes, rows.items(), strict=True):
            bars = _draw_dots(ax, found, row, name, cells)
            _scale(ax, name, np.array([found.score(cell, name) for cell in cells], dtype=float))
            _mark_cut_intervals(ax, bars)
            ax.set_ylim(len(labels) - 0.5, -0.5)
            if name == names[0]:
                ax.set_yticks(range(len(labels)), labels, size="medium")
            else:
                ax.set_yticks([])
            sheet.name_panel(ax, SCORES[name].label, setting)
        axes[-1].set_xlabel(SCORES[name].unit)
    return sheet.figure


def _draw_dots(
    ax: Axes, found: StudyResults, row: list[Cell], name: str, every: list[Cell]
) -> list[Bar]:
    bars = []
    importances, encodings = list(grouped(every, "importance")), list(grouped(every, "encoding"))
    for stripe in range(0, len(importances), 2):
        ax.axhspan(stripe - 0.5, stripe + 0.5, color="#f3f5f7", linewidth=0, zorder=0)
    for encoding, cells in grouped(row, "encoding").items():
        lane = (encodings.index(encoding) - (len(encodings) - 1) / 2) * 0.8 / len(encodings)
        y = [importances.index(cell.importance) + lane for cell in cells]
        value, low, high = np.array([found.score(cell, name) for cell in cells], dtype=float).T
        style = encoding_style(encoding)
        ax.hlines(y, low, high, color=style["color"], linewidth=1.2)
        ax.plot(value, y, linestyle="", **style)
        for cell, place in zip(cells, y, strict=True):
            bars.append((place, found.score(cell, name), style["color"]))
            if known := cell.published(name):
                ax.plot(known.value, place, markersize=7, **marks.PUBLISHED)
    return bars


def _mark_cut_intervals(ax: Axes, bars: list[Bar]) -> None:
    left, right = ax.get_xlim()
    for y, (_, low, high), colour in bars:
        for edge, arrow, is_cut in ((left, "<", low < left), (right, ">", high > right)):
            if is_cut:
                ax.plot(edge, y, arrow, color=colour, markersize=4, clip_on=False, scalex=False)


def _scale(ax: Axes, name: str, estimates: np.ndarray) -> None:
    """One range for a score in every setting. A wild interval from a few seeds runs off it."""
    score = SCORES[name]
    if score.guide is not None:
        ax.axvline(score.guide, **GUIDE)
    values = estimates[np.isfinite(estimates[:, 0]), 0]
    if name == "spread_ratio":
        low, high = values.min(initial=1) / 2.1, values.max(initial=1) * 2.1
        ax.set(xscale="log", xlim=(low, high))
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    elif name == "false_alarms":
        high = np.nanmax(estimates, initial=0.1)
        ax.set_xlim(-0.04 * high, 1.04 * high)
    elif score.is_share:
        ax.set(xlim=(-0.04, 1.04), xticks=np.linspace(0, 1, 5))
    else:
        low, high = values.min(initial=0), values.max(initial=0)
        margin = max(0.01, 0.08 * (high - low))
        ax.set_xlim(low - margin, high + margin)
