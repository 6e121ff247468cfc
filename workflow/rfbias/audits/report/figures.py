"""The audit's figures, each drawn from a table that is saved beside it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rfbias.audits.report import answer, cells
from rfbias.audits.report.effect_figure import effect_data, effect_figure
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import (
    ADDS,
    ADDS_WITH_SET,
    ADJUSTED,
    CANNOT_TELL,
    LEFT_OUT,
    LOOKS_IMPORTANT,
    MATTERS,
    NO_EVIDENCE,
    NOT_TESTED,
    is_adding,
)
from rfbias.presentation.style import (
    GUIDE,
    INK,
    Sheet,
    as_percent,
    house_style,
    label_rows,
    legend_entry,
    text_width,
    to_bytes,
)
from rfbias.presentation.wording import shortened, shortened_apart
from rfbias.validation import unknown_name

VERDICT_COLOURS = {
    MATTERS: "#0072B2",
    CANNOT_TELL: "#CC79A7",
    LOOKS_IMPORTANT: "#E69F00",
    NO_EVIDENCE: "#b8c0c8",
    NOT_TESTED: "#8c96a0",
    ADJUSTED: "#59636e",
    LEFT_OUT: "#d8c8a8",
}
MOST_BY_EACH = 15
MOST_ADDING = 20
_FONT_SIZE, _DPI = 10, 150
_NOISE_MARK: dict[str, Any] = {"color": INK, "marker": "|", "ms": 11, "mew": 1.6, "ls": ""}
_SET_MARK: dict[str, Any] = {"color": INK, "marker": "D", "mfc": "white", "ls": ""}


def draw(audit: Audit, name: str, titles: bool = True) -> tuple[Figure, pd.DataFrame]:
    if name not in audit.options.figures:
        raise unknown_name("figure", name, audit.options.figures, "argument")
    tabulate, paint = {
        "adds": (_adds_data, _adds_figure),
        "importance": (_importance_data, _importance_figure),
        "effects": (effect_data, effect_figure),
    }[name]
    data = tabulate(audit)
    with house_style(_FONT_SIZE, titles, data.to_csv() + audit.table.target_name):
        return paint(audit, data), data


def as_file(
    audit: Audit, name: str, file_format: str = "png", titles: bool = True
) -> tuple[bytes, pd.DataFrame]:
    figure, data = draw(audit, name, titles)
    with house_style(_FONT_SIZE):
        return to_bytes(figure, file_format, _DPI), data


def _adds_data(audit: Audit) -> pd.DataFrame:
    table = answer.ranked(audit).dropna(subset="adds_p_value")[:MOST_ADDING]
    is_open = ~is_adding(table)
    table = pd.concat([table[~is_open], table[is_open].sort_values("adds", ascending=False)])
    own = ["adds", "adds_low", "adds_high", "adds_p_adjusted"]
    return table[["adds_verdict", "direction", *own, *(f"joint_{n}" for n in own)]].reset_index()


def _adds_figure(audit: Audit, data: pd.DataFrame) -> Figure:
    arrows = (
        data["direction"]
        .map({"up": " \N{UPWARDS ARROW}", "down": " \N{DOWNWARDS ARROW}"})
        .fillna("")
    )
    labels = (data["variable"].map(shortened_apart(audit.variables.index, 30)) + arrows).tolist()
    styles: dict[str, dict[str, Any]] = {
        ADDS: {"color": VERDICT_COLOURS[MATTERS], "marker": "o"},
        ADDS_WITH_SET: {"color": "#009E73", "marker": "s"},
        CANNOT_TELL: {"color": VERDICT_COLOURS[CANNOT_TELL], "marker": "D", "mfc": "white"},
        NO_EVIDENCE: {"color": "#8c96a0", "marker": "o", "mfc": "white"},
    }
    tested = int(audit.variables["adds_p_value"].count())
    note = f"With 95% intervals. {answer.direction_key(audit)}"
    note += f" These are the first {len(data)} of {tested:,} columns." * (len(data) < tested)
    if ADDS_WITH_SET in set(data["adds_verdict"]):
        note += " A square is what the whole set adds."
    shown = {verdict: styles[verdict] for verdict in styles if verdict in set(data["adds_verdict"])}
    sheet = Sheet(
        f"What each column adds to the others, for {shortened(audit.table.target_name, 40)}",
        note,
        panel=(36, max(1.55 * len(data), 5)),
        legend=[legend_entry(verdict, **style) for verdict, style in shown.items()],
        left=max(map(text_width, labels)) + 2.5,
        above=0.5,
    )
    ax = sheet.axes[0, 0]
    for verdict, style in shown.items():
        rows = data[data["adds_verdict"] == verdict]
        size = "joint_adds" if verdict == ADDS_WITH_SET else "adds"
        ax.hlines(rows.index, rows[f"{size}_low"], rows[f"{size}_high"], color=style["color"])
        ax.plot(rows[size], rows.index, ls="", clip_on=False, **style)
    ax.set(ylim=(len(data) - 0.4, -0.6), xlabel="variation explained beyond the others")
    ax.axvline(0, **GUIDE)
    ax.xaxis.set_major_formatter(as_percent)
    label_rows(ax, labels)
    return sheet.figure


def _importance_data(audit: Audit) -> pd.DataFrame:
    _, own, shuffled = cells.judged(audit)
    table = cells.by_share(audit).dropna(subset=own)
    if len(table) > 2 * MOST_BY_EACH:
        is_high = table[own].rank(ascending=False, method="first") <= MOST_BY_EACH
        table = table[is_high | ((np.arange(len(table)) < MOST_BY_EACH) & (table["share"] > 0))]
    table = table.sort_values(own, ascending=False, kind="stable")
    shares = ["share", "share_low", "share_high", "set", "joint_share"]
    return table[["levels", "verdict", own, shuffled, *shares]].reset_index()


def _importance_figure(audit: Audit, data: pd.DataFrame) -> Figure:
    shown, (judged, own, shuffled) = data.set_index("variable"), cells.judged(audit)
    tested, short = audit.variables[own].count(), shortened_apart(audit.variables.index, 30)
    labels = [f"{short[name]} ({levels:,})" for name, levels in shown["levels"].items()]
    totals = shown["joint_share"].where(shown["joint_share"] > 0)
    legend = [
        *(
            Patch(color=colour, label=verdict)
            for verdict, colour in VERDICT_COLOURS.items()
            if verdict in set(shown["verdict"])
        ),
        legend_entry("once shuffled", **_NOISE_MARK),
        *([legend_entry("total of its set", **_SET_MARK)] if totals.any() else []),
    ]
    note = "Distinct values in brackets. Trees reward them even in noise; the share does not."
    if len(shown) < tested:
        note += f" These are the top {MOST_BY_EACH} of {tested:,} columns on either measure."
    left = max(map(text_width, labels)) + 2.5
    size = (25, max(1.55 * len(shown), 5))
    sheet = Sheet(_finding(audit, shown), note, (1, 2), size, legend=legend, left=left, gap=3)
    (gini, share), rows = sheet.axes[0], np.arange(len(shown))
    colours = shown["verdict"].map(VERDICT_COLOURS).tolist()
    for ax, measure, title, unit in (
        (gini, own, judged, audit.model_measure or "impurity decrease per tree"),
        (share, "share", "Share", "variation explained, with a 95% interval"),
    ):
        ax.barh(rows, shown[measure], color=colours, height=0.7)
        ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel=unit, yticks=[])
        sheet.name_panel(ax, title)
    label_rows(gini, labels)
    gini.plot(shown[shuffled], rows, **_NOISE_MARK)
    # Where there is no bar, the interval has the verdict's colour.
    inks = np.where(shown["share"] > 0, INK, colours).tolist()
    share.hlines(rows, shown["share_low"], shown["share_high"], color=inks, linewidth=1.2)
    share.plot(totals, rows, **_SET_MARK)
    share.set_xlim(min(shown["share_low"].min(), 0), max(share.get_xlim()[1], 0.01))
    share.xaxis.set_major_formatter(as_percent)
    return sheet.figure


def _finding(audit: Audit, shown: pd.DataFrame) -> str:
    judged, own, _ = cells.judged(audit)
    by_own = answer.named(audit, [shown[own].idxmax()])
    if audit.options.refits != 0 and not answer.names_with(audit, MATTERS):
        return f"{judged} puts {by_own} first, but no column is confirmed"
    if not shown["share"].max() > 0:
        return f"{judged} puts {by_own} first, but the columns explain nothing"
    by_share = answer.named(audit, [shown["share"].idxmax()])
    if by_own == by_share:
        return f"{judged} puts {by_own} first, and it has the largest share"
    return f"{judged} puts {by_own} first, but {by_share} has the largest share"
