"""A model of the target: the effects that the data call for, chosen forwards."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from rfbias.inference.residual import screening
from rfbias.inference.residual.families import Fit
from rfbias.inference.residual.matrices import Block, products, side_by_side, squares_by_column
from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.score_test import Residuals
from rfbias.inference.residual.screening import Partner, stacked
from rfbias.inference.residual.shapes import Shapes, freed
from rfbias.inference.residual.terms import Term, link_correction

STRAY_EFFECTS = 0.2
"""How many effects of each form may be expected to enter by chance."""
MOST_WRITTEN_OUT, MOST_FREEDOM = 400, 0.5
"""Dense directions in a model, and its degrees of freedom as a share of the rows."""
MOST_PAIRED_LEVELS = 1000
NOMINEES, PAIR_POOL, MOST_ROUNDS = 20, 60, 30
SCREENING_SLACK = 0.6
"""Screening knows nothing of the controls, so it may show only this share of a test's deviate."""
LEAST_TWIN = 1e-5
"""The share of a trend that must be left for it to enter."""
LINKED_OUTPUTS = 3


class Effect(NamedTuple):
    form: Literal["trend", "shape", "pair"]
    variables: tuple[int, ...]

    def block(self, terms: Sequence[Term] | Mapping[int, Term]) -> Block:
        first, *second = (terms[variable] for variable in self.variables)
        if self.form == "pair":
            return products(first.paired, second[0].paired)
        return first.trend if self.form == "trend" else first.control


@dataclass(frozen=True)
class TargetModel:
    problem: Problem
    effects: tuple[Effect, ...]
    controls: Projection
    start: np.ndarray | None = None
    """The linear predictor of a model like it."""

    @cached_property
    def variables(self) -> list[int]:
        return list(dict.fromkeys(v for effect in self.effects for v in effect.variables))

    @cached_property
    def in_full(self) -> set[int]:
        """The variables that have all their shapes in it."""
        return {effect.variables[0] for effect in self.effects if effect.form == "shape"}

    @cached_property
    def fit(self) -> Fit:
        """A curved link is fitted to the rows' marginal means, as in Liang and Zeger (1986)."""
        family = self.problem.family
        return family.fit(self.controls if family.is_linear else self.controls.ordinary, self.start)

    @cached_property
    def link_corrections(self) -> list[np.ndarray]:
        """A curved link makes products of what is in the fit."""
        is_single = len(self.variables) + len(self.problem.given) <= 1
        return [] if is_single else [link_correction(self.fit.linear_predictor[:, :LINKED_OUTPUTS])]

    @cached_property
    def corrected(self) -> Residuals:
        """Shared by all the variables that call for no controls of their own."""
        return self.residuals(self.controls.extended(*self.link_corrections))

    def refitted(self, controls: Projection) -> TargetModel:
        return replace(self, controls=controls, start=self.fit.linear_predictor)

    def residuals(self, controls: Projection | None = None) -> Residuals:
        """Freed of further controls by least squares."""
        controls, problem = controls or self.controls, self.problem
        values = controls.residuals(self.fit.residuals)
        # Further controls may make a fit exact, and the projection may blur one that is.
        is_exact = problem.family.is_exact(
            values if problem.family.is_linear else self.fit.residuals
        )
        values = np.where(is_exact[..., None, :], 0, values)
        is_known, rows = problem.family.knows_variance, problem.rows
        is_trusted = is_known and problem.rows.are_alike
        least_dispersion = 1 if is_known and rows.weights is None and rows.covariance is None else 0
        return Residuals(
            values, self.fit.variances, controls, problem.rows, is_trusted, least_dispersion
        )


