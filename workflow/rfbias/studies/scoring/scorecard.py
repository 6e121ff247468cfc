"""How well a measure or test tells true variables from noise. One row per cell."""

from typing import Any

import numpy as np
import pandas as pd

from rfbias.inference.intervals import Estimate, jackknife_interval, share_interval
from rfbias.studies.scoring.cells import CellResults, split_cells
from rfbias.studies.scoring.noise import NoiseMoments

ALPHA = 0.05
SCORES = ("null_mean", "null_bias", "spread_ratio", "first", "auc", "false_alarms", "power")


def scorecard(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of scorecard.csv. A score that does not apply to a cell is NaN."""
    return pd.DataFrame([_score_cell(cell) for cell in split_cells(results)])


def first_shares(cell: CellResults) -> list[Estimate]:
    """How often each variable comes first."""
    places = _first_places(_merit(cell))
    return [share_interval(column, np.ones(len(places))) for column in places.T]


def _score_cell(cell: CellResults) -> dict[str, Any]:
    scores = _ranking_scores(cell) | (_test_scores(cell) if cell.is_test else _null_scores(cell))
    row = {**cell.labels, "seeds": len(cell.values)}
    for name in SCORES:
        row |= scores.get(name, Estimate()).as_columns(name)
    return row | {"first_by_chance": scores["first_by_chance"].value}


def _null_scores(cell: CellResults) -> dict[str, Estimate]:
    noise = NoiseMoments(cell)
    scores = {
        "null_mean": jackknife_interval(noise.mean, noise.per_seed),
        "null_bias": jackknife_interval(lambda s: noise.mean(s) / noise.spread(s), noise.per_seed),
    }
    counts = np.unique(cell.levels[cell.comparable])
    if len(counts) > 1:
        few, many = (cell.comparable & (cell.levels == count) for count in counts[[0, -1]])
        log_ratio = jackknife_interval(
            lambda s: np.log(noise.spread(s, many) / noise.spread(s, few)), noise.per_seed
        )
        with np.errstate(over="ignore"):
            scores["spread_ratio"] = Estimate(*np.exp(log_ratio))
    return scores


def _test_scores(cell: CellResults) -> dict[str, Estimate]:
    rejected = cell.values <= ALPHA
    return {
        name: share_interval((rejected & among).sum(axis=1), among.sum(axis=1))
        for name, among in (("false_alarms", cell.noise), ("power", cell.signal))
    }


def _ranking_scores(cell: CellResults) -> dict[str, Estimate]:
    contested = cell.signal.any(axis=1) & cell.noise.any(axis=1)
    signal, noise = cell.signal[contested], cell.noise[contested]
    merit = _merit(cell)[contested]
    trues, noises, once = signal.sum(axis=1), noise.sum(axis=1), np.ones(len(merit))

    # Mann and Whitney's count of the (true, noise) pairs in the right order; a tie counts half.
    ranks = pd.DataFrame(merit).rank(axis=1).to_numpy()
    ordered_pairs = np.where(signal, ranks, 0).sum(axis=1) - trues * (trues + 1) / 2
    return {
        "first": share_interval((_first_places(merit) * signal).sum(axis=1), once),
        "first_by_chance": share_interval(trues / (trues + noises), once),
        "auc": share_interval(ordered_pairs, trues * noises),
    }


def _merit(cell: CellResults) -> np.ndarray:
    """Values turned so that higher is better."""
    return np.where(np.isfinite(cell.values), -cell.values if cell.is_test else cell.values, np.nan)


def _first_places(merit: np.ndarray) -> np.ndarray:
    """Each seed's first place, shared equally among those tied for it."""
    leads = merit == np.nanmax(merit, axis=1, keepdims=True, initial=-np.inf)
    return leads / np.maximum(leads.sum(axis=1, keepdims=True), 1)
