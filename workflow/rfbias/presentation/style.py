"""The look of every figure: colours, a titled grid of panels, and repeatable bytes.

Margins are computed from the text instead of measured from a trial drawing, which would double
the time a figure takes.
"""

import io
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from rfbias.presentation.fonts import families_for

# From Okabe and Ito's colour-blind-safe palette. The markers carry the same meaning in greyscale.
ENCODING_COLOURS = {
    "integer": "#0072B2",
    "factor": "#D55E00",
    "onehot": "#009E73",
    "target": "#B0568C",
    "target_crossfit": "#A67500",
}
ENCODING_MARKERS = {
    "integer": "o",
    "factor": "s",
    "onehot": "^",
    "target": "P",
    "target_crossfit": "X",
}
LINE_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#56B4E9")
"""For methods, in a figure of one encoding."""
INK = "#1f2328"
MUTED = "#59636e"
GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 0.8, "linestyle": (0, (3, 3)), "zorder": 1}

# Lengths below are in ems of the base font, so that a layout holds at any font size.
_CHARACTER = 0.56
_LINE = 1.3
_TITLE_SIZE = 1.3
_MOST_PIXELS = 16_000
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_has_titles = ContextVar("has_titles", default=True)

_SETTINGS: dict[Any, Any] = {
    "axes.edgecolor": "#9aa3ad",
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 5,
    "svg.hashsalt": "rfbias",
    "text.color": INK,
    "text.parse_math": False,  # a user's `$x$` is a name
    "text.usetex": False,
    "xtick.color": MUTED,
    "xtick.labelsize": "small",
    "ytick.color": MUTED,
    "ytick.labelsize": "small",
}


@contextmanager
def house_style(font_size: float, titles: bool = True, text: str = "") -> Iterator[None]:
    """Draw and save figures inside this. `text` is the users' own, for choosing fonts."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update({**_SETTINGS, "font.size": font_size})
        mpl.rcParams["font.family"] = families_for(text)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        earlier = _has_titles.set(titles)
        try:
            yield
        finally:
            _has_titles.reset(earlier)


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot is in use."""
        return to_bytes(self, "png", 100)

    def savefig(self, *args: Any, **options: Any) -> None:
        """Journals refuse matplotlib's Type 3 fonts. A user saves outside the house style."""
        with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **options)


class Sheet:
    """A title, a note and a legend above a grid of panels. `panel` is one panel's size in ems."""

    def __init__(
        self,
        title: str,
        note: str,
        shape: tuple[int, int] = (1, 1),
        panel: tuple[float, float] = (54, 24),
        *,
        legend: Sequence[Artist] = (),
        left: float = 7.0,
        gap: float = 5.0,
        above: float = 2.2,
        below: float = 4.0,
    ) -> None:
        rows, columns = shape
        wide = max(panel[0], (46 - gap * (columns - 1)) / columns)
        high = panel[1]
        width = left + columns * wide + (columns - 1) * gap + 2
        title = wrap(title, (width - 2) / (_TITLE_SIZE * 1.15))
        note = wrap(note, width - 2)
        longest = max((len(str(entry.get_label())) for entry in legend), default=0)
        per_line = max(1, int((width - 2) / (longest * _CHARACTER + 4)))
        note_top = 1.3 + _LINE * _TITLE_SIZE * (title.count("\n") + 1)
        legend_top = note_top + _LINE * (note.count("\n") + 1) + 0.4
        legend_top = legend_top if _has_titles.get() else 0.5
        header = legend_top + 1.6 * -(-len(legend) // per_line) + 0.5
        pitch = above + high + below
        height = header + rows * pitch + 0.3

        em = mpl.rcParams["font.size"]
        self.panel_width = wide
        self.figure = _Figure(figsize=(width * em / 72, height * em / 72))
        x = 1 / width
        if _has_titles.get():
            self.figure.text(
                x, 1 - 1 / height, title, va="top", size=_TITLE_SIZE * em, weight="bold"
            )
            self.figure.text(x, 1 - note_top / height, note, va="top", color=MUTED)
        if legend:
            self.figure.legend(
                handles=legend,
                loc="upper left",
                bbox_to_anchor=(x, 1 - legend_top / height),
                ncols=min(per_line, len(legend)),
                frameon=False,
                borderaxespad=0,
                borderpad=0.1,
                columnspacing=1.2,
            )
        self.axes = np.empty(shape, dtype=object)
        for row, column in np.ndindex(shape):
            start = left + column * (wide + gap)
            bottom = height - header - (row + 1) * pitch + below
            ax = self.figure.add_axes((start / width, bottom / height, wide / width, high / height))
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
                axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            self.axes[row, column] = ax

    def name_panel(self, ax: Axes, *lines: str) -> None:
        text = "\n".join(wrap(line, self.panel_width) for line in lines if line)
        # A given y spares matplotlib from measuring every tick label to place the title.
        ax.set_title(text, loc="left", size="medium", y=1)


def to_bytes(figure: Figure, file_format: str, dpi: float) -> bytes:
    buffer = io.BytesIO()
    options: dict[str, Any] = {"metadata": _UNDATED.get(file_format)}
    if file_format == "png":
        options["pil_kwargs"] = {"compress_level": 3}
    dpi = min(dpi, _MOST_PIXELS / max(figure.get_size_inches()))
    figure.savefig(buffer, format=file_format, dpi=dpi, **options)
    return buffer.getvalue()


def as_percent(share: float, _: object) -> str:
    """A tick's label."""
    return f"{100 * share:g}%"


def label_rows(ax: Axes, labels: list[str]) -> None:
    ax.set_yticks(range(len(labels)), labels, color=INK)
    ax.tick_params(axis="y", length=0)


def wrap(text: str, ems: float) -> str:
    return textwrap.fill(text, max(8, int(ems / _CHARACTER)))


def text_width(text: str) -> float:
    wide = sum(unicodedata.east_asian_width(letter) == "W" for letter in text)
    return len(text) * _CHARACTER + wide * (1 - _CHARACTER)


def text_height(text: str, ems: float) -> float:
    """The room that `text` takes when wrapped to a width."""
    return _LINE * len(wrap(text, ems).splitlines())


def tint(colour: str, strength: float) -> tuple[float, float, float]:
    """The colour mixed with white; a strength of 1 leaves it as it is."""
    red, green, blue = (1 - strength * (1 - channel) for channel in to_rgb(colour))
    return red, green, blue


def encoding_style(encoding: str) -> dict[str, Any]:
    return {"color": ENCODING_COLOURS[encoding], "marker": ENCODING_MARKERS[encoding]}


def legend_entry(label: str, **style: Any) -> Line2D:
    return Line2D([], [], label=label, **style)
