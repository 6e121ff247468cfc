"""What the leading columns do to the target."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from rfbias.audits.observed import pair_means, survival_curves
from rfbias.audits.parts import value_text
from rfbias.audits.report import answer
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import MATTERS
from rfbias.presentation.style import (
    GUIDE,
    INK,
    Sheet,
    as_percent,
    label_rows,
    legend_entry,
    text_width,
)
from rfbias.presentation.wording import number, percent, shortened, shortened_apart

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", INK]
GIVEN_OTHERS: dict[str, Any] = {"marker": "s", "ls": "-"}
ALONE: dict[str, Any] = {"marker": "o", "mfc": "white", "ls": ":"}
MOST_PANELS, MOST_LEVELS = 6, 8
_OBSERVED = {"difference": "mean", "rate ratio": "rate", "hazard ratio": "excess events"}
_LAST_COLUMNS = ["partner", "partner_value", "mean", "time", "survival"]


def effect_data(audit: Audit) -> pd.DataFrame:
    """`panel` says which of three kinds a row is for: an effect, survival curves, or a pair."""
    effects, table = audit.effects, audit.table
    estimated = set(effects["variable"])
    mattering = answer.names_with(audit, MATTERS)
    names = [name for name in mattering or answer.was_scored(audit).index if name in estimated]
    pairs = answer.pairs(audit)[:1]
    panels = []
    for name in names[: MOST_PANELS if mattering else 2]:
        panels.append(_commonest(effects[effects["variable"] == name]).assign(panel="effect"))
        if table.event_name:
            panels.append(survival_curves(table, name).assign(panel="survival"))
    panels = panels[: MOST_PANELS - len(pairs) * (not table.event_name)]
    panels += [pair_means(table, *pair).assign(panel="pair") for pair in pairs]
    data = pd.concat(panels, ignore_index=True)
    return data.reindex(columns=["panel", *effects, *_LAST_COLUMNS])


def _commonest(rows: pd.DataFrame) -> pd.DataFrame:
    """A curve is whole, without its gaps."""
    if rows["at"].notna().any():
        return rows.dropna(subset="at")
    sizes = rows["rows"].mask(rows["value"] == rows["reference"], np.inf)
    return rows[sizes.groupby(rows["outcome"]).rank(method="first", ascending=False) <= MOST_LEVELS]


def effect_figure(audit: Audit, data: pd.DataFrame) -> Figure:
    target, kind = shortened(audit.table.target_name, 30), data["effect_kind"].iloc[0]
    outcomes = data["outcome"].dropna().unique().tolist()
    classes = shortened_apart(outcomes, 30)
    unit = f"difference in {shortened(target, 20)}" if kind == "difference" else kind
    unit = "difference in proportion" if len(outcomes) > 1 else unit
    subject = f"{target} = {classes[outcomes[0]]}" if kind == "odds ratio" else target
    legend = [
        legend_entry("given the others", color=INK, **GIVEN_OTHERS),
        legend_entry("alone", color=INK, **ALONE),
    ]
    if len(outcomes) > 1:
        pairs = zip(classes.values(), COLOURS, strict=False)
        legend += [legend_entry(name, color=colour) for name, colour in pairs]
    panels = [rows for _, rows in data.groupby(["panel", "variable"], sort=False)]
    by_level = data[data["at"].isna() & (data["panel"] != "survival")]
    room = max([5.5, *(text_width(label) * 0.9 + 2.5 for label in _labels(by_level))])
    names = shortened_apart(audit.variables.index, 30)
    confirmed = "" if answer.names_with(audit, MATTERS) else ", none of them confirmed"
    sheet = Sheet(
        f"How {subject} varies with the leading columns{confirmed}",
        "With 95% intervals, given the other columns. Rows in brackets."
        + (" Survival is as observed." if audit.table.event_name else ""),
        (math.ceil(len(panels) / 2), min(len(panels), 2)),
        (18, 12),
        legend=legend,
        left=room,
        gap=room + 1,
        above=3.4,
        below=4 + 3 * bool(data["partner"].notna().any()),
    )
    for ax, rows in zip(sheet.axes.flat, panels, strict=False):
        panel, name, partner, reference = rows.iloc[0][
            ["panel", "variable", "partner", "reference"]
        ]
        if panel == "survival":
            _draw_survival(ax, rows)
            ax.set(xlabel=target, ylabel="still without the event")
            sheet.name_panel(ax, f"by {names[name]}")
        elif panel == "pair":
            _draw_pair(ax, rows, is_share := kind == "odds ratio" or len(outcomes) > 1)
            ax.set_xlabel(names[partner])
            observed = f"% {classes[outcomes[0]]}" if is_share else _OBSERVED[kind]
            sheet.name_panel(ax, names[name], f"with another: {observed}")
        else:
            is_curve = rows["at"].notna().any()
            (_draw_curve if is_curve else _draw_levels)(ax, rows)
            _scale(ax, ax.yaxis if is_curve else ax.xaxis, rows, unit)
            sheet.name_panel(ax, names[name], f"against {shortened(reference, 22)}")
            column = next(each for each in audit.table.columns if each.name == name)
            if is_curve and column.is_date:
                ax.xaxis.set_major_locator(MaxNLocator(3))
                ax.xaxis.set_major_formatter(lambda day, _, of=column: value_text(of, day))
    for ax in sheet.axes.flat[len(panels) :]:
        ax.remove()
    return sheet.figure


def _labels(rows: pd.DataFrame) -> list[str]:
    short = shortened_apart(rows["value"], 22)
    return [f"{short[text]} ({count:,.0f})" for text, count in rows[["value", "rows"]].to_numpy()]


def _by_outcome(rows: pd.DataFrame) -> list[tuple[pd.DataFrame, str]]:
    groups = (own for _, own in rows.groupby("outcome", sort=False))
    return list(zip(groups, COLOURS, strict=False))


def _draw_curve(ax: Axes, rows: pd.DataFrame) -> None:
    for own, colour in _by_outcome(rows):
        low, high = (own[end].fillna(own["effect"]) for end in ("low", "high"))
        ax.fill_between(own["at"], low, high, color=colour, alpha=0.18, linewidth=0)
        for view, style in (("effect", GIVEN_OTHERS), ("unadjusted", ALONE)):
            ax.plot(own["at"], own[view], color=colour, ls=style["ls"])


def _draw_levels(ax: Axes, rows: pd.DataFrame) -> None:
    outcomes = _by_outcome(rows)
    views = [("effect", "", GIVEN_OTHERS), ("unadjusted", "unadjusted_", ALONE)]
    offsets = iter(np.linspace(-0.3, 0.3, 2 * len(outcomes) + 2)[1:-1] * 1.4)
    for own, colour in outcomes:
        for view, prefix, style in views:
            y = np.arange(len(own)) + next(offsets)
            ax.hlines(y, own[f"{prefix}low"], own[f"{prefix}high"], color=colour, linewidth=1)
            ax.plot(own[view], y, color=colour, markersize=4, **style)[0].set_linestyle("")
    ax.set_ylim(len(own) - 0.5, -0.5)
    label_rows(ax, _labels(own))


def _scale(ax: Axes, axis: Axis, rows: pd.DataFrame, unit: str) -> None:
    """Ratios are on a log scale. One very wide interval does not squeeze the rest."""
    is_ratio, name = rows["effect_kind"].iloc[0] != "difference", "y" if axis is ax.yaxis else "x"
    points, ends = (
        rows[list(each)].to_numpy(float) for each in (("effect", "unadjusted"), ("low", "high"))
    )
    points, ends = (np.log(x.clip(1e-9, 1e9)) if is_ratio else x for x in (points, ends))
    points, ends = np.append(points[np.isfinite(points)], 0), ends[np.isfinite(ends)]
    reach = max(np.ptp(points), np.median(np.abs(ends)) if len(ends) else 0) or 1
    every = np.append(points, ends.clip(points.min() - reach, points.max() + reach))
    limits = np.array([every.min(), every.max()]) + np.array([-0.05, 0.05]) * (np.ptp(every) or 1)
    if is_ratio:
        ax.set(**{f"{name}scale": "log"})
        decades = np.ptp(limits) / np.log(10)
        subs = (1, 2, 5) if decades < 2.5 else (1,)
        axis.set_major_locator(
            MaxNLocator(5) if decades < 0.8 else LogLocator(subs=subs, numticks=7)
        )
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter("{x:g}")
    ax.set(**{f"{name}lim": np.exp(limits) if is_ratio else limits, f"{name}label": unit})
    (ax.axhline if name == "y" else ax.axvline)(float(is_ratio), **GUIDE)
    if rows["effect"][rows["value"] != rows["reference"]].isna().all():
        ax.text(0.02, 0.02, "the others determine it", size="small", transform=ax.transAxes)


def _draw_survival(ax: Axes, rows: pd.DataFrame) -> None:
    parts = [own for _, own in rows.groupby("value", sort=False)]
    labels = _labels(rows.drop_duplicates("value"))
    lines = [
        ax.step(
            [min(0, own["time"].min()), *own["time"]], [1, *own["survival"]], colour, where="post"
        )[0]
        for own, colour in zip(parts, COLOURS, strict=False)
    ]
    ax.legend(lines, labels, frameon=False, fontsize="small", handlelength=1)
    ax.set_ylim(0, 1.02)
    ax.yaxis.set_major_formatter(as_percent)


def _draw_pair(ax: Axes, rows: pd.DataFrame, is_share: bool) -> None:
    across = int((rows["value"] == rows["value"].iloc[0]).sum())
    means = rows["mean"].to_numpy(float)
    means = means[: len(means) // across * across].reshape(-1, across)
    low, high = np.nanmin(means), np.nanmax(means)
    ax.imshow(means, cmap="Blues", vmin=low, vmax=high + 0.8 * (high - low) + 1e-12, aspect="auto")
    for (y, x), mean in np.ndenumerate(means):
        if np.isfinite(mean):
            text = (percent if is_share else number)(mean)
            ax.text(x, y, text, ha="center", va="center", size="small")
    down, texts = rows["value"][::across][: len(means)], rows["partner_value"][:across]
    label_rows(ax, down.map(shortened_apart(down, 22)).tolist())
    ax.set_xticks(range(across), texts.map(shortened_apart(texts, 16)), rotation=25, ha="right")
