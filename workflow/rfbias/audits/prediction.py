"""How well forests predict rows that they did not see."""

import math
from dataclasses import replace

import numpy as np

from rfbias.audits.found import Found
from rfbias.audits.inquiry import Inquiry
from rfbias.forest.forest import Forest
from rfbias.forest.settings import ForestSettings
from rfbias.inference.intervals import Estimate, mean_interval
from rfbias.measures.out_of_bag import out_of_bag_predictions
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense, mid_ranks
from rfbias.tables.sampling import stratified_sample
from rfbias.tables.series import Series
from rfbias.tables.target import Target

SINGLE_COLUMN_SHARE = 0.3
"""Of the trees."""
LEAK_CANDIDATES = 5
MOST_COMPARED_ROWS = 4000


def predictions(inquiry: Inquiry, found: Found, trees: int) -> Found:
    """The `skill` of the forest, and for the best columns the error that each removes `alone`."""
    count, predictor = inquiry.variables, _Predictor(inquiry)
    predicted = predictor.predict(np.arange(count), trees)
    if (target := inquiry.as_given.target).times is None:
        skill = predictor.skill(predicted)
    else:
        skill = concordance(target, predictor.comparable(predicted)[0], predictor.units)
    alone = np.full(count, np.nan)
    for variable in np.argsort(-found["score"], kind="stable")[:LEAK_CANDIDATES]:
        alone[variable] = predictor.skill(
            predictor.predict(variable[None], math.ceil(SINGLE_COLUMN_SHARE * trees))
        ).value
    auc = area_under_curve(
        predictor.truth > 0, predictor.comparable(predicted), predictor.units, target.classes
    )
    shared = skill.as_columns("skill") | auc.as_columns("auc")
    return {"alone": alone} | {name: np.full(count, value) for name, value in shared.items()}


def area_under_curve(
    truth: np.ndarray, predicted: np.ndarray, units: np.ndarray, classes: int
) -> Estimate:
    """With DeLong's interval. For more than two classes, the mean of each against the rest."""
    if not classes:
        return Estimate()
    areas, sway = [], np.zeros(len(units))
    for is_own, guess in zip(truth[: classes if classes > 2 else 1], predicted, strict=False):
        codes = dense(guess)
        ranks = mid_ranks(codes) * len(codes)
        above, below = (
            (ranks[rows] - mid_ranks(codes[rows]) * rows.sum()) / (~rows).sum()
            for rows in (is_own, ~is_own)
        )
        areas.append(above.mean())
        sway[is_own] += (above - above.mean()) / len(above)
        sway[~is_own] -= (below - below.mean()) / len(below)
    per_unit = np.bincount(units, sway / len(areas))
    return Estimate(
        *np.clip(mean_interval(np.mean(areas) + per_unit * len(per_unit)), 0, 1).tolist()
    )


def concordance(target: Target, risk: np.ndarray, units: np.ndarray) -> Estimate:
    """Harrell's: of the pairs whose order is known, the share with the higher risk first."""
    whole = Dataset(("risk",), ("numeric",), risk[None], target, units)
    sample = stratified_sample(whole, MOST_COMPARED_ROWS, by_target_alone=True)
    assert sample.target.times is not None and sample.groups is not None
    (times, seen), risk, weights = sample.target.times, sample.values[0], sample.target.weights
    events, weights = seen > 0, np.ones(sample.rows) if weights is None else weights
    first = events[:, None] & ((times[:, None] < times) | ((times[:, None] == times) & ~events))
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


class _Predictor:
    """Errors are squared: the Brier score for classes."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry, self.dataset = inquiry, inquiry.dataset
        rows, groups = self.dataset.rows, self.dataset.groups
        self.units = np.arange(rows) if groups is None else groups
        self.truth = np.array(list(self.dataset.target.outputs()))
        folds = self.units
        self.halves: np.ndarray | None = None
        if (time := self.dataset.time) is not None and inquiry.allowed.groups is None:
            # Between two stretches that it has seen, a forest could fill in any slow series.
            folds = self.halves = 2 * Series.of(time).blocks(1) // rows
            self.dataset = replace(self.dataset, groups=folds)
        # Outputs are centred, so the other folds' total is minus a fold's own.
        own = np.array([np.bincount(folds, output) for output in self.truth])
        self.mean_of_others = (-own / (rows - np.bincount(folds)))[:, folds]

    def predict(self, variables: np.ndarray, trees: int) -> np.ndarray:
        inquiry, leaf = self.inquiry, math.ceil(self.dataset.rows**0.5 / 4)
        columns = inquiry.columns._replace(info=inquiry.columns.info[variables])
        settings = ForestSettings(trees=trees, min_leaf=leaf, replace=False, sample_fraction=0.5)
        forest = Forest(self.dataset, len(variables), settings, inquiry.seed)
        sums, votes = forest.total(columns, out_of_bag_predictions, inquiry.threads)
        return np.where(votes > 0, sums / np.maximum(votes, 1), self.mean_of_others)

    def comparable(self, predicted: np.ndarray) -> np.ndarray:
        """Each half of a series is predicted at the other's level, so it is ranked on its own."""
        if self.halves is None:
            return predicted
        ranks = np.empty_like(predicted)
        for rows in (self.halves == half for half in np.unique(self.halves)):
            ranks[:, rows] = [mid_ranks(dense(each)) for each in predicted[:, rows]]
        return ranks

    def skill(self, predicted: np.ndarray) -> Estimate:
        """The interval is taken on the logarithm of the error left, so it ends below 100%."""
        left, whole = (
            np.bincount(self.units, ((self.truth - guess) ** 2).sum(axis=0))
            for guess in (predicted, self.mean_of_others)
        )
        if not left.any():
            return Estimate(1.0, 1.0, 1.0)
        log_share = np.log(left.sum() / whole.sum()) + left / left.mean() - whole / whole.mean()
        value, high, low = (-np.expm1(mean_interval(log_share))).tolist()
        return Estimate(value, low, high)
