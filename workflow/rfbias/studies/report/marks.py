"""Marks that several of a study's figures share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from rfbias.inference.intervals import Estimate
from rfbias.presentation.style import INK, encoding_style, legend_entry, text_width, wrap
from rfbias.studies.config import Cell
from rfbias.studies.report.results import grouped

INTERVAL_KEY = "Bars are 95% Monte Carlo intervals."
PUBLISHED: dict[str, Any] = {
    "marker": "D",
    "linestyle": "",
    "markerfacecolor": "none",
    "markeredgecolor": INK,
    "markeredgewidth": 0.9,
    "zorder": 5,
}


def encoding_key(cells: list[Cell]) -> list[Line2D]:
    return [legend_entry(name, **encoding_style(name)) for name in grouped(cells, "encoding")]


def published_key(sources: Iterable[str]) -> list[Line2D]:
    return [legend_entry(source, **PUBLISHED) for source in dict.fromkeys(sources)]


def label_unit(ax: Axes, unit: str, height: float) -> None:
    fits = text_width(unit) <= height + 2
    ax.set_ylabel(unit if fits else wrap(unit, 0.7 * text_width(unit)))


def draw_curve(ax: Axes, x: Sequence[float], points: Sequence[Estimate], **style: Any) -> None:
    """Estimates joined by a line, each with its interval."""
    value, low, high = np.array(points, dtype=float).reshape(-1, 3).T
    ax.plot(x, value, **style)
    ax.vlines(x, low, high, color=style["color"], linewidth=1)


def share_y(axes: Iterable[Axes]) -> None:
    """Give finished panels one range. Linked axes would rescale each other at every mark."""
    axes = list(axes)
    limits = np.array([ax.get_ylim() for ax in axes])
    for ax in axes:
        ax.set_ylim(limits.min(), limits.max())
