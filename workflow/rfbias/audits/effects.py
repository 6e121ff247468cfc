"""The columns' effects, in the words and units of the user's table."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from rfbias.audits.chosen import model_of, neighbours_of
from rfbias.audits.found import Found
from rfbias.audits.parts import value_text
from rfbias.audits.verdicts import ADDS, MATTERS
from rfbias.inference.effects.bases import Basis, Levels, Spline
from rfbias.inference.effects.curves import Curve
from rfbias.inference.effects.estimation import Estimation, Fitting
from rfbias.inference.effects.regression import Contrasts
from rfbias.inference.residual.terms import MOST_WRITTEN_LEVELS
from rfbias.tables.dataset import Dataset
from rfbias.tables.sampling import draw
from rfbias.tables.table import Column, Table
from rfbias.tables.target import Target
from rfbias.threads import in_order

MOST_CLASSES, MOST_LEVELS, MOST_FITTED_ROWS = 5, 200, 50_000
MOST_OWN_FITS = 100
"""Columns that get a regression of their own, where one cannot hold them all."""
EFFECT_COLUMNS = [
    *("variable", "outcome", "value", "at", "reference", "rows", "effect_kind"),
    *("effect", "low", "high", "unadjusted", "unadjusted_low", "unadjusted_high"),
]
SUMMARY_COLUMNS = ["effect", "effect_low", "effect_high", "effect_of", "direction"]
WITH_PARTNER = "with another column"
_DIRECTIONS = {1.0: "up", -1.0: "down", 0.0: "curved"}
_YES = {"1", "true", "yes", "y"}
_LARGEST_LOG = 700


class Effects(NamedTuple):
    contrasts: pd.DataFrame
    """A row for each outcome and each level or point of a curve."""
    summary: pd.DataFrame
    """A row for each variable: its one number, if it has one, and its direction."""
    kind: str
    fitting: Fitting


def outcomes(table: Table) -> dict[str, np.ndarray]:
    """The target as numbers, or its commonest classes as 0 and 1. Of two, only one."""
    target, labels = table.dataset.target, table.class_labels
    if target.kind == "grades":
        numbers = pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(float)
        steps = numbers if np.isfinite(numbers).all() else np.arange(len(labels), dtype=float)
        return {table.target_name: steps[target.labels]}
    if not target.has_classes:
        return {table.target_name: target.values}
    shown = _commonest_first(target.values, labels)[:MOST_CLASSES]
    return {labels[code]: 1.0 * (target.values == code) for code in shown[len(shown) == 2 :]}


def _commonest_first(codes: np.ndarray, labels: tuple[str, ...]) -> list[int]:
    """But of two, one that reads as yes comes last."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(int))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    return sorted(order, key=lambda code: len(order) == 2 and labels[code].casefold() in _YES)


def estimate_effects(
    table: Table, names: tuple[str, ...], found: Found, variables: pd.DataFrame, threads: int
) -> Effects:
    """`names` is the order of the arrays in `found`. `variables` has the verdicts and shares."""
    number = {name: at for at, name in enumerate(table.dataset.names)}
    data = table.dataset.with_variables([number[name] for name in names])
    described = {column.name: column for column in table.columns}
    columns, known = [described[name] for name in names], variables.loc[list(names)]
    rows, sample = draw(data, MOST_FITTED_ROWS)
    basis = cache(lambda v, knots: _basis(columns[v], sample.values[v], knots))
    order, leading = _leading_first(known, found["sharing_p"], sample)
    own_fits = order[:MOST_OWN_FITS] if len(order) <= MOST_OWN_FITS else leading[:MOST_OWN_FITS]
    contrasts, summary, every = [], {}, outcomes(table)
    for outcome, values in every.items():
        target = _target(sample.target, values[rows])
        with threadpool_limits(1):
            estimation = Estimation(replace(sample, target=target), basis, model_of(found))
            wanted = estimation.controls.shared.variables.union(own_fits).intersection(order)
            given = estimation.given_others(
                {v: neighbours_of(found, v) for v in sorted(wanted)}, threads
            )
            alone = dict(zip(leading, in_order(estimation.alone, leading, threads), strict=True))
        if sample is not data:
            for curves in (given, alone):
                curves |= {v: _if_sampled(curves[v], basis(v, 0), data, sample, v) for v in curves}
        scale = _Scale.of(estimation, target)
        for v in (v for v in order if v in given):
            points = _points(columns[v], basis(v, 0), data.values[v]) | {"outcome": outcome}
            contrasts.append(pd.DataFrame(points | scale.contrasts(given[v], alone.get(v))))
        for v in given | alone:
            row, curve = known.iloc[v], given.get(v)
            is_swamped = bool(row["partner"]) and curve is not None and curve.is_swamped
            summary[names[v]] = said = {"direction": "by level" if len(every) > 1 else WITH_PARTNER}
            if len(every) == 1 and not is_swamped:
                said |= _one_number(columns[v], basis(v, 0), curve, scale) if curve else {}
                said["direction"] = _direction(curve, alone.get(v), row["adds_verdict"] == ADDS)
    by_name = pd.DataFrame.from_dict(summary, orient="index", columns=SUMMARY_COLUMNS)
    by_name["direction"] = by_name["direction"].where(known["verdict"] == MATTERS)
    frame = pd.concat(contrasts, ignore_index=True).assign(effect_kind=estimation.kind)
    return Effects(frame[EFFECT_COLUMNS], by_name, estimation.kind, estimation.fitting)


