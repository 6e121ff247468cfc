"""Measures of how good predictions are. `units` codes the rows that count as one."""

import numpy as np

from rfbias.inference.intervals import Estimate, mean_interval
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense
from rfbias.tables.sampling import stratified_sample
from rfbias.tables.target import Target

MOST_COMPARED_ROWS = 4000


def error_removed(
    target: Target, predicted: np.ndarray, uninformed: np.ndarray, units: np.ndarray
) -> Estimate:
    """The share of the squared error of `uninformed` guesses. Both are outputs by rows.

    The interval is taken on the logarithm of the error left, so it ends below 100%.
    """
    truth = np.array(list(target.outputs()))
    left, whole = (
        np.bincount(units, target.case_weights * ((truth - guess) ** 2).sum(axis=0))
        for guess in (predicted, uninformed)
    )
    if not left.any():
        return Estimate(1.0, 1.0, 1.0)
    log_share = np.log(left.sum() / whole.sum()) + left / left.mean() - whole / whole.mean()
    value, high, low = (-np.expm1(mean_interval(log_share))).tolist()
    return Estimate(value, low, high)


def area_under_curve(target: Target, predicted: np.ndarray, units: np.ndarray) -> Estimate:
    """With DeLong's interval. For more than two classes, the mean of each against the rest."""
    if not (classes := target.classes):
        return Estimate()
    truth = np.array(list(target.outputs())) > 0
    areas, sway, weights = [], np.zeros(len(units)), target.case_weights
    for is_own, guess in zip(truth[: classes if classes > 2 else 1], predicted, strict=False):
        codes = dense(guess)
        own, other = (weights * rows / (weights @ rows) for rows in (is_own, ~is_own))
        # Each row's placement: the share of the other side that it is ranked rightly against.
        above, below = _share_below(codes, other), 1 - _share_below(codes, own)
        areas.append(area := own @ above)
        sway += own * (above - area) + other * (below - area)
    per_unit = np.bincount(units, sway / len(areas))
    return Estimate(
        *np.clip(mean_interval(np.mean(areas) + per_unit * len(per_unit)), 0, 1).tolist()
    )


def _share_below(codes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Ties count half."""
    totals = np.bincount(codes, shares)
    return (totals.cumsum() - totals / 2)[codes]


def concordance(target: Target, risk: np.ndarray, units: np.ndarray) -> Estimate:
    """Harrell's: of the pairs whose order is known, the share with the higher risk first."""
    whole = Dataset(("risk",), ("numeric",), risk[None], target, units)
    sample = stratified_sample(whole, MOST_COMPARED_ROWS, by_target_alone=True)
    assert sample.target.times is not None and sample.groups is not None
    (times, seen), risk, weights = sample.target.times, sample.values[0], sample.target.weights
    events, weights = seen > 0, np.ones(sample.rows) if weights is None else weights
    first = events[:, None] & ((times[:, None] < times) | ((times[:, None] == times) & ~events))
    if sample.target.entry is not None:
        first &= sample.target.entry < times[:, None]
    twice_right = first * ((risk[:, None] > risk).view(np.uint8) + (risk[:, None] >= risk))
    pairs, right = (
        np.bincount(sample.groups, weights * np.einsum("ij,j->i", m + m.T, weights))
        for m in (first, twice_right)
    )
    if not pairs.any():
        return Estimate()
    share = right.sum() / pairs.sum() / 2
    # Each pair counts for both of its rows, which doubles a unit's sway.
    sway = (right - 2 * share * pairs)[pairs > 0] / pairs[pairs > 0].mean()
    return Estimate(*np.clip(mean_interval(share + sway), 0, 1).tolist())
