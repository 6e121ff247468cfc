"""Does the importance of noise change with its number of levels? One row per cell."""

from typing import Any

import numpy as np
import pandas as pd

from rfbias.inference.intervals import Estimate, mean_interval
from rfbias.studies.scoring.cells import CellResults, split_cells
from rfbias.studies.scoring.noise import NoiseMoments

# Strict, so that a grid of 25 unbiased cells still raises a false alarm only once in twenty.
TREND_CONFIDENCE = 0.999
# Enough seeds detect any trend. One under this many noise SDs, end to end, reorders nothing.
NEGLIGIBLE_RISE = 0.2
# With fewer seeds the interval is too wide for finding nothing to mean anything.
ENOUGH_SEEDS = 10
_MOST_BANDS = 50

SOME_LEVELS = "some level counts"
BIASED = "biased"
NEGLIGIBLE = "negligible trend"
UNBIASED = "no bias found"
TOO_FEW_SEEDS = "too few seeds"
NOT_MEASURABLE = "not measurable"


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of summary.csv. Each depends on its own cell alone."""
    return pd.DataFrame([summarise_cell(cell) for cell in split_cells(results)])


def summarise_cell(cell: CellResults) -> dict[str, Any]:
    doublings = np.log2(np.maximum(cell.levels, 1))
    slopes = _slopes(cell, doublings)
    slope = mean_interval(slopes, TREND_CONFIDENCE)
    counts: dict[str, float] = dict.fromkeys(["fewest", "most", "lowest", "highest"], np.nan)
    means, verdict, favoured = dict(counts), NOT_MEASURABLE, ""
    if len(slopes):
        levels = np.unique(cell.levels[cell.comparable])
        curve = cell.noise_means(levels)
        for name, at in zip(counts, (0, -1, int(curve.argmin()), int(curve.argmax())), strict=True):
            counts[name], means[name] = levels[at], curve[at]
        trend = _shown(slope) * np.ptp(doublings[cell.comparable])
        bend = _bend(cell, doublings)
        verdict = _verdict(max(trend, bend), len(slopes), NoiseMoments(cell).overall_spread())
        # A test favours the variables to which it gives small p-values.
        favoured = "many levels" if (slope.value > 0) != cell.is_test else "few levels"
        end_to_end = np.sign(slope.value) * (curve[-1] - curve[0])
        if bend and not (trend and end_to_end > np.ptp(curve) / 2):
            favoured = SOME_LEVELS
    ends = {
        name: {f"{name}_levels": counts[name], f"mean_at_{name}": means[name]} for name in counts
    }
    return {
        **cell.labels,
        "seeds": cell.counts["seeds"],
        **ends["fewest"],
        **ends["most"],
        **slope.as_columns("slope"),
        "biased": verdict == BIASED,
        "verdict": verdict,
        "favours": favoured if verdict == BIASED else "",
        **ends["lowest"],
        **ends["highest"],
    }


def _slopes(cell: CellResults, shape: np.ndarray) -> np.ndarray:
    """Least-squares slopes of noise on a shape, one per seed in whose noise the shape varies."""
    used = cell.noise & cell.comparable
    differs = np.where(used, shape, -np.inf).max(axis=1) > np.where(used, shape, np.inf).min(axis=1)
    used, values = used[differs], cell.values[differs]
    x = used * (shape - ((used * shape).sum(axis=1) / used.sum(axis=1))[:, None])
    # Equal values must give a slope of exactly zero, or rounding would pass for a trend.
    y = np.where(used, values - np.where(used, values, np.inf).min(axis=1, keepdims=True), 0)
    return (x * y).sum(axis=1) / (x * x).sum(axis=1)


def _bend(cell: CellResults, doublings: np.ndarray) -> float:
    """The largest change shown along a curve that no line follows, or at one level count."""
    places, codes = np.unique(doublings[cell.comparable], return_inverse=True)
    if len(places) < 3:
        return 0
    curves = np.linalg.qr(np.vander(places, min(len(places), 4), increasing=True))[0].T[2:]
    bands = np.arange(len(places)) * min(len(places), _MOST_BANDS) // len(places)
    changes = []
    for family in (curves, 1.0 * (bands == np.unique(bands)[:, None])):
        confidence = 1 - (1 - TREND_CONFIDENCE) / 2 / len(family)
        for shape in family:
            of_variables = np.zeros(len(doublings))
            of_variables[cell.comparable] = shape[codes]
            slopes = _slopes(cell, of_variables)
            if len(slopes) >= ENOUGH_SEEDS:
                changes.append(_shown(mean_interval(slopes, confidence)) * np.ptp(shape))
    return max(changes, default=0)


def _shown(slope: Estimate) -> float:
    """Its size if its interval excludes zero, and else 0."""
    return abs(slope.value) if slope.low > 0 or slope.high < 0 else 0


def _verdict(change: float, seeds: int, spread: float) -> str:
    if change:
        return NEGLIGIBLE if change < NEGLIGIBLE_RISE * spread else BIASED
    return UNBIASED if seeds >= ENOUGH_SEEDS else TOO_FEW_SEEDS
