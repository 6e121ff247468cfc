"""The skill, shared among the columns that are related to the target."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri
from threadpoolctl import threadpool_limits

from rfbias.audits.chosen import model_of
from rfbias.audits.found import Found, members_by_leader
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.prediction import Predictor, held_out, predicting_forest
from rfbias.audits.testing import IF_INDEPENDENT, questions
from rfbias.forest.columns import Columns, as_encoded, make_columns
from rfbias.forest.settings import ForestSettings
from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.intervals import Z_95, Estimate
from rfbias.inference.residual.question import LEVEL
from rfbias.inference.residual.target_model import Effect
from rfbias.inference.shares.explained import Explained, explained
from rfbias.inference.shares.least_squares import LeastSquares
from rfbias.inference.sizes import most_forest_rows, predicting_trees
from rfbias.measures.out_of_bag import ufi
from rfbias.tables.blocks import are_few, in_groups
from rfbias.tables.dataset import Dataset
from rfbias.tables.sampling import stratified_sample

MOST_ROWS, MOST_SHARING = 30_000, 200
TREES_ON_RESIDUALS, OUTPUTS_ON_RESIDUALS = 100, 3


def shares(inquiry: Inquiry, found: Found, fdr: float) -> Found:
    """Each column's `share`, and its set's `joint_share`."""
    most = min(MOST_ROWS, most_forest_rows(inquiry.dataset.target.classes))
    data, count = stratified_sample(inquiry.dataset, most), inquiry.variables
    given, sharing = sorted(map(data.names.index, data.adjusted)), _confirmed(found, fdr)
    entering, skill = {*given, *sharing}, max(float(found["explained"][0]), 0)
    model = [Effect("shape", (variable,)) for variable in given]
    model += [effect for effect in model_of(found) if entering.issuperset(effect.variables)]
    with threadpool_limits(1):
        fitted = explained(data, [given, sharing], model)
    total = fitted.values.sum()
    # The skill is mostly a little lower, as it pays for learning from so few rows.
    scale, beyond = min(skill / total, 1) if total else 0, np.zeros(count)
    if data.groups is not None and are_few(data.groups):
        # Their means are too unsure for the skill on new ones to say how much is explained.
        scale = 1
    if skill > total:
        # Where the file's order leaves columns in doubt, the skill may be theirs.
        able = sorted(entering.union(_confirmed(found, fdr, IF_INDEPENDENT)))
        beyond = (skill - total) * _part_of_excess(data, able, model, fitted, inquiry)
    is_left_out = ~np.isin(range(count), [*entering])
    unseen = is_left_out * (_most_if_unconfirmed(inquiry, found) * (1 - skill) + 2 * beyond)
    beyond[is_left_out] = 0

    def of(variables: np.ndarray) -> Estimate:
        (value, low, high), more = fitted.of(variables), beyond[variables].sum()
        high += 2 * more + unseen[variables].max()
        return Estimate(scale * value + more, scale * low, min(high, 1))

    own = np.column_stack([np.zeros((count, 2)), unseen.clip(max=1)])
    for variable in entering:
        own[variable] = of(np.array([variable]))
    joint = np.full_like(own, np.nan)
    for members in members_by_leader(found["leader"]).values():
        if len(members) > 1:
            joint[members] = of(members)
    return dict(zip(_COLUMNS, np.hstack([own, joint]).T, strict=True))


_COLUMNS = [*Estimate().as_columns("share"), *Estimate().as_columns("joint_share")]


def _confirmed(found: Found, fdr: float, suffix: str = "") -> list[int]:
    p_values = found["sharing_p" + suffix]
    tested = np.flatnonzero(~np.isnan(p_values))
    related = tested[adjusted_for_fdr(p_values[tested]) <= fdr]
    first = np.lexsort((p_values[related], ~found["in_model"][related]))[:MOST_SHARING]
    return sorted(related[first].tolist())


def _most_if_unconfirmed(inquiry: Inquiry, found: Found) -> np.ndarray:
    """The largest share that its p-value leaves open, as for a noncentral chi-square."""
    is_factor = np.array(inquiry.dataset.kinds) == "categorical"
    freedom = np.where(is_factor, inquiry.columns.info["levels"] - 1, 1).clip(1)
    squares = chdtri(freedom, np.nan_to_num(found["sharing_p"], nan=1))
    # The root of this has a variance of about 1.
    most = (np.sqrt(np.maximum(squares - freedom / 2, freedom / 2)) + Z_95) ** 2 - freedom / 2
    return most / np.fmin(found["effective_rows"], inquiry.tested_rows).clip(most)


def _part_of_excess(
    dataset: Dataset, variables: list[int], model: list[Effect], fitted: Explained, inquiry: Inquiry
) -> np.ndarray:
    """By each variable's UFI for what least squares leave; failing that, by its share of them."""
    seen = np.zeros(len(dataset.names))
    if not variables:
        return seen
    with threadpool_limits(1):
        residuals = LeastSquares(dataset, model).residuals()
    data = in_groups(dataset.without_file_order).with_variables(variables)
    columns = make_columns(data, "factor")
    settings = predicting_forest(data.rows, TREES_ON_RESIDUALS)
    for output in np.argsort(-residuals.var(axis=0), kind="stable")[:OUTPUTS_ON_RESIDUALS]:
        left = replace(data, target=data.target.as_numbers(residuals[:, output].copy()))
        seen[variables] += ufi(left, columns, settings, inquiry.seed, inquiry.threads)
    evenly = 1.0 * np.isin(range(len(seen)), variables)
    weights = next(each for each in (seen.clip(0), fitted.values, evenly) if each.any())
    return weights / weights.sum()


def share(
    dataset: Dataset, columns: Columns, settings: ForestSettings, seed: int, threads: int
) -> np.ndarray:
    """As a measure: what an audit without tests gives."""
    inquiry = Inquiry.of(as_encoded(dataset, columns), seed, threads)
    found = {"leader": np.arange(inquiry.variables)}
    found |= questions(inquiry, found, is_thorough=False)
    if not _confirmed(found, LEVEL):
        return np.zeros(inquiry.variables)
    predictor = Predictor(inquiry, next(iter(held_out(inquiry.dataset).values())))
    skills = predictor.skills(predicting_trees(dataset.rows), predictor.regressions())
    values = shares(inquiry, found | {"explained": np.array([skills.explained])}, LEVEL)["share"]
    by_name = dict(zip(inquiry.dataset.names, values, strict=True))
    return np.array([by_name[name] for name in dataset.names])
