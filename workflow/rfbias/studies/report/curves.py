"""Scores along a swept number: a panel for each score, and a line for each method."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from rfbias.presentation.style import Sheet, text_height
from rfbias.studies.report import marks
from rfbias.studies.report.lines import Lines
from rfbias.studies.report.results import StudyResults, abbreviations
from rfbias.studies.report.score_axes import across, placed, published_sources, scale_score
from rfbias.studies.report.scores import scores_at

_WIDTH, _HEIGHT = 19, 14
_MOST_TICKS, _WORTH_LOGARITHMS = 6, 8


def curve_plot(found: StudyResults, lines: Lines, names: list[str], title: str) -> Figure:
    rows, cells = lines.by_setting(), lines.cells
    sheet = Sheet(
        title,
        f"{found.seeds}. {marks.INTERVAL_KEY} {abbreviations(cells)}",
        across(len(rows), len(names)),
        (_WIDTH, _HEIGHT),
        legend=lines.legend() + marks.published_key(published_sources(cells, names)),
        gap=6.5,
        above=2.2 + max(text_height(setting, _WIDTH) for setting in rows),
    )
    for ax, setting, name in placed(sheet, list(rows), names):
        for label, line in rows[setting].items():
            x = [float(cell.axes[lines.axis]) for cell in line]  # type: ignore[arg-type]
            marks.draw_curve(
                ax, x, [found.score(cell, name) for cell in line], **lines.styles[label]
            )
            for cell, place in zip(line, x, strict=True):
                if known := cell.published(name):
                    ax.plot(place, known.value, markersize=7, **marks.PUBLISHED)
        scale_score(ax, "y", found, cells, name)
        _scale_axis(ax, np.unique([cell.axes[lines.axis] for cell in cells]))
        score = scores_at(found.study.alpha)[name]
        sheet.name_panel(ax, score.label, setting)
        ax.set_xlabel(lines.axis)
        marks.label_unit(ax, score.unit, _HEIGHT)
    return sheet.figure


def _scale_axis(ax: Axes, values: np.ndarray) -> None:
    """Logarithmic, if that spaces the values more evenly."""
    if values[0] > 0 and values[-1] >= _WORTH_LOGARITHMS * values[0]:
        spreads = [np.diff(x).std() / np.ptp(x) for x in (np.log(values), values)]
        if spreads[0] < spreads[1]:
            ax.set_xscale("log")
            ax.xaxis.set_minor_locator(NullLocator())
            ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
            ax.set_xticks(values[:: -(-len(values) // _MOST_TICKS)])
            return
    if len(values) <= _MOST_TICKS and np.diff(values).min() > np.ptp(values) / 10:
        ax.set_xticks(values)
