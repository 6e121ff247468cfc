"""The model of the target and the covariance among rows, each estimated given the other."""

from dataclasses import replace
from typing import NamedTuple

from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.target_model import Search, TargetModel

MOST_ROUNDS = 3


class MixedModel(NamedTuple):
    search: Search
    """Its problem has the covariance of its residuals."""
    marginal: TargetModel
    """Without any effect, and with the covariance of the target itself."""


def mixed_model(problem: Problem, threads: int) -> MixedModel:
    """It starts from the target's whole covariance.

    Taken as independent, unrelated series or maps would enter the model and soak that up.
    """

    def given(model: TargetModel) -> Problem:
        residuals = model.residuals().values[:, problem.family.summed]
        rows = problem.rows.fitted(residuals, model.controls, model.problem.rows)
        return problem if rows is problem.rows else replace(problem, rows=rows)

    if problem.rows.covariance is None or problem.rows.are_matched:
        search = Search(problem, threads)
        return MixedModel(search, search.empty)
    search = Search(given(TargetModel(problem, (), problem.fixed)), threads)
    marginal, effects = search.empty, set(search.empty.effects)
    for _ in range(MOST_ROUNDS):
        if effects >= (effects := set(search.best.effects)):
            break
        search = Search(given(search.best), threads)
    return MixedModel(search, marginal)
