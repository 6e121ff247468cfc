"""Is a variable related to the target: on its own, or once the rest of the model is taken out?"""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

import numpy as np

from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.combining import combined
from rfbias.inference.residual.batches import in_batches, one_by_one
from rfbias.inference.residual.matrices import sum_of_squares
from rfbias.inference.residual.mixed_model import MixedModel
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.score_test import Residuals
from rfbias.inference.residual.target_model import TargetModel
from rfbias.inference.residual.ways import (
    Tried,
    Way,
    any_way,
    as_batch,
    by_group_means,
    form_of,
    on_its_own,
    tried,
)

WEIGHTS = 0.5, 0.35, 0.15
"""The shares of the error rate for being related alone, beside the others, and by adding."""
FINDING, PRIOR_FINDINGS = 0.2, 30
_MODELS_KEPT = 4


class Relation(NamedTuple):
    simplest: float
    """The p-value of its trend alone, or of a factor's levels."""
    alone: float
    beside_others: float
    effective_rows: float


class _Asked(NamedTuple):
    ways: list[Way]
    left_out: frozenset[int] | None
    """Of the model. None stands for all of it."""


class Relations:
    def __init__(self, model: MixedModel) -> None:
        search = model.search
        self.problem = search.problem
        self._whole_model = frozenset(search.best.variables)
        self._is_absorbing = search.best.controls.absorbed is not None
        self._alone = _given(model.marginal, model.marginal.controls)
        self._beside = lru_cache(_MODELS_KEPT)(
            lambda left_out: _given(search.empty, search.best_without(left_out).controls)
        )

    def of(self, neighbours: dict[int, Collection[int]], threads: int) -> dict[int, Relation]:
        """For each of these variables. Its neighbours stay out of the model, or would hide it."""
        left_out = {
            variable: self._left_out(variable, near) for variable, near in neighbours.items()
        }
        # Those that share a model follow each other, so that it is fitted once.
        order = sorted(left_out, key=lambda variable: sorted(left_out[variable] or ()))
        asked = (_Asked(on_its_own(self.problem, [v]), left_out[v]) for v in order)
        found = in_batches(self._tested, asked, self._form, self.problem.rows.count, threads)
        return {order[at]: relation for at, relation in found}

    def _left_out(self, variable: int, neighbours: Collection[int]) -> frozenset[int] | None:
        left_out, rows = self._whole_model & {variable, *neighbours}, self.problem.rows
        # What they would leave in the residuals has a covariance of its own.
        is_known = not (self._alone.rows.parts or rows.parts) or rows.are_matched
        return left_out if is_known or left_out <= {variable} else None

    def _form(self, asked: _Asked) -> Hashable:
        form = None if self._is_absorbing else form_of(asked.ways)
        return form and (form, asked.left_out)

    def _tested(self, batch: list[_Asked]) -> Iterator[Relation]:
        ways, left_out = as_batch([each.ways for each in batch]), batch[0].left_out
        alone, beside_others = (
            [tried(way, residuals) for way in (*ways, *by_group_means(ways, residuals))]
            for residuals in (
                self._alone,
                self._alone if left_out is None else self._beside(left_out),
            )
        )
        simplest = alone[0].p_value if alone else 1.0
        found = simplest, any_way(alone), any_way(beside_others), _effective_rows(alone)
        return starmap(Relation, one_by_one(len(batch), *found))


def _effective_rows(found: list[Tried]) -> np.ndarray | float:
    """The independent rows that would say as much about its first shapes."""
    if not found or not (shapes := found[0].shapes).width:
        return np.inf
    rows, left = found[0].residuals.rows, shapes.left
    if rows.covariance is not None:
        return (
            rows.count * sum_of_squares(rows.covariance.whitened(left)) / sum_of_squares(shapes.raw)
        )
    return rows.count if rows.clusters is None else rows.clusters.max() + 1


def related_p_values(relations: list[Relation], adding: np.ndarray) -> list[float]:
    """The more of a table's findings the simplest test makes, the more weight that test gets."""
    parts = np.vstack([np.array(relations).reshape(-1, 4).T[:3], adding])
    by_simplest, by_any = (
        adjusted_for_fdr(each) <= FINDING for each in (parts[0], combined(parts[1:], WEIGHTS))
    )
    learnt = by_simplest.sum() / (PRIOR_FINDINGS + (by_simplest | by_any).sum())
    return combined(parts, [learnt, *((1 - learnt) * weight for weight in WEIGHTS)]).tolist()


def _given(empty: TargetModel, controls: Projection) -> Residuals:
    problem, rows = empty.problem, empty.problem.rows
    # The variances are the empty model's, so the controls leave less than those.
    residuals = replace(empty.residuals(controls), least_dispersion=0)
    if problem.given or rows.covariance is not None or not problem.family.variances_hold:
        return replace(residuals, trusts_variances=False)
    values = controls.residuals(problem.family.scores(residuals.values))
    return replace(residuals, values=values, trusts_variances=rows.clusters is None)
