"""The model of the target and the covariance among rows, each estimated given the other."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.random_effects import RandomEffect
from rfbias.inference.residual.target_model import Search, TargetModel

MOST_ROUNDS = 3


class MixedModel(NamedTuple):
    search: Search
    """Its problem has the covariance of its residuals."""
    marginal: TargetModel
    """Without any effect, and with the covariance of the target itself."""


def evidence(model: TargetModel, is_asked: Callable[[RandomEffect], bool]) -> float:
    """The likelihood-ratio statistic for some random effects in its residuals."""
    return model.problem.rows.evidence(is_asked, _left_by(model), model.controls)


def _left_by(model: TargetModel) -> np.ndarray:
    return model.residuals().values[:, model.problem.family.summed]


def mixed_model(problem: Problem, threads: int) -> MixedModel:
    """It starts from the target's whole covariance.

    Taken as independent, unrelated series or maps would enter the model and soak that up.
    """

    def given(model: TargetModel) -> Problem:
        rows = problem.rows.fitted(_left_by(model), model.controls, model.problem.rows)
        return replace(problem, rows=rows)

    if problem.rows.covariance is None or problem.rows.are_matched:
        search = Search(problem, threads)
        return MixedModel(search, search.empty)
    search = Search(given(TargetModel(problem, (), problem.fixed)), threads)
    marginal, effects = search.empty, set(search.empty.effects)
    for _ in range(MOST_ROUNDS):
        if effects.issuperset(search.best.effects):
            break
        effects = set(search.best.effects)
        search = Search(given(search.best), threads)
    return MixedModel(search, marginal)
