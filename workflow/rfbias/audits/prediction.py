"""How well forests predict rows that they did not see."""

import math
from dataclasses import replace

import numpy as np

from rfbias.audits.found import Found
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.skill import area_under_curve, concordance, error_removed
from rfbias.forest.forest import Forest
from rfbias.forest.settings import ForestSettings
from rfbias.inference.intervals import Estimate
from rfbias.measures.out_of_bag import out_of_bag_predictions
from rfbias.tables.ranks import dense, mid_ranks
from rfbias.tables.series import Series

SINGLE_COLUMN_SHARE = 0.3
"""Of the trees."""
LEAK_CANDIDATES = 5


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
    auc = area_under_curve(target, predictor.comparable(predicted), predictor.units)
    shared = skill.as_columns("skill") | auc.as_columns("auc")
    return {"alone": alone} | {name: np.full(count, value) for name, value in shared.items()}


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
        weights = self.dataset.target.case_weights
        own = np.array([np.bincount(folds, weights * output) for output in self.truth])
        self.mean_of_others = (-own / (rows - np.bincount(folds, weights)))[:, folds]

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
        return error_removed(self.dataset.target, predicted, self.mean_of_others, self.units)
