"""Is a variable related to the target: on its own, or once the rest of the model is taken out?"""

from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.combining import combined
from rfbias.inference.residual.score_test import Residuals
from rfbias.inference.residual.target_model import Search
from rfbias.inference.residual.ways import any_way, on_its_own, tried

WEIGHTS = 0.5, 0.35, 0.15
"""The shares of the error rate for being related alone, beside the others, and by adding."""
FINDING, PRIOR_FINDINGS = 0.2, 30
_MODELS_KEPT = 2


class Relation(NamedTuple):
    """P-values."""

    simplest: float
    """Of its trend alone, or of a factor's levels."""
    alone: float
    beside_others: float


class Relations:
    def __init__(self, search: Search) -> None:
        self.problem = search.problem
        self._whole_model = frozenset(search.best.variables)
        self._alone = _given_the_model_without(search, self._whole_model)
        self._beside_all = _given_the_model_without(search, frozenset())
        self._beside_rest = lru_cache(_MODELS_KEPT)(partial(_given_the_model_without, search))

    def of(self, variable: int, neighbours: dict[int, float]) -> Relation:
        """Its neighbours stay out of the model, or they would hide it."""
        left_out = self._whole_model & {variable, *neighbours}
        beside = self._beside_rest(left_out) if left_out else self._beside_all
        history = self.problem.rows.history(self.problem.terms[variable])
        ways = on_its_own(self.problem, [variable])
        given = (residuals.beyond(*history) for residuals in (self._alone, beside))
        alone, beside_others = ([tried(way, residuals) for way in ways] for residuals in given)
        simplest = alone[0].p_value if alone else 1.0
        return Relation(simplest, any_way(alone), any_way(beside_others))


def related_p_values(relations: list[Relation], adding: list[float]) -> list[float]:
    """The more of a table's findings the simplest test makes, the more weight that test gets."""
    parts = [[*each, p_value] for each, p_value in zip(relations, adding, strict=True)]
    by_simplest, by_any = (
        adjusted_for_fdr(np.array(p_values)) <= FINDING
        for p_values in (
            [each[0] for each in parts],
            [combined(each[1:], WEIGHTS) for each in parts],
        )
    )
    learnt = by_simplest.sum() / (PRIOR_FINDINGS + (by_simplest | by_any).sum())
    return [combined(each, [learnt, *((1 - learnt) * w for w in WEIGHTS)]) for each in parts]


def _given_the_model_without(search: Search, variables: frozenset[int]) -> Residuals:
    problem, controls = search.problem, search.best_without(variables).controls
    # The variances are the empty model's, so the controls leave less than those.
    residuals, rows = replace(search.empty.residuals(controls), least_dispersion=0), problem.rows
    if problem.given or rows.series is not None or not problem.family.variances_hold:
        return replace(residuals, trusts_variances=False)
    values = controls.residuals(problem.family.scores(residuals.values))
    return replace(residuals, values=values, trusts_variances=rows.clusters is None)