def _leading_first(
    known: pd.DataFrame, p_values: np.ndarray, sample: Dataset
) -> tuple[list[int], list[int]]:
    """All the variables that vary in the sample, and those of them that a figure may show."""
    matters, shares = (known["verdict"] == MATTERS).to_numpy(), known["share"].to_numpy()
    ranked = np.lexsort((p_values, -shares, ~matters, known["adds_verdict"] != ADDS)).tolist()
    order = [v for v in ranked if len(np.unique(sample.values[v])) > 1]
    return order, [v for place, v in enumerate(order) if matters[v] or shares[v] or place < 2]


def _if_sampled(curve: Curve, basis: Basis, data: Dataset, sample: Dataset, variable: int) -> Curve:
    """A sample cannot speak for a rare level of which it holds little but the cases."""
    if isinstance(basis, Spline) and len(basis.points) > MOST_WRITTEN_LEVELS:
        return curve
    shares = [
        pd.Series(1.0 if each.target.weights is None else each.target.weights, range(each.rows))
        .groupby(each.values[variable], dropna=False)
        .sum()
        .reindex(basis.points)
        / each.rows
        for each in (sample, data)
    ]
    is_fair = (shares[0] > shares[1] / 2).to_numpy()
    slope = curve.slope if is_fair.all() or len(is_fair) > 2 else None
    return curve._replace(
        at_points=Contrasts(*np.where(is_fair, curve.at_points, np.nan)), slope=slope
    )


def _target(target: Target, values: np.ndarray) -> Target:
    """Of several classes one is often separated from the rest, and has no useful odds."""
    if target.classes > 2:
        return target.as_numbers(values)
    return replace(target, values=values)


def _basis(column: Column, values: np.ndarray, knots: int) -> Basis:
    if column.kind == "categorical":
        return Levels(values, _commonest_first(values, column.labels)[0], MOST_LEVELS)
    are_levels = column.kind == "ordered" and column.levels <= MOST_WRITTEN_LEVELS
    return Spline(values, knots, are_levels)


class _Scale(NamedTuple):
    """From the linear predictor to a difference in the target's units, or else to a ratio."""

    unit: float | None

    @classmethod
    def of(cls, estimation: Estimation, target: Target) -> _Scale:
        family = estimation.family
        return cls(np.ptp(target.values) / np.ptp(family.observed) if family.is_linear else None)

    def bounds(self, contrasts: Contrasts) -> np.ndarray:
        """The values, the lows and the highs. A reference has no interval."""
        values, margins = contrasts
        margins = np.where((values == 0) & (margins == 0), np.nan, margins)
        found = np.array([values, values - margins, values + margins])
        return np.exp(found.clip(max=_LARGEST_LOG)) if self.unit is None else self.unit * found

    def contrasts(self, given: Curve, alone: Curve | None) -> dict[str, Any]:
        unadjusted = [np.nan] * 3 if alone is None else self.bounds(alone.at_points)
        return dict(
            zip(EFFECT_COLUMNS[-6:], [*self.bounds(given.at_points), *unadjusted], strict=True)
        )


def _points(column: Column, basis: Basis, values: np.ndarray) -> dict[str, Any]:
    points, is_number = basis.points, column.kind == "numeric" and column.levels > 2
    counted = values[np.isnan(values)] if is_number else values
    counts = pd.Series(counted).value_counts(dropna=False).reindex(points).to_numpy(float)
    return {
        "variable": column.name,
        "value": [value_text(column, point) for point in points],
        "at": points if is_number else np.nan,
        "reference": value_text(column, basis.reference),
        "rows": np.where(is_number & ~np.isnan(points), np.nan, counts),
    }


def _one_number(column: Column, basis: Basis, curve: Curve, scale: _Scale) -> dict[str, Any]:
    others = np.flatnonzero((basis.points != basis.reference) & ~np.isnan(basis.points))
    if not len(others):
        return {}
    other, is_pair = basis.points[others[0]], column.levels == 2
    if is_pair and (column.kind != "numeric" or other - basis.reference == 1):
        contrast = Contrasts(*(each[others] for each in curve.at_points))
        words = f"{value_text(column, other)} against {value_text(column, basis.reference)}"
    elif column.kind == "numeric" and curve.slope is not None:
        contrast, words = curve.slope, "per day" if column.is_date else "per unit"
    else:
        return {}
    numbers = scale.bounds(contrast)[:, 0]
    return (
        {} if np.isnan(numbers[0]) else dict(zip(SUMMARY_COLUMNS, [*numbers, words], strict=False))
    )


def _direction(given: Curve | None, alone: Curve | None, adds: bool) -> str:
    """Given the others if it adds or that is clear. A number with no clear effect has none."""
    curves = [curve for curve in (given, alone) if curve is not None]
    if not curves or np.isnan(curves[-1].trend):
        return "by level"
    if not (clear := [curve for curve in curves if curve.is_clear]):
        return ""
    return _DIRECTIONS.get((curves if adds else clear)[0].trend, "")
