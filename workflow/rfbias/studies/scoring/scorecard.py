"""How well a measure or test tells true variables from noise. One row per cell."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rfbias.inference.intervals import Estimate, jackknife_around, left_out, share_interval
from rfbias.studies.scoring.cells import CellResults, split_cells
from rfbias.studies.scoring.noise import NoiseMoments

ALPHA = 0.05
SCORES = (
    *("null_mean", "null_bias", "spread_ratio", "first", "auc"),
    *("false_alarms", "power", "borrowed"),
)

Scored = tuple[Estimate, np.ndarray]
"""With the score on all seeds and then without each, to pair with a rival's."""


def scorecard(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of scorecard.csv, and a column `left_out`. A score that does not apply is NaN."""
    return pd.DataFrame([_score_cell(cell) for cell in split_cells(results)])


def first_shares(cell: CellResults) -> list[Estimate]:
    """How often each variable comes first."""
    places = _first_places(cell.merit)
    return [share_interval(column, np.ones(len(places))) for column in places.T]


def _score_cell(cell: CellResults) -> dict[str, Any]:
    scores = _ranking_scores(cell) | (_test_scores(cell) if cell.is_test else _null_scores(cell))
    row = {**cell.labels, "seeds": len(cell.values)}
    for name in SCORES:
        row |= (scores[name][0] if name in scores else Estimate()).as_columns(name)
    row["first_by_chance"] = scores["first_by_chance"][0].value
    return row | {"left_out": {name: values for name, (_, values) in scores.items()}}


def _smooth(statistic: Callable[[np.ndarray], np.ndarray], per_seed: np.ndarray) -> Scored:
    values = left_out(statistic, per_seed)
    return jackknife_around(values), values


def _share(hits: np.ndarray, trials: np.ndarray) -> Scored:
    values = left_out(lambda sums: sums[:, 0] / sums[:, 1], np.column_stack([hits, trials]))
    return share_interval(hits, trials), values


def _ratio_of_means(*parts: tuple[np.ndarray, np.ndarray]) -> Scored:
    """Each part is values, and which of them count. The second mean must be positive."""
    sums = [x.sum(axis=1) for values, among in parts for x in (np.where(among, values, 0), among)]
    return _smooth(
        lambda s: s[:, 0] / s[:, 1] / np.where(s[:, 2] > 0, s[:, 2] / s[:, 3], np.nan),
        np.column_stack(sums),
    )


def _null_scores(cell: CellResults) -> dict[str, Scored]:
    noise, strong = NoiseMoments(cell), (cell.yardstick, np.isfinite(cell.yardstick))
    scores = {
        "null_mean": _smooth(noise.mean, noise.per_seed),
        "null_bias": _ratio_of_means((cell.values, cell.noise), strong),
        "borrowed": _ratio_of_means((cell.values, cell.borrowers), (cell.values, cell.signal)),
    }
    counts = np.unique(cell.levels[cell.comparable])
    if len(counts) > 1:
        few, many = (cell.comparable & (cell.levels == count) for count in counts[[0, -1]])
        log_ratio, values = _smooth(
            lambda s: np.log(noise.spread(s, many) / noise.spread(s, few)), noise.per_seed
        )
        with np.errstate(over="ignore"):
            scores["spread_ratio"] = Estimate(*np.exp(log_ratio)), values
    return scores


def _test_scores(cell: CellResults) -> dict[str, Scored]:
    rejected = cell.values <= ALPHA
    subjects = {"false_alarms": cell.noise, "power": cell.signal, "borrowed": cell.borrowers}
    return {
        name: _share((rejected & among).sum(axis=1), among.sum(axis=1))
        for name, among in subjects.items()
    }


def _ranking_scores(cell: CellResults) -> dict[str, Scored]:
    """A true variable that got no value has lost. Borrowers take no part."""
    signal, noise = cell.relevant, ~cell.relevant & ~cell.borrows
    merit = np.where(cell.borrows, np.nan, np.nan_to_num(cell.merit, nan=-np.inf))
    trues, noises = signal.sum(axis=1), noise.sum(axis=1)
    contested = 1.0 * ((trues > 0) & (noises > 0) & np.isfinite(cell.values).any())

    # Mann and Whitney's count of the (true, noise) pairs in the right order; a tie counts half.
    ranks = pd.DataFrame(merit).rank(axis=1).to_numpy()
    ordered_pairs = np.where(signal, ranks, 0).sum(axis=1) - trues * (trues + 1) / 2
    return {
        "first": _share(contested * (_first_places(merit) * signal).sum(axis=1), contested),
        "first_by_chance": _share(contested * trues / np.maximum(trues + noises, 1), contested),
        "auc": _share(contested * ordered_pairs, contested * trues * noises),
    }


def _first_places(merit: np.ndarray) -> np.ndarray:
    """Each seed's first place, shared equally among those tied for it."""
    leads = merit == np.nanmax(merit, axis=1, keepdims=True, initial=-np.inf)
    return leads / np.maximum(leads.sum(axis=1, keepdims=True), 1)
