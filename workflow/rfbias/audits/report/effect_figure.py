"""What the leading columns do to the target."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from rfbias.audits.effects import GIVEN_OTHERS, OBSERVED, Effects
from rfbias.audits.report import answer
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import MATTERS
from rfbias.presentation.style import GUIDE, INK, Sheet, label_rows, legend_entry, text_width
from rfbias.presentation.wording import number, percent, shortened

CLASS_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", INK]
VIEWS: dict[str, dict[str, Any]] = {
    OBSERVED: {"marker": "o", "mfc": "white"},
    GIVEN_OTHERS: {"marker": "s"},
}
MOST_EFFECTS = 6


def effect_data(audit: Audit) -> pd.DataFrame:
    names = answer.names_with(audit, MATTERS) or answer.was_scored(audit).index[:2].tolist()
    pairs = [(name, audit.partners[name]) for name in names if audit.partners.get(name) in names][
        :1
    ]
    with threadpool_limits(1):  # or the last digits would depend on the cores
        frames = [audit.effects.of(name) for name in names[: MOST_EFFECTS - len(pairs)]]
    frames += [audit.effects.of_pair(*pair) for pair in pairs]
    data = pd.concat(frames, ignore_index=True)
    if audit.table.dataset.target.has_classes:
        data[["mean", "low", "high"]] = data[["mean", "low", "high"]].clip(0, 1)
    elif audit.table.exposure_name:
        data[["mean", "low", "high"]] = data[["mean", "low", "high"]].clip(lower=0)
    return data.reindex(columns=list(dict.fromkeys([*data, "partner", "partner_values"])))


def effect_figure(audit: Audit, data: pd.DataFrame) -> Figure:
    is_share, target = (
        audit.table.dataset.target.has_classes,
        shortened(audit.table.target_name, 30),
    )
    outcomes = data["outcome"].unique().tolist()
    unit = (
        "events per row, beyond those expected" if audit.table.event_name else f"mean of {target}"
    )
    if audit.table.exposure_name:
        unit = f"{target} per unit of {shortened(audit.table.exposure_name, 20)}"
    if is_share:
        unit = (
            f"share with {target} = {shortened(outcomes[0], 20)}"
            if len(outcomes) == 1
            else "share of rows"
        )
    legend = [legend_entry(view, color=INK, ls="", **style) for view, style in VIEWS.items()]
    for outcome, colour in zip(outcomes * (len(outcomes) > 1), CLASS_COLOURS, strict=False):
        legend.append(legend_entry(shortened(outcome, 40), color=colour))
    panels = [rows for _, rows in data.groupby(["column", data["partner"].isna()], sort=False)]
    room = max(map(text_width, _labels(data))) * 0.9 + 2.5
    confirmed = "" if answer.names_with(audit, MATTERS) else ", none of them confirmed"
    sheet = Sheet(
        f"How {target} varies with the leading columns{confirmed}",
        "With 95% intervals. Rows in brackets; dashed: all rows. The others are those of one model "
        "that fits.",
        (math.ceil(len(panels) / 2), min(len(panels), 2)),
        (18, 12),
        legend=legend,
        left=room,
        gap=room + 1,
        below=4 + 3 * bool(data["partner"].notna().any()),
    )
    for ax, rows in zip(sheet.axes.flat, panels, strict=False):
        name, partner = rows.iloc[0][["column", "partner"]]
        if pd.isna(partner):
            _draw_effect(ax, rows, is_share, audit.effects)
            ax.set_xlabel(unit)
            sheet.name_panel(ax, shortened(name, 34))
        else:
            _draw_pair(ax, rows, is_share)
            ax.set_xlabel(shortened(partner, 34))
            sheet.name_panel(ax, f"{shortened(name, 18)}, with another")
    for ax in sheet.axes.flat[len(panels) :]:
        ax.remove()
    return sheet.figure


def _labels(rows: pd.DataFrame) -> list[str]:
    pairs = zip(rows["values"], rows["rows"], strict=True)
    return [f"{shortened(text, 24)} ({count:,.0f})" for text, count in pairs]


def _draw_effect(ax: Axes, rows: pd.DataFrame, is_share: bool, effects: Effects) -> None:
    for (outcome, own), colour in zip(
        rows.groupby("outcome", sort=False), CLASS_COLOURS, strict=False
    ):
        for offset, (view, style) in zip((-0.14, 0.14), VIEWS.items(), strict=True):
            shown = own[own["view"] == view]
            y = np.arange(len(shown)) + offset
            ax.hlines(y, shown["low"], shown["high"], color=colour, linewidth=1)
            ax.plot(shown["mean"], y, color=colour, ls="", markersize=4, clip_on=False, **style)
        seen = own[own["view"] == OBSERVED]
        ax.axvline(effects.overall(outcome), **{**GUIDE, "color": colour})
    ax.set_ylim(len(seen) - 0.5, -0.5)
    label_rows(ax, _labels(seen))
    if is_share:
        ax.set_xlim(left=0)
        ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def _draw_pair(ax: Axes, rows: pd.DataFrame, is_share: bool) -> None:
    across = int((rows["values"] == rows["values"].iloc[0]).sum())
    means = rows["mean"].to_numpy(float)
    means = means[: len(means) // across * across].reshape(-1, across)
    low, high = np.nanmin(means), np.nanmax(means)
    ax.imshow(means, cmap="Blues", vmin=low, vmax=high + 0.8 * (high - low) + 1e-12, aspect="auto")
    for (y, x), mean in np.ndenumerate(means):
        if np.isfinite(mean):
            ax.text(
                x,
                y,
                (percent if is_share else number)(mean),
                ha="center",
                va="center",
                size="small",
            )
    label_rows(ax, [shortened(text, 24) for text in rows["values"][::across][: len(means)]])
    texts = [shortened(text, 16) for text in rows["partner_values"][:across]]
    ax.set_xticks(range(across), texts, rotation=25, ha="right")
