"""Figures that follow an experiment's own axis: effect size, copies or mtry."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rfbias.inference.intervals import mean_interval
from rfbias.presentation.style import (
    ENCODING_COLOURS,
    GUIDE,
    INK,
    MUTED,
    encoding_style,
    legend_entry,
    tint,
)
from rfbias.studies.config import Cell
from rfbias.studies.report import marks
from rfbias.studies.report.boxes import Slots, star_true_variables, true_variable_key
from rfbias.studies.report.experiment_findings import (
    best_score,
    chance_winner_finding,
    copies_finding,
    per_copy,
    spurious_finding,
)
from rfbias.studies.report.panels import Panels
from rfbias.studies.report.results import StudyResults, grouped, grouped_without
from rfbias.studies.scoring.scorecard import first_shares

_MTRY_STYLES = [("o", "-"), ("s", "--"), ("^", ":"), ("v", "-."), ("P", "-"), ("X", "--")]


def first_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    """Strobl et al. 2007: how often X2 comes first. Without an effect, how often each does."""
    if not any(cell.design["effect"] for cell in cells):
        return _first_under_the_null(found, cells)
    known = {id(cell): cell.published("first") for cell in cells}
    sources = [score.source for score in known.values() if score]
    panels = Panels(grouped_without(cells, "effect"))
    sheet = panels.sheet(
        best_score(found, cells, "first"),
        f"Only X2 matters; {found.seeds}. The dashed line is chance. {marks.INTERVAL_KEY}",
        marks.encoding_key(cells) + marks.published_key(sources),
    )
    for ax, panel in panels.named(sheet):
        for encoding, line in _lines(panel, "effect"):
            shares = [found.score(cell, "first") for cell in line]
            effects = [cell.design["effect"] for cell in line]
            marks.draw_curve(ax, effects, shares, **encoding_style(encoding))
        for cell in panel:
            if score := known[id(cell)]:
                ax.plot(cell.design["effect"], score.value, markersize=7, **marks.PUBLISHED)
        ax.axhline(np.nanmax([found.scores(c)["first_by_chance"] for c in panel]), **GUIDE)
        ax.set(ylim=(-0.04, 1.04), ylabel="share with X2 first", xlabel="Effect of X2 on P(y = 1)")
    return sheet.figure


def copies_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    """Nowling: each copy's importance against their number, beside an equal share."""
    panels = Panels(grouped_without(cells, "copies"))
    sheet = panels.sheet(
        copies_finding(found, cells) or "No variable follows the label",
        f"Mean over the copies; {found.seeds}. {marks.INTERVAL_KEY}",
        [*marks.encoding_key(cells), legend_entry("1 / copies, from the first point", **GUIDE)],
    )
    for ax, panel in panels.named(sheet):
        for encoding, line in _lines(panel, "copies"):
            copies = [cell.design["copies"] for cell in line]
            means = [mean_interval(per_copy(found, cell)) for cell in line]
            marks.draw_curve(ax, copies, means, **encoding_style(encoding))
            if not line[0].method.is_test and copies[0] > 0:
                between = np.geomspace(copies[0], copies[-1], 60)
                ax.plot(between, means[0].value * copies[0] / between, **GUIDE)
        if len(copies) <= 6:
            ax.set_xticks(copies)
        ax.axhline(0, color=MUTED, linewidth=0.4)
        ax.set_xlabel("Number of copies")
        marks.label_unit(ax, panel[0].method.unit, panels.height)
    return sheet.figure


def mtry_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    """Strobl et al. 2008: mean importance by variable, a line for each mtry."""
    first = found.values(cells[0])
    slots = Slots.of(first, found.design)
    tried = list(dict.fromkeys(cell.forest["mtry"] for cell in cells))
    legend = [
        legend_entry(f"mtry {mtry or 'default'}", **_mtry_style(INK, tried, mtry)) for mtry in tried
    ]
    legend += [legend_entry(e, color=ENCODING_COLOURS[e]) for e in grouped(cells, "encoding")]
    panels = Panels(grouped_without(cells, "mtry"))
    sheet = panels.sheet(
        spurious_finding(found, cells) or "Mean value by variable",
        f"Means over {found.seeds}. {marks.INTERVAL_KEY}",
        legend + true_variable_key([first]),
        below=slots.room_below(panels.width),
    )
    for ax, panel in panels.named(sheet):
        for cell in panel:
            means = [mean_interval(x[np.isfinite(x)]) for x in found.values(cell).values.T]
            style = _mtry_style(ENCODING_COLOURS[cell.encoding], tried, cell.forest["mtry"])
            marks.draw_curve(ax, range(len(means)), means, **style)
        ax.axhline(0, color=MUTED, linewidth=0.4)
        star_true_variables(ax, slots, first)
        slots.label(ax, panels.width)
        ax.set_xlabel(slots.title)
        marks.label_unit(ax, panel[0].method.unit, panels.height)
    return sheet.figure


def _first_under_the_null(found: StudyResults, cells: list[Cell]) -> Figure:
    slots = Slots.of(found.values(cells[0]), found.design)
    panels = Panels(grouped_without(cells, "effect"))
    sheet = panels.sheet(
        chance_winner_finding(found, cells),
        f"No variable matters; {found.seeds}. Dashes mark a fair share. {marks.INTERVAL_KEY}",
        marks.encoding_key(cells),
        below=slots.room_below(panels.width),
    )
    for ax, panel in panels.named(sheet):
        for lane, cell in enumerate(panel):
            shares = first_shares(found.values(cell))
            x = [slot + 0.2 * (lane - (len(panel) - 1) / 2) for slot in range(len(shares))]
            marks.draw_curve(ax, x, shares, linestyle="", **encoding_style(cell.encoding))
        ax.axhline(1 / len(slots.labels), **GUIDE)
        slots.label(ax, panels.width)
        ax.set(ylim=(-0.04, 1.04), ylabel="share of seeds first", xlabel=slots.title)
    return sheet.figure


def _mtry_style(colour: str, tried: list[int | None], mtry: int | None) -> dict[str, Any]:
    """Colour is taken by the encoding, so mtry gets its strength, the marker and the dashes."""
    place = tried.index(mtry)
    marker, dashes = _MTRY_STYLES[place % len(_MTRY_STYLES)]
    shade = tint(colour, 1 - 0.55 * place / max(len(tried) - 1, 1))
    return {"color": shade, "marker": marker, "linestyle": dashes, "lw": 1.1, "markersize": 4}


def _lines(cells: list[Cell], parameter: str) -> Iterator[tuple[str, list[Cell]]]:
    for encoding, line in grouped(cells, "encoding").items():
        yield encoding, sorted(line, key=lambda cell: cell.design[parameter])
