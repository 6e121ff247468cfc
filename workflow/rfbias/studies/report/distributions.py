"""Figures of the raw importances: one cell, the whole grid, and one-hot both ways."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rfbias.presentation.style import ENCODING_COLOURS, GUIDE, INK, MUTED, Sheet, wrap
from rfbias.studies.config import Cell
from rfbias.studies.designs.published import Published
from rfbias.studies.report import findings, marks
from rfbias.studies.report.boxes import (
    BOX_KEY,
    Slots,
    draw_band,
    draw_boxes,
    star_true_variables,
    true_variable_key,
)
from rfbias.studies.report.panels import Panels
from rfbias.studies.report.results import StudyResults, abbreviations, describe, grouped, measure
from rfbias.studies.scoring.cells import CellResults
from rfbias.studies.scoring.summary import NOT_MEASURABLE

_MOST_BOXES = 45


def cell_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    (cell,) = cells
    results = found.values(cell)
    slots = Slots.of(results, found.design)
    published = cell.published("means")
    width, height = 48, 22
    sheet = Sheet(
        findings.cell_finding(found, cell),
        f"{describe(cell)}; {found.seeds}. {BOX_KEY} {abbreviations(cells)}",
        panel=(width, height),
        legend=true_variable_key([results]) + marks.published_key(_sources(published)),
        above=0.8,
        below=slots.room_below(width),
    )
    ax = sheet.axes[0, 0]
    _box_panel(ax, found, slots, results, width, published)
    ax.set_xlabel(slots.title)
    ax.set_ylabel(f"{cell.method.label}\n({cell.method.unit})")
    return sheet.figure


def onehot_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    (cell,) = cells
    summed = found.values(cell)
    per_column = summed.per_column()
    published = [cell.published(name) for name in ("means", "means_per_column")]
    slots = Slots.of(summed, found.design)
    width, height = 30, 19
    sheet = Sheet(
        findings.onehot_finding(found, cell),
        f"{describe(cell)}; {found.seeds}. {BOX_KEY} {abbreviations(cells)}",
        (1, 2),
        (width, height),
        legend=true_variable_key([summed]) + marks.published_key(_sources(*published)),
        below=slots.room_below(width),
    )
    names = ("Summed over a variable's columns", "Per column")
    for ax, name, view, known in zip(
        sheet.axes[0], names, (summed, per_column), published, strict=True
    ):
        _box_panel(ax, found, slots, view, width, known)
        sheet.name_panel(ax, name)
        ax.set_xlabel(slots.title)
    marks.label_unit(sheet.axes[0, 0], cell.method.unit, height)
    return sheet.figure


def overview_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    if len(grouped(cells, "setting")) == 1:
        return _measures_by_encodings(found, cells)
    return _settings_by_measures(found, cells)


def _measures_by_encodings(found: StudyResults, cells: list[Cell]) -> Figure:
    rows = grouped(cells, "importance")
    encodings: list[str] = list(found.study.encodings)
    first = found.values(cells[0])
    slots = Slots.of(first, found.design)
    width, height = {1: 50, 2: 32}.get(len(encodings), 23), 12
    noise = "" if first.signal.any() else "Every variable is noise. "
    sheet = Sheet(
        findings.headline(found, cells),
        f"{noise}{found.seeds}. {BOX_KEY} {abbreviations(cells)}",
        (len(rows), len(encodings)),
        (width, height),
        legend=true_variable_key([first]),
        left=8.5,
        gap=1.8,
        above=1.8,
        below=slots.room_below(width) - 0.4,
    )
    for axes, (importance, row) in zip(sheet.axes, rows.items(), strict=True):
        for cell in row:
            ax = axes[encodings.index(cell.encoding)]
            _box_panel(ax, found, slots, found.values(cell), width, None)
            colour = ENCODING_COLOURS[cell.encoding]
            ax.set_title(cell.encoding, loc="left", size="medium", weight="bold", y=1, color=colour)
            _show_verdict(ax, found, cell)
        drawn = [axes[encodings.index(cell.encoding)] for cell in row]
        marks.share_y(drawn)
        for ax, encoding in zip(axes, encodings, strict=True):
            if ax not in drawn:
                ax.set(xticks=[], ylim=drawn[0].get_ylim(), frame_on=False)
                ax.grid(False)
                note = f"skipped under {encoding}"
                ax.text(0.5, 0.5, note, transform=ax.transAxes, ha="center", color=MUTED)
        marks.label_unit(axes[0], row[0].method.unit, height)
        axes[0].yaxis.label.set(size="small", color=MUTED)
        name = wrap(measure(importance).label, height + 1)
        axes[0].text(
            -6.9 / width, 0.5, name, transform=axes[0].transAxes, rotation=90, ha="center"
        ).set(va="center", weight="bold")
        for ax in axes[1:]:
            ax.tick_params(labelleft=False)
    for ax in drawn:
        ax.set_xlabel(slots.title)
    return sheet.figure


def _settings_by_measures(found: StudyResults, cells: list[Cell]) -> Figure:
    settings = grouped(cells, "setting")
    firsts = {setting: found.values(own[0]) for setting, own in settings.items()}
    slots_in = {name: Slots.of(first, found.design) for name, first in firsts.items()}
    panels = Panels(settings)
    sheet = panels.sheet(
        findings.headline(found, cells),
        f"{found.seeds}. Boxes and bands hold the middle half of the values, whiskers 90%.",
        marks.encoding_key(cells) + true_variable_key(list(firsts.values())),
        below=max(slots.room_below(panels.width) for slots in slots_in.values()),
    )
    for ax, panel in panels.named(sheet):
        slots = slots_in[panel[0].setting]
        for lane, cell in enumerate(panel):
            results, colour = found.values(cell), ENCODING_COLOURS[cell.encoding]
            if slots.levels and len(slots.labels) * len(panel) > _MOST_BOXES:
                draw_band(ax, slots, results, colour)
            else:
                draw_boxes(ax, slots, results, colour, (lane, len(panel)))
        _finish_panel(ax, found, slots, results, panels.width)
        ax.set_xlabel(slots.title)
        marks.label_unit(ax, panel[0].method.unit, panels.height)
    return sheet.figure


def _box_panel(
    ax: Axes,
    found: StudyResults,
    slots: Slots,
    results: CellResults,
    width: float,
    published: Published | None,
) -> None:
    draw_boxes(ax, slots, results, ENCODING_COLOURS[results.labels["encoding"]])
    if published and slots.levels:
        means = [published.value.get(count, np.nan) for count in slots.levels]
        ax.plot(means, markersize=3.5, **marks.PUBLISHED)
    _finish_panel(ax, found, slots, results, width)


def _finish_panel(
    ax: Axes, found: StudyResults, slots: Slots, results: CellResults, width: float
) -> None:
    ax.axhline(found.study.alpha if results.is_test else 0, **GUIDE)
    star_true_variables(ax, slots, results)
    slots.label(ax, width)


def _show_verdict(ax: Axes, found: StudyResults, cell: Cell) -> None:
    trend = found.trend(cell)
    if trend["verdict"] != NOT_MEASURABLE:
        weight, colour = ("bold", INK) if trend["biased"] else ("normal", MUTED)
        ax.set_title(trend["verdict"], loc="right", size="medium", weight=weight, color=colour, y=1)


def _sources(*published: Published | None) -> list[str]:
    return [f"mean in {known.source}" for known in published if known]
