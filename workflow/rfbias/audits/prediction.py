"""How well a forest and a regression together predict rows that they did not see."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from rfbias.audits.found import Found
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.skill import area_under_curve, concordance, error_removed
from rfbias.forest.columns import make_columns
from rfbias.forest.forest import Forest
from rfbias.forest.settings import ForestSettings
from rfbias.inference.intervals import Estimate
from rfbias.inference.residual.matrices import TINY
from rfbias.inference.shares.held_out import Regressions
from rfbias.inference.sizes import most_forest_rows, most_predicted_rows
from rfbias.measures.out_of_bag import out_of_bag_predictions
from rfbias.tables.blocks import FOREST_BLOCKS, are_few, blocks, dealt
from rfbias.tables.dataset import Dataset, Kind
from rfbias.tables.ranks import dense

SINGLE_COLUMN_SHARE = 0.3
"""Of the trees."""
LEAK_CANDIDATES = 5
CALIBRATION_FOLDS = 5
BLENDS = 5
ROWS = "rows"


def held_out(dataset: Dataset) -> dict[str, np.ndarray | None]:
    """What may be new to a forest, each with its codes for the rows. The first is for `skill`."""
    sure = dataset.without_file_order
    if (codes := blocks(sure, FOREST_BLOCKS)) is None:
        by_order = blocks(dataset, FOREST_BLOCKS)
        return {ROWS: None} if by_order is None else {ROWS: None, "stretches of the file": by_order}
    if sure.groups is not None and (codes is sure.groups or not are_few(sure.groups)):
        return {"subjects": codes, ROWS: None}
    return {"periods" if sure.places is None else "places": codes, ROWS: None}


class Skills(NamedTuple):
    skill: Estimate = Estimate()
    auc: Estimate = Estimate()
    explained: float = np.nan
    """The share of the squared error that is removed. It is the skill, except for times."""


def predictions(inquiry: Inquiry, found: Found, trees: int) -> Found:
    """The `skill`, and for the best columns the error that each removes `alone`."""
    classes = inquiry.dataset.target.classes
    inquiry = inquiry.sampled(most_predicted_rows(inquiry.dataset.rows, classes), is_weighted=True)
    count, ways = inquiry.variables, held_out(inquiry.dataset).values()
    predictors = [Predictor(inquiry, groups) for groups in ways]
    regressions = predictors[0].regressions()
    skills = [each.skills(trees, regressions) for each in predictors] + [Skills()]
    shared = {"explained": skills[0].explained}
    for prefix, (skill, auc, _) in zip(("", "other_"), skills, strict=False):
        shared |= skill.as_columns(f"{prefix}skill") | auc.as_columns(f"{prefix}auc")
    alone = np.full(count, np.nan)
    fewer = inquiry.sampled(most_forest_rows(classes), is_weighted=True)
    first = Predictor(fewer, next(iter(held_out(fewer.dataset).values())))
    for variable in np.argsort(-found["score"], kind="stable")[:LEAK_CANDIDATES]:
        predicted = first.predict(variable[None], math.ceil(SINGLE_COLUMN_SHARE * trees))
        alone[variable] = first.error_removed(predicted).value
    return {"alone": alone} | {name: np.full(count, value) for name, value in shared.items()}


class Predictor:
    """Trees draw half the `groups`, and each group is predicted by those that did not draw it."""

    def __init__(self, inquiry: Inquiry, groups: np.ndarray | None) -> None:
        self.inquiry, self.dataset = inquiry, replace(inquiry.dataset, groups=groups)
        self.columns, rows = inquiry.columns, self.dataset.rows
        if groups is None and (known := _with_positions(inquiry.dataset)):
            self.columns = make_columns(known, "factor")
        self.units = np.arange(rows) if groups is None else groups
        self.truth = np.array(list(self.dataset.target.outputs()))
        # Outputs are centred, so the other rows' total is minus a row's own. Without a whole
        # group, the mean would be a baseline that any constant beats.
        weights = self.dataset.target.case_weights
        of_others = -weights * self.truth / (rows - weights)
        self.baseline = of_others if groups is None else np.zeros_like(of_others)

    def regressions(self) -> Regressions | None:
        is_due = Regressions.are_worthwhile(self.dataset)
        return Regressions(self.dataset, self.units) if is_due else None

    def skills(self, trees: int, regressions: Regressions | None) -> Skills:
        target = self.dataset.target
        predicted = self.predict(np.arange(len(self.columns.info)), trees)
        if regressions is not None:
            guesses = regressions.guesses(self.units)
            predicted = blended(predicted, guesses, self.truth, target.case_weights)
        if self.dataset.groups is None and (known := self.inquiry.dataset.groups) is not None:
            predicted += [_learnt_from_group(each, known) for each in self.truth - predicted]
        # Rows that are new one by one still depend on each other, which widens an interval.
        units = self.units if (groups := self.inquiry.grouped.groups) is None else groups
        fold = dealt(self.units, CALIBRATION_FOLDS, purpose="calibration")
        pairs = zip(predicted, self.truth, strict=True)
        better = np.array([calibrated(*each, target.case_weights, fold) for each in pairs])
        skill = error_removed(target, better, self.baseline, units)
        if self.dataset.groups is None:
            # A constant beats the mean of the other rows by this much, and does so in every row.
            skill = skill._replace(low=skill.low - 2 / self.dataset.rows)
        if target.times is not None:
            return Skills(concordance(target, predicted[0], units), Estimate(), skill.value)
        return Skills(skill, area_under_curve(target, predicted, units), skill.value)

    def predict(self, variables: np.ndarray, trees: int) -> np.ndarray:
        inquiry, settings = self.inquiry, predicting_forest(self.dataset.rows, trees)
        columns = self.columns._replace(info=self.columns.info[variables])
        forest = Forest(self.dataset, len(variables), settings, inquiry.seed)
        sums, votes = forest.total(columns, out_of_bag_predictions, inquiry.threads)
        return np.where(votes > 0, sums / np.maximum(votes, 1), self.baseline)

    def error_removed(self, predicted: np.ndarray) -> Estimate:
        return error_removed(self.dataset.target, predicted, self.baseline, self.units)


def predicting_forest(rows: int, trees: int) -> ForestSettings:
    leaf = math.ceil(rows**0.5 / 4)
    return ForestSettings(trees=trees, min_leaf=leaf, replace=False, sample_fraction=0.5)


def _with_positions(dataset: Dataset) -> Dataset | None:
    """A new row's time and place are known, so they are further columns."""
    sure = dataset.without_file_order
    if not (axes := [each for each in (sure.time, sure.places) if each is not None]):
        return None
    values = np.vstack([sure.values, *axes])
    more: tuple[Kind, ...] = tuple("numeric" for _ in values[len(sure.names) :])
    return replace(sure, names=sure.names + more, kinds=sure.kinds + more, values=values)


