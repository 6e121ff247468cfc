"""The audit's figures, each drawn from a table that is saved beside it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rfbias.audits.report import answer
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
    house_style,
    label_rows,
    legend_entry,
    text_width,
    to_bytes,
)
from rfbias.presentation.wording import shortened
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
    """For a column that adds with its set, the figures are the set's."""
    table = answer.ranked(audit).dropna(subset="adds_p_value")[:MOST_ADDING]
    own = ["adds", "adds_low", "adds_high", "adds_p_adjusted"]
    data, as_set = (
        table[["adds_verdict", "direction", *own]].copy(),
        table["adds_verdict"] == ADDS_WITH_SET,
    )
    data.loc[as_set, own] = table.loc[as_set, [f"joint_{name}" for name in own]].to_numpy()
    is_open = ~is_adding(data)
    return pd.concat(
        [data[~is_open], data[is_open].sort_values("adds", ascending=False)]
    ).reset_index()


def _adds_figure(audit: Audit, data: pd.DataFrame) -> Figure:
    arrows = (
        data["direction"]
        .map({"up": " \N{UPWARDS ARROW}", "down": " \N{DOWNWARDS ARROW}"})
        .fillna("")
    )
    labels = [
        shortened(name, 30) + arrow for name, arrow in zip(data["variable"], arrows, strict=True)
    ]
    styles: dict[str, dict[str, Any]] = {
        ADDS: {"color": VERDICT_COLOURS[MATTERS], "marker": "o"},
        ADDS_WITH_SET: {"color": "#009E73", "marker": "s"},
        CANNOT_TELL: {"color": VERDICT_COLOURS[CANNOT_TELL], "marker": "D", "mfc": "white"},
        NO_EVIDENCE: {"color": "#8c96a0", "marker": "o", "mfc": "white"},
    }
    tested = int(audit.variables["adds_p_value"].count())
    note = f"With 95% intervals. {answer.direction_key(audit)}"
    note += f" These are the first {len(data)} of {tested:,} columns." * (len(data) < tested)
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
        ax.hlines(rows.index, rows["adds_low"], rows["adds_high"], color=style["color"])
        ax.plot(rows["adds"], rows.index, ls="", clip_on=False, **style)
    ax.set(ylim=(len(data) - 0.4, -0.6), xlabel="share of the no-information error removed")
    ax.axvline(0, **GUIDE)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    label_rows(ax, labels)
    return sheet.figure


def _judged(audit: Audit) -> tuple[str, str, str]:
    """The importance that may mislead: its name, its column, and the column once shuffled."""
    if audit.has_model:
        return "Your model", "model_importance", "model_shuffled"
    return "Gini", "gini", "gini_shuffled"


def _importance_data(audit: Audit) -> pd.DataFrame:
    _, own, shuffled = _judged(audit)
    table = audit.variables.dropna(subset=own)
    if len(table) > 2 * MOST_BY_EACH:
        ranks = table[[own, "score"]].rank(ascending=False, method="first")
        table = table[ranks.min(axis=1) <= MOST_BY_EACH]
    table = table.sort_values(own, ascending=False, kind="stable")
    return table[["levels", "verdict", own, shuffled, "score"]].reset_index()


def _importance_figure(audit: Audit, data: pd.DataFrame) -> Figure:
    shown, (judged, own, shuffled) = data.set_index("variable"), _judged(audit)
    tested = audit.variables.dropna(subset=own)
    labels = [f"{shortened(name, 30)} ({levels:,})" for name, levels in shown["levels"].items()]
    noise_mark = {"color": INK, "marker": "|", "markersize": 11, "markeredgewidth": 1.6, "ls": ""}
    legend = [
        *(
            Patch(color=colour, label=verdict)
            for verdict, colour in VERDICT_COLOURS.items()
            if verdict in set(shown["verdict"])
        ),
        legend_entry("once shuffled", **noise_mark),
        legend_entry("noise passes 1 time in 20", **GUIDE),
    ]
    note = "Distinct values in brackets. Trees reward them even in noise; the score does not."
    if len(shown) < len(tested):
        note += f" These are the top {MOST_BY_EACH} of {len(tested):,} columns on either measure."
    left = max(map(text_width, labels)) + 2.5
    size = (25, max(1.55 * len(shown), 5))
    sheet = Sheet(_finding(audit, shown), note, (1, 2), size, legend=legend, left=left, gap=3)
    (gini, score), rows = sheet.axes[0], np.arange(len(shown))
    colours = shown["verdict"].map(VERDICT_COLOURS).tolist()
    for ax, measure, title, unit in (
        (gini, own, judged, audit.model_measure or "impurity decrease per tree"),
        (score, "score", "Score", "out-of-bag evidence; noise scores about 0"),
    ):
        ax.barh(rows, shown[measure], color=colours, height=0.7)
        ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel=unit, yticks=[])
        sheet.name_panel(ax, title)
    label_rows(gini, labels)
    gini.plot(shown[shuffled], rows, **noise_mark)
    score.axvline(audit.noise_score, **{**GUIDE, "zorder": 3})
    score.axvline(0, color=INK, linewidth=0.6)
    return sheet.figure


def _finding(audit: Audit, shown: pd.DataFrame) -> str:
    judged, own, _ = _judged(audit)
    by_own, by_score = (answer.named([shown[name].idxmax()]) for name in (own, "score"))
    if audit.options.refits != 0 and not answer.names_with(audit, MATTERS):
        return f"{judged} puts {by_own} first, but no column is confirmed"
    if by_own == by_score:
        return f"{judged} and the score both put {by_own} first"
    return f"{judged} puts {by_own} first; the score puts {by_score} first"
