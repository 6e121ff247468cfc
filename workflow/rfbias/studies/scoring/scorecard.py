"""How well a measure or test tells true variables from noise. One row per cell."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.intervals import Estimate, jackknife_around, left_out, share_interval
from rfbias.studies.quantities import SCORES
from rfbias.studies.scoring.cells import CellResults, split_cells
from rfbias.studies.scoring.noise import NoiseMoments

Scored = tuple[Estimate, np.ndarray]
"""With the score on all seeds and then without each, to pair with a rival's."""
ROUNDING = 1 + 1e-9
"""A p-value such as 1/20 must not miss its level by a rounding error."""


def scorecard(results: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The rows of scorecard.csv, `is_test` and `left_out`. A score that does not apply is NaN."""
    return pd.DataFrame([_score_cell(cell, alpha) for cell in split_cells(results)])


def first_shares(cell: CellResults) -> list[Estimate]:
    """How often each variable comes first."""
    return [share_interval(column, 1.0 * cell.scored) for column in _first_places(cell.merit).T]


def estimate_scores(errors: np.ndarray, covers: np.ndarray) -> dict[str, Scored]:
    """Morris, White and Crowther 2019, Table 6, over all the variables that are given."""
    scores, known = {}, np.isfinite(errors)
    if known.any():
        errors = np.where(known, errors, 0)
        sums = np.column_stack([each.sum(axis=1) for each in (known, errors, errors**2)])
        scores["bias"] = _smooth(lambda s: s[:, 1] / s[:, 0], sums)
        rmse, values = _smooth(lambda s: np.sqrt(s[:, 2].clip(0) / s[:, 0]), sums)
        scores["rmse"] = rmse._replace(low=np.maximum(rmse.low, 0)), values
    if np.isfinite(covers).any():
        scores["coverage"] = _share(np.nansum(covers, axis=1), np.isfinite(covers).sum(axis=1))
    return scores


def _score_cell(cell: CellResults, alpha: float) -> dict[str, Any]:
    scores = _ranking_scores(cell) | estimate_scores(cell.errors, cell.covers)
    of_true = (np.where(cell.relevant, each, np.nan) for each in (cell.errors, cell.covers))
    scores |= {f"true_{name}": score for name, score in estimate_scores(*of_true).items()}
    if np.isfinite(cell.p_values).any():
        scores |= _test_scores(cell, alpha)
    if not cell.is_test:
        scores |= _null_scores(cell)
    row = cell.labels | cell.counts | {"lacking": cell.lacking}
    for name in SCORES:
        row |= (scores[name][0] if name in scores else Estimate()).as_columns(name)
    row |= {"first_by_chance": scores["first_by_chance"][0].value, "is_test": cell.is_test}
    return row | {"left_out": {name: values for name, (_, values) in scores.items()}}


def _smooth(statistic: Callable[[np.ndarray], np.ndarray], per_seed: np.ndarray) -> Scored:
    values = left_out(statistic, per_seed)
    takes_part = per_seed.reshape(len(per_seed), -1).any(axis=1)
    return jackknife_around(values[np.r_[True, takes_part]]), values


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


def _test_scores(cell: CellResults, alpha: float) -> dict[str, Scored]:
    p_values, level = cell.tested, alpha * ROUNDING
    tested = np.isfinite(p_values)
    nulls, trues, rejected = cell.nulls & tested, cell.relevant & tested, p_values <= level
    discovered = np.array([adjusted_for_fdr(each) for each in p_values]) <= level
    has_nulls, count = 1.0 * nulls.any(axis=1), p_values.shape[1]
    false_share = (discovered & nulls).sum(axis=1) / np.maximum(discovered.sum(axis=1), 1)

    def share(hits: np.ndarray, among: np.ndarray) -> Scored:
        return _share((hits & among).sum(axis=1), among.sum(axis=1))

    return {
        "false_alarms": share(rejected, nulls),
        "power": share(rejected, trues),
        "borrowed": share(rejected, cell.borrows & tested),
        "fdr": _share(count * false_share, count * has_nulls),
        "fdr_power": share(discovered, trues),
        "familywise": _share(1.0 * (_holm(p_values, level) & nulls).any(axis=1), has_nulls),
    }


def _holm(p_values: np.ndarray, level: float) -> np.ndarray:
    """What Holm's (1979) step-down procedure rejects, in each row."""
    rising = np.sort(p_values, axis=1)
    passes = rising * np.arange(p_values.shape[1], 0, -1) <= level
    largest = np.where(np.logical_and.accumulate(passes, axis=1), rising, -1).max(axis=1)
    return p_values <= largest[:, None]


def _ranking_scores(cell: CellResults) -> dict[str, Scored]:
    """A true variable that got no value has lost. Borrowers take part only as a test's nulls."""
    signal, noise = cell.relevant, cell.nulls & (cell.is_test | ~cell.borrows)
    merit = np.where(signal | noise, np.nan_to_num(cell.merit, nan=-np.inf), np.nan)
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
