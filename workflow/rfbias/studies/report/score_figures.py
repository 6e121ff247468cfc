"""Figures of the scorecard, with a panel for each score: curves along a number, or else dots."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rfbias.presentation.style import Sheet, encoding_style, text_width
from rfbias.presentation.wording import joined, shortened_apart
from rfbias.studies.config import Cell, distinct
from rfbias.studies.report import marks
from rfbias.studies.report.curves import curve_plot
from rfbias.studies.report.error_findings import tests_finding
from rfbias.studies.report.experiment_findings import best_score, scorecard_finding
from rfbias.studies.report.lines import Lines, curve_axis
from rfbias.studies.report.results import StudyResults, abbreviations, grouped, measure_in_sentence
from rfbias.studies.report.score_axes import across, placed, published_sources, scale_score
from rfbias.studies.report.scores import applicable_scores, scores_at

Dot = tuple[float, Cell, dict[str, Any]]
"""Its height in a panel, its cell and its style."""
_LONGEST_LABEL = 48


def scorecard_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    names = applicable_scores(found, cells)
    if not names:
        return _plot(found, cells, ["null_bias"], f"Nothing to score from {found.seeds}")
    methods = joined(measure_in_sentence(cell.importance) for cell in cells)
    title = scorecard_finding(found) or f"Scorecard for {methods}"
    return _plot(found, cells, names + ["seconds"] * bool(curve_axis(cells)), title)


def auc_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    title = best_score(found, cells, "auc") or "An AUC needs both true and noise variables"
    return _plot(found, cells, ["auc"], title)


def tests_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    names = [n for n in applicable_scores(found, cells) if n in ("false_alarms", "power")]
    title = tests_finding(found, cells) or "The tests gave no p-values"
    return _plot(found, cells, [*names, "seconds"], title)


def _plot(found: StudyResults, cells: list[Cell], names: list[str], title: str) -> Figure:
    if axis := curve_axis(cells):
        return curve_plot(found, Lines(cells, axis), names, title)
    lines = Lines(cells)
    settings = lines.by_setting()
    if len(settings) > 1:
        styles, legend = lines.styles, lines.legend(linestyle="")
        rows = {
            label: {name: own[0] for name, own in row.items()} for label, row in settings.items()
        }
    else:
        styles = {name: encoding_style(name) for name in grouped(cells, "encoding")}
        rows, legend = {}, marks.encoding_key(cells)
        for cell in distinct(cells):
            rows.setdefault(lines.variant(cell), {})[cell.encoding] = cell
    lanes = {
        name: (at - (len(styles) - 1) / 2) * 0.8 / len(styles) for at, name in enumerate(styles)
    }
    dots = [
        (at + lanes[name], cell, styles[name])
        for at, row in enumerate(rows.values())
        for name, cell in row.items()
    ]
    labels = list(shortened_apart(rows, _LONGEST_LABEL).values())
    shape = across(1, len(names))
    sheet = Sheet(
        title,
        f"{found.seeds}. {marks.INTERVAL_KEY} An arrow marks one that runs off its axis. "
        + abbreviations(cells),
        shape,
        (max(15, 54 / shape[1]), max(4, (1.2 + 0.5 * len(styles)) * len(labels))),
        legend=legend + marks.published_key(published_sources(cells, names)),
        left=2.5 + text_width(max(labels, key=len)),
        gap=2.5,
    )
    for ax, _, name in placed(sheet, [""], names):
        scale_score(ax, "x", found, cells, name)
        _draw_dots(ax, found, dots, name)
        for stripe in range(0, len(labels), 2):
            ax.axhspan(stripe - 0.5, stripe + 0.5, color="#f3f5f7", linewidth=0, zorder=0)
        ax.set_ylim(len(labels) - 0.5, -0.5)
        if ax in sheet.axes[:, 0].tolist():
            ax.set_yticks(range(len(labels)), labels, size="medium")
        else:
            ax.set_yticks([])
        score = scores_at(found.study.alpha)[name]
        sheet.name_panel(ax, score.label)
        ax.set_xlabel(score.unit)
    return sheet.figure


def _draw_dots(ax: Axes, found: StudyResults, dots: list[Dot], name: str) -> None:
    left, right = ax.get_xlim()
    lanes: dict[int, list[Dot]] = {}
    for dot in dots:
        lanes.setdefault(id(dot[2]), []).append(dot)
    for lane in lanes.values():
        y, style = np.array([place for place, _, _ in lane]), lane[0][2]
        value, low, high = np.array([found.score(cell, name) for _, cell, _ in lane], float).T
        ax.hlines(y, low, high, color=style["color"], linewidth=1.2)
        ax.plot(value, y, linestyle="", color=style["color"], marker=style["marker"])
        for edge, arrow, is_cut in ((left, "<", low < left), (right, ">", high > right)):
            if is_cut.any():
                ends = np.full(is_cut.sum(), edge)
                ax.plot(ends, y[is_cut], arrow, color=style["color"], markersize=4, clip_on=False)
    for place, cell, _ in dots:
        if known := cell.published(name):
            ax.plot(known.value, place, markersize=7, **marks.PUBLISHED)
