"""A panel for each measure in each setting, laid out to stay near the shape of a page."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rfbias.presentation.style import Sheet, text_height
from rfbias.studies.config import Cell
from rfbias.studies.report.results import grouped, measure


class Panels:
    height = 13

    def __init__(self, settings: dict[str, list[Cell]]) -> None:
        self._settings = {name: grouped(cells, "importance") for name, cells in settings.items()}
        measures = max(map(len, self._settings.values()))
        # Each setting starts a new row, unless it has a single panel.
        if measures == 1:
            self._columns, self._stride = int(np.ceil(len(settings) ** 0.4)), 1
        else:
            self._columns = 3 if measures > 4 and len(settings) <= 3 else measures
            self._stride = -(-measures // self._columns) * self._columns
        self.width = {1: 48, 2: 28, 3: 23}.get(self._columns, 20)

    def sheet(self, title: str, note: str, legend: Sequence[Line2D], below: float = 4) -> Sheet:
        rows = -(-len(self._settings) * self._stride // self._columns)
        return Sheet(
            title,
            note,
            (rows, self._columns),
            (self.width, self.height),
            legend=legend,
            gap=7,
            above=2.2 + max(text_height(setting, self.width) for setting in self._settings),
            below=below,
        )

    def named(self, sheet: Sheet) -> Iterator[tuple[Axes, list[Cell]]]:
        """Each titled panel with its cells. Places left over are removed."""
        unused = dict(enumerate(sheet.axes.flat))
        for block, (setting, measures) in enumerate(self._settings.items()):
            for place, (importance, cells) in enumerate(measures.items(), block * self._stride):
                ax = unused.pop(place)
                sheet.name_panel(ax, measure(importance).label, setting)
                yield ax, cells
        for ax in unused.values():
            ax.remove()
