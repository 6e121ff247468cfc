"""Does the importance of noise change with its number of levels? One row per cell."""

from typing import Any

import numpy as np
import pandas as pd

from rfbias.inference.intervals import Estimate, mean_interval
from rfbias.studies.scoring.cells import CellResults, split_cells
from rfbias.studies.scoring.noise import NoiseMoments

# Strict, so that a grid of fifty unbiased cells still raises a false alarm only once in twenty.
TREND_CONFIDENCE = 0.999
# Enough seeds detect any trend. One under this many noise SDs, end to end, reorders nothing.
NEGLIGIBLE_RISE = 0.2
# With fewer seeds the interval is too wide for finding nothing to mean anything.
ENOUGH_SEEDS = 10

BIASED = "biased"
NEGLIGIBLE = "negligible trend"
UNBIASED = "no bias found"
TOO_FEW_SEEDS = "too few seeds"
NOT_MEASURABLE = "not measurable"


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of summary.csv. Each depends on its own cell alone."""
    return pd.DataFrame([_summarise_cell(cell) for cell in split_cells(results)])


def _summarise_cell(cell: CellResults) -> dict[str, Any]:
    slopes = _slopes(cell)
    slope = mean_interval(slopes, TREND_CONFIDENCE)
    ends = dict.fromkeys(["fewest_levels", "mean_at_fewest", "most_levels", "mean_at_most"], np.nan)
    verdict = NOT_MEASURABLE
    if len(slopes):
        levels = cell.levels[cell.comparable]
        for end, count in (("fewest", levels.min()), ("most", levels.max())):
            ends |= {f"{end}_levels": count, f"mean_at_{end}": cell.noise_mean(count)}
        rise = slope.value * np.log2(levels.max() / levels.min())
        verdict = _verdict(slope, len(slopes), rise, NoiseMoments(cell).overall_spread())
    # A test favours the variables to which it gives small p-values.
    favoured = "many levels" if (slope.value > 0) != cell.is_test else "few levels"
    return {
        **cell.labels,
        "seeds": len(cell.values),
        **ends,
        **slope.as_columns("slope"),
        "biased": verdict == BIASED,
        "verdict": verdict,
        "favours": favoured if verdict == BIASED else "",
    }


def _slopes(cell: CellResults) -> np.ndarray:
    """Least-squares slopes on log2(levels), one per seed that has two level counts of noise."""
    used = cell.noise & cell.comparable
    differs = np.where(used, cell.levels, 0).max(axis=1) > np.where(used, cell.levels, np.inf).min(
        1
    )
    used, values = used[differs], cell.values[differs]
    doublings = np.log2(np.maximum(cell.levels, 1))
    x = used * (doublings - (used @ doublings / used.sum(axis=1))[:, None])
    # Equal values must give a slope of exactly zero, or rounding would pass for a trend.
    y = np.where(used, values - np.where(used, values, np.inf).min(axis=1, keepdims=True), 0)
    return (x * y).sum(axis=1) / (x * x).sum(axis=1)


def _verdict(slope: Estimate, seeds: int, rise: float, spread: float) -> str:
    if slope.low > 0 or slope.high < 0:
        return NEGLIGIBLE if abs(rise) < NEGLIGIBLE_RISE * spread else BIASED
    return UNBIASED if seeds >= ENOUGH_SEEDS else TOO_FEW_SEEDS
