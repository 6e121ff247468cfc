"""A panel for each measure in each setting, laid out to stay near the shape of a page."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rfbias.presentation.style import Sheet, text_height
from rfbias.studies.config import Cell
from rfbias.studies.report.marks import share_y
from rfbias.studies.report.results import abbreviations, grouped, measure

Panel = tuple[str, list[Cell]]
"""A caption, and the cells of one measure."""


class Panels:
    height = 13

    def __init__(self, settings: dict[str, list[Cell]]) -> None:
        rows = _without_repeats(settings)
        measures = max(map(len, rows))
        # Each setting starts a new row, unless it has a single panel.
        if measures == 1:
            rows, self._columns = [[*chain(*rows)]], int(np.ceil(len(rows) ** 0.4))
        else:
            self._columns = 3 if measures > 4 and len(rows) <= 3 else measures
        self._places: dict[int, Panel] = {}
        self._rows = 0
        for row in rows:
            self._places |= enumerate(row, self._rows * self._columns)
            self._rows += -(-len(row) // self._columns)
        self.width = {1: 48, 2: 28, 3: 23}.get(self._columns, 20)

    def sheet(self, title: str, note: str, legend: Sequence[Line2D], below: float = 4) -> Sheet:
        return Sheet(
            title,
            f"{note} {abbreviations(own[0] for _, own in self._places.values())}",
            (self._rows, self._columns),
            (self.width, self.height),
            legend=legend,
            gap=7,
            above=2.2
            + max(text_height(setting, self.width) for setting, _ in self._places.values()),
            below=below,
        )

    def named(self, sheet: Sheet) -> Iterator[tuple[Axes, list[Cell]]]:
        """Each titled panel with its cells. Once all are drawn, a measure's share one range."""
        of_measure: dict[str, list[Axes]] = {}
        for place, ax in enumerate(sheet.axes.flat):
            if place not in self._places:
                ax.remove()
                continue
            caption, cells = self._places[place]
            sheet.name_panel(ax, measure(cells[0].importance).label, caption)
            of_measure.setdefault(cells[0].importance, []).append(ax)
            yield ax, cells
        for axes in of_measure.values():
            share_y(axes)


def _without_repeats(settings: dict[str, list[Cell]]) -> list[list[Panel]]:
    """A measure gets one panel for all the settings that differ only in what it ignores."""
    rows, seen = [], set()
    for setting, cells in settings.items():
        row = []
        for importance, own in grouped(cells, "importance").items():
            read = own[0].setting_read.split(", ")
            caption = ", ".join(part for part in setting.split(", ") if part in read)
            if (importance, caption) not in seen:
                seen.add((importance, caption))
                row.append((caption, own))
        rows.append(row)
    return list(filter(None, rows))
