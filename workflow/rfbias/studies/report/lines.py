"""How a swept study is laid out: which axis runs along a panel, and which cells make one line."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from matplotlib.lines import Line2D

from rfbias.presentation.style import ENCODING_COLOURS, LINE_COLOURS, legend_entry
from rfbias.studies.config import Cell, setting_label
from rfbias.studies.report.results import grouped

_MARKERS = "os^vPXD<>*"
_DASHES = ("-", "--", "-.", ":")


def curve_axis(cells: list[Cell]) -> str:
    """The axis with the most values, if they are numbers."""
    values = {axis: {cell.axes[axis] for cell in cells} for axis in cells[0].axes}
    numbers = {axis for axis in values if {type(x) for x in values[axis]} <= {int, float}}
    axis = max(values, key=lambda axis: (len(values[axis]), axis in numbers), default="")
    return axis if axis in numbers and len(values[axis]) > 1 else ""


@dataclass(frozen=True)
class Lines:
    """One for each method, encoding and setting of that method's own, except along `axis`."""

    cells: list[Cell]
    axis: str = ""

    def by_setting(self) -> dict[str, dict[str, list[Cell]]]:
        """The cells of each line, for each combination of the axes that the methods share."""
        found: dict[str, dict[str, dict[Any, Cell]]] = {}
        for cell in self.cells:
            shared = self._label(cell, [a for a in cell.axes if a not in cell.method_axes])
            line = found.setdefault(shared, {}).setdefault(self.name(cell), {})
            line.setdefault(cell.axes.get(self.axis), cell)
        return {
            shared: {name: [line[x] for x in sorted(line)] for name, line in lines.items()}
            for shared, lines in found.items()
        }

    def name(self, cell: Cell) -> str:
        encoding = cell.encoding if self._has_encodings else ""
        return ", ".join(filter(None, [self.variant(cell), encoding]))

    @cached_property
    def styles(self) -> dict[str, dict[str, Any]]:
        """Colour tells the encodings apart where there are several, and else the methods."""
        # Tests come first, and so look the same in a figure of tests alone.
        ordered = sorted(self.cells, key=lambda cell: not cell.method.is_test)
        variants, styles = list(dict.fromkeys(map(self.variant, ordered))), {}
        for cell in self.cells:
            at = variants.index(self.variant(cell))
            colour = at % len(LINE_COLOURS)
            styles[self.name(cell)] = {
                "color": ENCODING_COLOURS[cell.encoding]
                if self._has_encodings
                else LINE_COLOURS[colour],
                "marker": _MARKERS[at % len(_MARKERS)],
                "linestyle": _DASHES[at % len(_DASHES)],
            }
        return styles

    def legend(self, **changes: Any) -> list[Line2D]:
        return [legend_entry(name, **style | changes) for name, style in self.styles.items()]

    @cached_property
    def _has_encodings(self) -> bool:
        return len(grouped(self.cells, "encoding")) > 1

    def variant(self, cell: Cell) -> str:
        prefix = f"{cell.importance}."
        own = self._label(cell, [axis for axis in cell.method_axes if axis.startswith(prefix)])
        return ", ".join(filter(None, [cell.method.label, own.replace(prefix, "")]))

    def _label(self, cell: Cell, axes: Collection[str]) -> str:
        return setting_label({axis: cell.axes[axis] for axis in axes if axis != self.axis})
