"""Shuffle each variable against the target alone."""

import numpy as np

from rfbias.inference.quick_statistic import QuickStatistic
from rfbias.inference.sequential import sequential_p_values
from rfbias.inference.sizes import QUICK_DRAWS_PER_REFIT
from rfbias.inference.trial import PermutationTest, Trial, Units
from rfbias.measures.shuffling import Shuffle, Shuffler
from rfbias.streams import stream
from rfbias.threads import in_order

EXCEEDANCES = 20
SHUFFLED_ROWS_AT_ONCE = 500_000


def p_values(trial: Trial, units: Units) -> np.ndarray:
    shuffler = Shuffler(trial.dataset.rows, trial.dataset.groups)
    by_scheme: dict[Shuffle, list[int]] = {}
    for index, unit in enumerate(units):
        by_scheme.setdefault(shuffler.scheme_for(trial.columns.codes[unit]), []).append(index)
    shares = [
        (shuffle, indices[first :: trial.threads])
        for shuffle, indices in by_scheme.items()
        for first in range(min(trial.threads, len(indices)))
    ]

    def test(share: tuple[Shuffle, list[int]]) -> np.ndarray:
        return _under_one_shuffle(trial, share[0], [units[index] for index in share[1]])

    found = np.empty(len(units))
    for (_, indices), part in zip(shares, in_order(test, shares, trial.threads), strict=True):
        found[indices] = part
    return found


def _under_one_shuffle(trial: Trial, shuffle: Shuffle, units: Units) -> np.ndarray:
    rows = trial.dataset.rows
    statistic = QuickStatistic(trial.dataset, trial.columns, np.concatenate(units))
    sizes = np.array([len(unit) for unit in units])
    owner = np.repeat(np.arange(len(units)), sizes)

    def summed(chosen: np.ndarray, orders: np.ndarray) -> np.ndarray:
        members = np.flatnonzero(np.isin(owner, chosen))
        starts = sizes[chosen].cumsum() - sizes[chosen]
        return np.add.reduceat(statistic(members, orders), starts, axis=1)

    def draw_null(step: int, still_open: np.ndarray) -> np.ndarray:
        # Most tests stop early, so the batches start small.
        count = min(EXCEEDANCES * (step + 2), 1000, SHUFFLED_ROWS_AT_ONCE // rows + 1)
        return summed(still_open, shuffle(stream(trial.seed, "quick", step), count))

    observed = summed(np.arange(len(units)), np.arange(rows)[None])[0]
    most_draws = QUICK_DRAWS_PER_REFIT * (trial.most_refits + 1) - 1
    return sequential_p_values(observed, draw_null, most_draws, EXCEEDANCES)


test = PermutationTest(p_values)