def _learnt_from_group(errors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """What its group's other rows say of a row's error. As a column, the groups would overfit."""
    others = (np.bincount(groups, errors)[groups] - errors) / np.bincount(groups)[groups]
    return max(others @ errors / (others @ others + TINY), 0) * others


def blended(
    first: np.ndarray, second: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Of a few mixtures, the one that goes best with the truth. All are outputs by rows."""
    mixtures = (first + share * (second - first) for share in np.linspace(0, 1, BLENDS))

    def agreement(guess: np.ndarray) -> float:
        centred = guess - np.average(guess, axis=1, weights=weights, keepdims=True)
        return float(
            ((centred * truth) @ weights).sum() / np.sqrt((centred**2 @ weights).sum() + TINY)
        )

    return max(mixtures, key=agreement)


def calibrated(
    guess: np.ndarray, truth: np.ndarray, weights: np.ndarray, fold: np.ndarray
) -> np.ndarray:
    """The best, on the folds held out, of the guess as it is, rescaled, and made isotonic.

    A forest's averages are too timid. Isotonic regression is Zadrozny and Elkan's (2002) remedy.
    """
    ways = np.array([guess] * 3)
    for held in (fold == each for each in np.unique(fold)):
        x, y, w = guess[~held], truth[~held], weights[~held] / weights[~held].sum()
        slope = max((w * (x - w @ x)) @ y / (w @ (x - w @ x) ** 2), 0) if np.ptp(x) else 0
        ways[1, held] = w @ y + slope * (guess[held] - w @ x)
        sizes = np.bincount(codes := dense(x), w)
        steps = isotonic_regression(np.bincount(codes, w * y) / sizes, weights=sizes).x
        ways[2, held] = np.interp(guess[held], np.unique(x), steps)
    return ways[((ways - truth) ** 2 @ weights).argmin()]
