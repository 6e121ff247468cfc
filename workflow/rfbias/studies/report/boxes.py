"""One panel of a cell's values over seeds, by number of levels or by variable."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D

from rfbias.presentation.style import INK, legend_entry, text_width, tint
from rfbias.presentation.wording import shortened_apart
from rfbias.studies.designs.catalogue import Design
from rfbias.studies.scoring.cells import CellResults

BOX_KEY = "Boxes hold the middle half of the values, whiskers 90%."
_QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95]
_LONGEST_LABEL = 20
_TICK_SIZE = 0.87


@dataclass(frozen=True)
class Slots:
    """The places along the x axis, and which of them each variable falls in."""

    title: str
    labels: list[str]
    of_variable: np.ndarray
    levels: list[int] | None

    @classmethod
    def of(cls, results: CellResults, design: Design) -> Slots:
        if design.by_levels and not results.continuous.any():
            counts, places = np.unique(results.levels, return_inverse=True)
            return cls("Number of levels", [str(n) for n in counts], places, counts.tolist())
        labels = list(shortened_apart(results.variables, _LONGEST_LABEL).values())
        places = np.arange(len(labels))
        if len(np.unique(results.levels)) == 1:
            return cls("Variable", labels, places, None)
        counts = np.where(results.continuous, "cont.", results.levels.astype(str))
        labels = [f"{name}\n({count})" for name, count in zip(labels, counts, strict=True)]
        return cls("Variable (number of levels)", labels, places, None)

    def upright(self, width: float) -> bool:
        """Whether names must be turned to fit a panel this wide."""
        return self.levels is None and len(self.labels) * (self._label_width + 0.6) > width

    def room_below(self, width: float) -> float:
        if self.upright(width):
            return 2.8 + _TICK_SIZE * text_width(max(self.labels, key=len))
        return 3.8 + self.labels[0].count("\n")

    def label(self, ax: Axes, width: float) -> None:
        upright = self.upright(width)
        each = 1.1 if upright else self._label_width + (2.5 if self.levels else 0.3)
        step = int(np.ceil(len(self.labels) * each / width))
        shown = range(0, len(self.labels), step)
        labels = [text.replace("\n", " ") if upright else text for text in self.labels[::step]]
        ax.set_xticks(shown, labels, rotation=90 if upright else 0)
        ax.set_xlim(-0.8, len(self.labels) - 0.2)

    @property
    def _label_width(self) -> float:
        return _TICK_SIZE * text_width(max("\n".join(self.labels).splitlines(), key=len))


def quantiles(slots: Slots, values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Five quantiles for each slot; NaN where it holds none of the chosen values."""
    table = np.full((len(slots.labels), len(_QUANTILES)), np.nan)
    for slot in np.unique(slots.of_variable[among.any(axis=0)]):
        inside = slots.of_variable == slot
        table[slot] = np.quantile(values[:, inside][among[:, inside]], _QUANTILES)
    return table


def draw_boxes(
    ax: Axes,
    slots: Slots,
    results: CellResults,
    colour: str,
    lane: tuple[int, int] = (0, 1),
) -> None:
    """Pale boxes for noise and solid, starred ones for true variables.

    `lane` is (which, of how many) when several cells share the panel.
    """
    noise, signal = (quantiles(slots, results.values, among) for among in _kinds(results))
    shared = np.isfinite(noise[:, 0] + signal[:, 0])
    room = 0.8 / lane[1]
    centres = np.arange(len(noise)) + (lane[0] - (lane[1] - 1) / 2) * room
    half = np.where(shared, 0.22, 0.44) * room
    for table, side, face in ((noise, -1, tint(colour, 0.3)), (signal, 1, tint(colour, 1))):
        kept = np.isfinite(table[:, 0])
        if not kept.any():
            continue
        x = (centres + side * shared * room / 4)[kept]
        left, right = x - half[kept], x + half[kept]
        bottom, lower, median, upper, top = table[kept].T
        whiskers = _paths([x, x], [bottom, top])
        boxes = _paths([left, right, right, left], [lower, lower, upper, upper])
        medians = _paths([left, right], [median, median])
        ax.add_collection(LineCollection(whiskers, colors=colour, linewidths=0.9, zorder=2))
        ax.add_collection(PolyCollection(boxes, fc=face, ec=colour, linewidths=0.7, zorder=3))
        ax.add_collection(LineCollection(medians, colors=INK, linewidths=1.1, zorder=4))
    ax.autoscale_view(scalex=False)


def draw_band(ax: Axes, slots: Slots, results: CellResults, colour: str) -> None:
    """The median and middle half as lines, where boxes would be too thin to read."""
    for among, marker in zip(_kinds(results), ("", "*"), strict=True):
        _, lower, median, upper, _ = quantiles(slots, results.values, among).T
        if np.isfinite(median).any():
            x = np.arange(len(median))
            ax.fill_between(x, lower, upper, color=colour, alpha=0.2, linewidth=0)
            ax.plot(x, median, color=colour, marker=marker, linewidth=1.2)


def star_true_variables(ax: Axes, slots: Slots, results: CellResults) -> None:
    true = np.unique(slots.of_variable[results.signal.any(axis=0)])
    if len(true):
        stars = Line2D(true, np.ones(len(true)), color=INK, marker="*", markersize=6, ls="", mew=0)
        stars.set(transform=ax.get_xaxis_transform(), clip_on=False)
        ax.add_artist(stars)


def true_variable_key(results: list[CellResults]) -> list[Line2D]:
    if not any(result.signal.any() for result in results):
        return []
    return [legend_entry("true variable", color=INK, marker="*", ls="", mew=0, markersize=9)]


def _kinds(results: CellResults) -> tuple[np.ndarray, np.ndarray]:
    """The values without an effect of their own, and those with one."""
    return results.noise | results.borrowers, results.signal


def _paths(xs: list[np.ndarray], ys: list[np.ndarray]) -> list[np.ndarray]:
    return list(np.stack([np.column_stack(xs), np.column_stack(ys)], axis=-1))
