"""Is a variable related to the target: on its own, or once the rest of the model is taken out?"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.combining import combined
from rfbias.inference.residual.matrices import sum_of_squares
from rfbias.inference.residual.mixed_model import MixedModel
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.score_test import Residuals
from rfbias.inference.residual.target_model import TargetModel
from rfbias.inference.residual.ways import Tried, any_way, by_group_means, on_its_own, tried

WEIGHTS = 0.5, 0.35, 0.15
"""The shares of the error rate for being related alone, beside the others, and by adding."""
FINDING, PRIOR_FINDINGS = 0.2, 30
_MODELS_KEPT = 2


class Relation(NamedTuple):
    simplest: float
    """The p-value of its trend alone, or of a factor's levels."""
    alone: float
    beside_others: float
    effective_rows: float


class Relations:
    def __init__(self, model: MixedModel) -> None:
        search = model.search
        self.problem = search.problem
        self._whole_model = frozenset(search.best.variables)
        self._alone = _given(model.marginal, model.marginal.controls)
        self._beside = lru_cache(_MODELS_KEPT)(
            lambda left_out: _given(search.empty, search.best_without(left_out).controls)
        )
        self._beside_all = self._beside(frozenset())

    def of(self, variable: int, neighbours: dict[int, float]) -> Relation:
        """Its neighbours stay out of the model, or they would hide it."""
        beside, left_out = self._beside_all, self._whole_model & {variable, *neighbours}
        if left_out:
            # What they would leave in the residuals has a covariance of its own.
            rows = self.problem.rows
            is_known = not (self._alone.rows.parts or rows.parts) or rows.are_matched
            is_known |= left_out == {variable}
            beside = self._beside(left_out) if is_known else self._alone
        ways = on_its_own(self.problem, [variable])
        alone, beside_others = (
            [tried(way, residuals) for way in (*ways, *by_group_means(ways, residuals))]
            for residuals in (self._alone, beside)
        )
        simplest = alone[0].p_value if alone else 1.0
        return Relation(simplest, any_way(alone), any_way(beside_others), _effective_rows(alone))


def _effective_rows(found: list[Tried]) -> float:
    """The independent rows that would say as much about its first shapes."""
    if not found or not (shapes := found[0].shapes).width:
        return np.inf
    rows, left = found[0].residuals.rows, shapes.left
    if rows.covariance is not None:
        return (
            rows.count * sum_of_squares(rows.covariance.whitened(left)) / sum_of_squares(shapes.raw)
        )
    return rows.count if rows.clusters is None else rows.clusters.max() + 1


def related_p_values(relations: list[Relation], adding: list[float]) -> list[float]:
    """The more of a table's findings the simplest test makes, the more weight that test gets."""
    parts = [[*each[:3], p_value] for each, p_value in zip(relations, adding, strict=True)]
    by_simplest, by_any = (
        adjusted_for_fdr(np.array(p_values)) <= FINDING
        for p_values in (
            [each[0] for each in parts],
            [combined(each[1:], WEIGHTS) for each in parts],
        )
    )
    learnt = by_simplest.sum() / (PRIOR_FINDINGS + (by_simplest | by_any).sum())
    return [combined(each, [learnt, *((1 - learnt) * w for w in WEIGHTS)]) for each in parts]


def _given(empty: TargetModel, controls: Projection) -> Residuals:
    problem, rows = empty.problem, empty.problem.rows
    # The variances are the empty model's, so the controls leave less than those.
    residuals = replace(empty.residuals(controls), least_dispersion=0)
    if problem.given or rows.covariance is not None or not problem.family.variances_hold:
        return replace(residuals, trusts_variances=False)
    values = controls.residuals(problem.family.scores(residuals.values))
    return replace(residuals, values=values, trusts_variances=rows.clusters is None)