class Search:
    def __init__(self, problem: Problem, threads: int) -> None:
        self.problem, terms = problem, problem.terms
        self._trends = list(stacked(enumerate(term.trend for term in terms)))
        self._shapes = list(stacked(enumerate(term.control for term in terms)))
        most_levels = min(MOST_PAIRED_LEVELS, MOST_FREEDOM * problem.rows.count / 2)
        self.paired = {
            v: t.paired for v, t in enumerate(terms) if 0 < t.paired.shape[1] <= most_levels
        }
        self.partners: dict[int, Partner] = {}
        self.empty = self._model_of([])
        self.best = self._completed(self.empty)
        self.partners = screening.best_partners(
            self.paired, self.best.residuals(), self.relevance(), threads
        )
        self.best = self._completed(self.best)

    def relevance(self) -> np.ndarray:
        """How much each variable seems to say about the target."""
        found = screening.evidence(self._shapes, self.empty.residuals(), len(self.problem.terms))
        found[self.best.variables] = np.inf
        return found

    def best_without(self, variables: Collection[int]) -> TargetModel:
        best = self.best
        kept = [effect for effect in best.effects if set(effect.variables).isdisjoint(variables)]
        is_same = len(kept) == len(best.effects)
        return best if is_same else self._model_of(kept, best.fit.linear_predictor)

    def replacing(self, variables: Collection[int]) -> TargetModel:
        """The best model without these, in which others may take their place."""
        model = self.best_without(variables)
        return model if model is self.best else self._completed(model, variables)

    def _completed(self, model: TargetModel, barred: Collection[int] = ()) -> TargetModel:
        for _ in range(MOST_ROUNDS):
            larger = self._grown(model, barred)
            if larger is model:
                break
            model = larger
        return model

    def _model_of(self, effects: list[Effect], start: np.ndarray | None = None) -> TargetModel:
        controls = self.problem.fixed.extended(*map(self._block, effects)).joined()
        return TargetModel(self.problem, tuple(effects), controls, start)

    def _grown(self, model: TargetModel, barred: Collection[int]) -> TargetModel:
        rows, effects = self.problem.rows, list(model.effects)
        is_trusted = rows.are_independent and self.problem.family.variances_hold
        residuals = replace(model.residuals(), trusts_variances=is_trusted)
        for evidence, effect in self._nominees(model, residuals, barred):
            block, controls = self._block(effect), residuals.controls
            if isinstance(block, np.ndarray):
                new = controls.orthonormal(controls.residuals(block))
                shapes, written = Shapes(new, new), new.shape[1]
            else:
                shapes, written = freed(block, controls), 0
            if (
                controls.freedom + shapes.width > MOST_FREEDOM * rows.count
                or controls.written_out + written > MOST_WRITTEN_OUT
            ):
                continue
            p_value = residuals.p_value(shapes)
            # One that an earlier nominee has mostly explained waits for the next round.
            is_first = len(effects) == len(model.effects)
            is_stale = not is_first and -ndtri(p_value) < SCREENING_SLACK * evidence
            if p_value < self._bar(effect) and not is_stale:
                effects.append(effect)
                residuals = residuals.beyond(block)
        if len(effects) == len(model.effects):
            return model
        return replace(model.refitted(residuals.controls.joined()), effects=tuple(effects))

    def _nominees(
        self, model: TargetModel, residuals: Residuals, barred: Collection[int]
    ) -> list[tuple[float, Effect]]:
        """The effects that look best, each with its evidence as a normal deviate."""
        found: dict[Effect, float] = {}
        for form, stacks in (("trend", self._trends), ("shape", self._shapes)):
            evidence = screening.evidence(stacks, residuals, len(self.problem.terms))
            for at in np.argsort(-evidence, kind="stable")[: NOMINEES + len(barred)].tolist():
                found[Effect(form, (at,))] = evidence[at]  # type: ignore[arg-type]
        # The little that the model leaves of a near twin hardly shows in the twin as it is.
        for stack in self._twins_left(model, barred):
            evidence = screening.evidence([stack], residuals, len(self.problem.terms))
            found |= {Effect("trend", (at,)): evidence[at] for at in stack.variables.tolist()}
        pool = list(stacked(self._pair_pool(model, barred).items()))
        # A stack with itself has each pair twice.
        for pairs in screening.pair_evidence(
            pool, residuals, lambda each: each.strongest(2 * NOMINEES)
        ):
            found |= {Effect("pair", pair): evidence for pair, evidence in pairs.items()}
        bars = {effect.form: -SCREENING_SLACK * ndtri(self._bar(effect)) for effect in found}
        ranked = [
            (evidence, effect)
            for effect, evidence in found.items()
            if evidence > bars[effect.form]
            and effect not in model.effects
            and set(effect.variables).isdisjoint(barred)
        ]
        return sorted(ranked, key=lambda entry: -entry[0])

    def _twins_left(self, model: TargetModel, barred: Collection[int]) -> Iterator[screening.Stack]:
        held = {effect.variables[0] for effect in model.effects if effect.form != "pair"}
        if not (
            variables := [v for v in self._relevant_trends if v not in held and v not in barred]
        ):
            return iter(())
        left = model.controls.residuals(
            side_by_side(*(self.problem.terms[v].trend for v in variables))
        )
        kept = zip(variables, left.T, squares_by_column(left) > LEAST_TWIN, strict=True)
        return stacked((v, column[:, None]) for v, column, is_kept in kept if is_kept)

    @cached_property
    def _relevant_trends(self) -> list[int]:
        terms = self.problem.terms
        evidence = screening.evidence(self._trends, self.empty.residuals(), len(terms))
        best = np.argsort(-evidence, kind="stable")[:NOMINEES].tolist()
        return [variable for variable in best if terms[variable].trend.size]

    def _pair_pool(self, model: TargetModel, barred: Collection[int]) -> dict[int, Block]:
        if not self.partners:
            return {}
        by_promise = sorted(self.partners.items(), key=lambda entry: -entry[1].evidence)[:PAIR_POOL]
        promising = [v for variable, partner in by_promise for v in (variable, partner.variable)]
        pool = [*self.problem.given, *model.variables][:PAIR_POOL] + promising[:PAIR_POOL]
        return {v: self.paired[v] for v in pool if v in self.paired and v not in barred}

    def _bar(self, effect: Effect) -> float:
        count = max(len(self.problem.terms), 4)
        return STRAY_EFFECTS / (count * (count - 1) / 2 if effect.form == "pair" else count)

    def _block(self, effect: Effect) -> Block:
        return effect.block(self.problem.terms)
