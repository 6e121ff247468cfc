"""The p-values of null variables beside those of an exact test, which are uniform."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from rfbias.presentation.style import GUIDE, Sheet, text_height
from rfbias.studies.config import Cell
from rfbias.studies.report.error_findings import false_alarm_finding
from rfbias.studies.report.lines import Lines
from rfbias.studies.report.results import StudyResults, abbreviations

_SIDE, _MOST_ACROSS, _POINTS, _SMALLEST = 15, 5, 60, 1e-4


def null_p_values_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    lines = Lines(cells)
    panels = lines.by_setting()
    rows = -(-len(panels) // _MOST_ACROSS)
    side = _SIDE if len(panels) > 2 else 1.5 * _SIDE
    sheet = Sheet(
        false_alarm_finding(found, cells) or "No null variable has a p-value",
        f"A quantile plot of the null variables' p-values; {found.seeds}. An exact test follows "
        f"the diagonal, and one below it raises too many false alarms. {abbreviations(cells)}",
        (rows, -(-len(panels) // rows)),
        (side, side),
        legend=lines.legend(marker=""),
        gap=4.5,
        above=0.9 + max(text_height(setting, side) for setting in panels),
    )
    for ax in sheet.axes.flat[len(panels) :]:
        ax.remove()
    for ax, (setting, panel) in zip(sheet.axes.flat, panels.items(), strict=False):
        lowest = found.study.alpha / 5
        for name, (cell,) in panel.items():
            results = found.values(cell)
            observed = np.sort(results.tested[results.nulls & np.isfinite(results.tested)])
            if count := len(observed):
                ranks = np.unique(np.geomspace(1, count, _POINTS).round().astype(int))
                expected = ranks / (count + 1)
                ax.plot(
                    expected, observed[ranks - 1].clip(1e-12), **lines.styles[name] | {"marker": ""}
                )
                lowest = min(lowest, max(expected[0], _SMALLEST))
        ax.plot([lowest, 1], [lowest, 1], **GUIDE)
        ax.set(xscale="log", yscale="log", xlim=(lowest, 1.1), ylim=(lowest / 10, 1.2))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(LogLocator(numticks=8))
            axis.set_minor_locator(NullLocator())
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        sheet.name_panel(ax, setting)
        ax.set_xlabel("expected p-value")
    for ax in sheet.axes[:, 0]:
        ax.set_ylabel("observed p-value")
    return sheet.figure
