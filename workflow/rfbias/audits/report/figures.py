"""Gini beside the score, and what the top variables do."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rfbias.audits.effects import Effect, effect_of
from rfbias.audits.report import answer
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import (
    ADJUSTED,
    CANNOT_TELL,
    LOOKS_IMPORTANT,
    MATTERS,
    NO_EVIDENCE,
    NOT_TESTED,
)
from rfbias.phrases import counted
from rfbias.presentation.style import GUIDE, INK, Sheet, legend_entry, text_width
from rfbias.presentation.wording import shortened

VERDICT_COLOURS = {
    MATTERS: "#0072B2",
    CANNOT_TELL: "#CC79A7",
    LOOKS_IMPORTANT: "#E69F00",
    NO_EVIDENCE: "#b8c0c8",
    NOT_TESTED: "#8c96a0",
    ADJUSTED: "#59636e",
}
CLASS_STYLES = [("#0072B2", "o"), ("#D55E00", "s"), ("#009E73", "^"), ("#CC79A7", "D"), (INK, "v")]
MOST_BY_EACH = 15
MOST_EFFECTS = 6


def gini_beside_score(audit: Audit) -> Figure:
    tested = answer.was_scored(audit)
    shown = _top_of_both(tested)
    labels = [f"{shortened(name, 30)} ({levels:,})" for name, levels in shown["levels"].items()]
    noise_mark = {"color": INK, "marker": "|", "markersize": 11, "markeredgewidth": 1.6, "ls": ""}
    legend = [
        *(
            Patch(color=colour, label=verdict)
            for verdict, colour in VERDICT_COLOURS.items()
            if verdict in set(shown["verdict"])
        ),
        legend_entry("Gini once shuffled", **noise_mark),
        legend_entry("noise passes 1 time in 20", **GUIDE),
    ]
    note = "Distinct values in brackets. Gini grows with them even for noise; the score does not."
    if len(shown) < len(tested):
        note += f" Shown: the top {MOST_BY_EACH} of {len(tested):,} columns on either measure."
    left = max(map(text_width, labels)) + 2.5
    size = (25, max(1.55 * len(shown), 5))
    sheet = Sheet(_finding(audit, tested), note, (1, 2), size, legend=legend, left=left, gap=3)
    (gini, score), rows = sheet.axes[0], np.arange(len(shown))
    colours = shown["verdict"].map(VERDICT_COLOURS).tolist()
    for ax, measure, title, unit in (
        (gini, "gini", "Gini importance", "impurity decrease per tree"),
        (score, "score", "Score", "out-of-bag evidence; noise scores about 0"),
    ):
        ax.barh(rows, shown[measure], color=colours, height=0.7)
        ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel=unit, yticks=[])
        sheet.name_panel(ax, title)
    _label_rows(gini, labels)
    gini.plot(shown["gini_shuffled"], rows, **noise_mark)
    score.axvline(audit.noise_score, **{**GUIDE, "zorder": 3})
    score.axvline(0, color=INK, linewidth=0.6)
    return sheet.figure


def top_effects(audit: Audit) -> Figure | None:
    names = answer.names_with(audit, MATTERS)[:MOST_EFFECTS]
    if not names:
        return None
    effects = [effect_of(audit.table, name) for name in names]
    outcomes, target = list(effects[0].means), shortened(audit.table.target_name, 30)
    unit = f"mean of {target}"
    if audit.table.event_name:
        unit = "events per row, beyond those expected"
    if audit.table.dataset.target.has_classes:
        unit = (
            f"share with {target} = {shortened(outcomes[0], 20)}"
            if len(outcomes) == 1
            else "share of rows"
        )
    legend = [
        legend_entry(shortened(label, 40), color=colour, marker=marker, ls="")
        for label, (colour, marker) in zip(outcomes, CLASS_STYLES, strict=False)
    ]
    labels = [
        [f"{shortened(text, 24)} ({n:,})" for text, n in zip(e.labels, e.counts, strict=True)]
        for e in effects
    ]
    room = max(text_width(text) for panel in labels for text in panel) * 0.9 + 2.5
    sheet = Sheet(
        f"How {target} varies with the top {counted(len(names), 'column')}",
        "As observed, with nothing else held fixed. Rows in brackets; dashed: all rows.",
        (math.ceil(len(names) / 2), min(len(names), 2)),
        (18, 11),
        legend=legend if len(legend) > 1 else [],
        left=room,
        gap=room + 1,
    )
    for ax, name, effect, texts in zip(sheet.axes.flat, names, effects, labels, strict=False):
        _draw_effect(ax, effect, is_share=audit.table.dataset.target.has_classes)
        _label_rows(ax, texts)
        ax.set_xlabel(unit)
        sheet.name_panel(ax, shortened(name, 34))
    for ax in sheet.axes.flat[len(names) :]:
        ax.set_visible(False)
    return sheet.figure


def _draw_effect(ax: Axes, effect: Effect, is_share: bool) -> None:
    rows = np.arange(len(effect.labels))
    for means, (colour, marker) in zip(effect.means.values(), CLASS_STYLES, strict=False):
        ax.plot(means, rows, color=colour, marker=marker, ls="", clip_on=False)
        ax.axvline(np.average(means, weights=effect.counts), **{**GUIDE, "color": colour})
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.grid(axis="y", color="#e8ecef")
    if is_share:
        ax.set_xlim(left=0)
        ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def _label_rows(ax: Axes, labels: list[str]) -> None:
    ax.set_yticks(range(len(labels)), labels, color=INK)
    ax.tick_params(axis="y", length=0)


def _top_of_both(tested: pd.DataFrame) -> pd.DataFrame:
    if len(tested) > 2 * MOST_BY_EACH:
        ranks = tested[["gini", "score"]].rank(ascending=False, method="first")
        tested = tested[ranks.min(axis=1) <= MOST_BY_EACH]
    return tested.sort_values("gini", ascending=False, kind="stable")


def _finding(audit: Audit, tested: pd.DataFrame) -> str:
    by_gini, by_score = (answer.named([tested[name].idxmax()]) for name in ("gini", "score"))
    if audit.options.refits != 0 and not answer.names_with(audit, MATTERS):
        return f"Gini puts {by_gini} first, but no column is confirmed"
    if by_gini == by_score:
        return f"Gini and the score both put {by_gini} first"
    return f"Gini puts {by_gini} first; the score puts {by_score} first"
