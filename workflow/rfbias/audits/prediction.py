"""How well forests predict rows they did not see, and what is lost without a column."""

import math

import numpy as np

from rfbias.audits.canonical import Found, members_by_leader
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.related import adjust
from rfbias.forest.forest import Forest
from rfbias.forest.settings import ForestSettings
from rfbias.inference.intervals import Estimate, mean_interval
from rfbias.measures.out_of_bag import out_of_bag_predictions

MOST_ASSESSED = 24
MOST_PREDICTED_CELLS = 1_000_000
PREDICTION_TREES = 60
FEWEST_ROWS = 200
BASELINE_TREES = 200
LEAK_CANDIDATES = 5


def predictions(inquiry: Inquiry, found: Found, fdr: float) -> Found:
    """Shares of the no-information error: `skill` of the forest, `alone` and `adds` of columns."""
    tested, count = adjust(found), inquiry.variables
    leader, score, matters = found["leader"], found["score"], tested["p_adjusted"] <= fdr
    stage = tested | {
        name: np.full(count, np.nan)
        for name in ("alone", *_columns("adds"), *_columns("joint_adds"))
    }
    everything, best_first = np.arange(count), np.argsort(-score, kind="stable")

    whole = _Predictor(inquiry)
    skill = whole.skill(whole.errors(everything, BASELINE_TREES, None))
    stage |= {name: np.full(count, value) for name, value in skill.as_columns("skill").items()}
    for variable in best_first[:LEAK_CANDIDATES]:
        errors = whole.errors(everything[[variable]], PREDICTION_TREES, 1)
        stage["alone"][variable] = whole.skill(errors).value

    sets = members_by_leader(leader)
    removals: dict[tuple[int, ...], str] = {}
    for variable in best_first[matters[best_first]]:
        removals[tuple(sets[leader[variable]])] = "joint_adds"
        removals[(variable,)] = "adds"
    if removals:
        # With every column a candidate at every node, dropping a duplicate changes nothing. Only
        # those that matter take part, as many-level noise would win most such splits.
        confirmed = everything[matters]
        rows = max(FEWEST_ROWS, MOST_PREDICTED_CELLS // len(confirmed))
        sample = _Predictor(inquiry.with_rows(rows))
        with_all = sample.errors(confirmed, PREDICTION_TREES, count)
        for removed, name in list(removals.items())[:MOST_ASSESSED]:
            without = sample.errors(np.setdiff1d(confirmed, removed), PREDICTION_TREES, count)
            for column, value in sample.gain(without, with_all).as_columns(name).items():
                stage[column][list(removed)] = value
    return stage


def _columns(name: str) -> list[str]:
    return list(Estimate().as_columns(name))


class _Predictor:
    """Errors are squared (the Brier score for classes), a value per row."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        dataset = inquiry.dataset
        self.units = np.arange(dataset.rows) if dataset.groups is None else dataset.groups
        self.truth = np.array(list(dataset.target.outputs()))
        # Outputs are centred, so the other units' total is minus a unit's own.
        own = np.array([np.bincount(self.units, output) for output in self.truth])
        self.mean_of_others = (-own / (dataset.rows - np.bincount(self.units)))[:, self.units]
        self.no_information = ((self.truth - self.mean_of_others) ** 2).sum(axis=0)

    def errors(self, variables: np.ndarray, trees: int, mtry: int | None) -> np.ndarray:
        if not len(variables):
            return self.no_information
        inquiry, rows = self.inquiry, self.inquiry.dataset.rows
        columns = inquiry.columns._replace(info=inquiry.columns.info[variables])
        settings = ForestSettings(
            trees=trees,
            mtry=mtry,
            min_leaf=math.ceil(rows**0.5 / 4),
            replace=False,
            sample_fraction=0.5,
        )
        forest = Forest(inquiry.dataset, len(variables), settings, inquiry.seed)
        sums, votes = forest.total(columns, out_of_bag_predictions, inquiry.threads)
        predicted = np.where(votes > 0, sums / np.maximum(votes, 1), self.mean_of_others)
        return ((self.truth - predicted) ** 2).sum(axis=0)

    def gain(self, worse: np.ndarray, better: np.ndarray) -> Estimate:
        per_unit = np.bincount(self.units, worse - better)
        scale = len(per_unit) / max(self.no_information.sum(), np.finfo(float).tiny)
        return Estimate(*np.minimum(mean_interval(per_unit * scale), 1))

    def skill(self, errors: np.ndarray) -> Estimate:
        """The interval is taken on the logarithm of the error left, so it ends below 100%."""
        left, whole = (np.bincount(self.units, e) for e in (errors, self.no_information))
        if not left.any():
            return Estimate(1.0, 1.0, 1.0)
        log_share = np.log(left.sum() / whole.sum()) + left / left.mean() - whole / whole.mean()
        value, high, low = (-np.expm1(mean_interval(log_share))).tolist()
        return Estimate(value, low, high)
