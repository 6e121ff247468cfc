"""A model of the target: the terms that the data call for, chosen forwards, with no random draw."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from rfbias.inference.residual import likelihoods
from rfbias.inference.residual.bases import curves
from rfbias.inference.residual.layout import Layout
from rfbias.inference.residual.matrices import products
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.quadratic import Residuals, indicators
from rfbias.inference.residual.screening import Stack, best_partners

STRAY_TERMS = 0.2
"""How many terms of each form may be expected to enter by chance."""
MOST_DIRECTIONS, ROWS_PER_DIRECTION = 400, 4
_NOMINEES = 20
_MOST_PAIRED = 60
_MOST_ROUNDS = 30


class Term(NamedTuple):
    form: Literal["straight", "curved", "levels", "pair"]
    variables: tuple[int, ...]


@dataclass(frozen=True)
class TargetModel:
    layout: Layout
    terms: tuple[Term, ...]
    projection: Projection
    guess: np.ndarray | None
    """The index of a model like it."""

    @cached_property
    def variables(self) -> list[int]:
        return list(dict.fromkeys(v for term in self.terms for v in term.variables))

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return likelihoods.fit(self.layout.target, self.projection, self.guess)

    @property
    def index(self) -> np.ndarray:
        return self._fit[0]

    @cached_property
    def bends(self) -> list[np.ndarray]:
        """A curved link makes products of what is in the fit."""
        is_single = len(self.variables) + len(self.layout.given) <= 1
        return [] if is_single else [curves(self.index[:, :3])]

    @cached_property
    def beyond_bends(self) -> Residuals:
        """Shared by all the variables that call for no controls of their own."""
        return self.residuals(self.projection.extended(*self.bends))

    def residuals(self, projection: Projection | None = None) -> Residuals:
        projection = projection or self.projection
        _, values, variances = self._fit
        layout = self.layout
        target = layout.target
        trusted = target.has_classes and layout.units is None and target.weights is None
        values = projection.residuals(values)
        return Residuals(values, variances, projection, layout.units, trusted, target.is_certain)


class Search:
    def __init__(self, layout: Layout, threads: int) -> None:
        self.layout, bases = layout, dict(enumerate(layout.bases))
        self.room = min(MOST_DIRECTIONS, layout.rows // ROWS_PER_DIRECTION)
        self.straight = Stack(((v, basis.straight) for v, basis in bases.items()), layout.rows)
        self.curved = Stack(((v, basis.control) for v, basis in bases.items()), layout.rows)
        self.paired = {v: basis.paired for v, basis in bases.items() if basis.paired.size}
        self.factors = [
            variable
            for variable, basis in bases.items()
            if basis.codes is not None and basis.codes.max() < layout.rows / 2
        ]
        self.partners: dict[int, tuple[int, float]] = {}
        self.empty = self.model_of([])
        self.best = self.completed(self.empty)
        self.partners = best_partners(self.paired, self.best.residuals(), self.relevance(), threads)
        self.best = self.completed(self.best)

    def relevance(self) -> np.ndarray:
        """How much each variable seems to say about the target."""
        found = np.full(len(self.layout.bases), -np.inf)
        found[self.curved.variables] = self.curved.evidence(self.empty.residuals())
        found[self.best.variables] = np.inf
        return found

    def model_of(self, terms: list[Term], guess: np.ndarray | None = None) -> TargetModel:
        base = self.layout.projection(t.variables[0] for t in terms if t.form == "levels")
        projection = base.extended(*map(self._controls, terms)).joined()
        return TargetModel(self.layout, tuple(terms), projection, guess)

    def best_without(self, variables: Collection[int]) -> TargetModel:
        best = self.best
        kept = [term for term in best.terms if set(term.variables).isdisjoint(variables)]
        return best if len(kept) == len(best.terms) else self.model_of(kept, best.index)

    def completed(self, model: TargetModel, barred: Collection[int] = ()) -> TargetModel:
        for _ in range(_MOST_ROUNDS):
            larger = self._grown(model, barred)
            if larger is model:
                break
            model = larger
        return model

    def _grown(self, model: TargetModel, barred: Collection[int]) -> TargetModel:
        residuals = model.residuals()
        residuals = replace(residuals, trusts_variances=residuals.units is None)
        terms, projection = list(model.terms), model.projection
        for evidence, term in self._nominees(model, residuals, barred):
            codes = self.layout.bases[term.variables[0]].codes
            if codes is not None:
                if residuals.p_value(indicators(codes)) < self._bar(term):
                    return self.model_of([*terms, term], model.index)
                continue
            new = projection.orthonormal(projection.residuals(self._columns(term)))
            if not 0 < new.shape[1] <= self.room - projection.directions:
                continue
            p_value = residuals.p_value(new)
            # One that an earlier nominee has mostly explained waits for the next round.
            is_stale = len(terms) > len(model.terms) and -ndtri(p_value) < 0.6 * evidence
            if p_value < self._bar(term) and not is_stale:
                terms.append(term)
                projection = projection.extended(self._controls(term))
                values = projection.residuals(residuals.values)
                residuals = replace(residuals, values=values, projection=projection)
        if len(terms) == len(model.terms):
            return model
        return TargetModel(self.layout, tuple(terms), projection.joined(), model.index)

    def _nominees(
        self, model: TargetModel, residuals: Residuals, barred: Collection[int]
    ) -> list[tuple[float, Term]]:
        """The terms that look best, each with its evidence as a normal deviate."""
        found: dict[Term, float] = {}
        for form, stack in (("straight", self.straight), ("curved", self.curved)):
            evidence = stack.evidence(residuals) / np.sqrt(2)
            for at in np.argsort(-evidence, kind="stable")[: _NOMINEES + len(barred)]:
                found[Term(form, (int(stack.variables[at]),))] = evidence[at]  # type: ignore[arg-type]
        if self.partners:
            pool = self._pair_pool(model, barred)
            pairs = np.triu_indices(len(pool.variables), 1)
            evidence = pool.pair_evidence(pool, residuals)[pairs] / np.sqrt(2)
            for at in np.argsort(-evidence, kind="stable")[:_NOMINEES]:
                pair = pool.variables[[pairs[0][at], pairs[1][at]]]
                found[Term("pair", tuple(sorted(pair.tolist())))] = evidence[at]
        ranked = [(z, term) for term, z in found.items() if z > -0.6 * ndtri(self._bar(term))]
        ranked.sort(key=lambda entry: -entry[0])
        ranked += [(0.0, Term("levels", (variable,))) for variable in self.factors]
        taken = {*model.terms, *(Term("levels", (variable,)) for variable in self.layout.given)}
        return [e for e in ranked if e[1] not in taken and set(e[1].variables).isdisjoint(barred)]

    def _pair_pool(self, model: TargetModel, barred: Collection[int]) -> Stack:
        by_promise = sorted(self.partners.items(), key=lambda entry: -entry[1][1])[:_MOST_PAIRED]
        promising = [v for variable, (partner, _) in by_promise for v in (variable, partner)]
        pool = [*self.layout.given, *model.variables][:_MOST_PAIRED] + promising[:_MOST_PAIRED]
        blocks = {v: self.layout.bases[v].paired for v in pool if v not in barred}
        return Stack(blocks.items(), self.layout.rows)

    def _bar(self, term: Term) -> float:
        count = max(len(self.layout.bases), 4)
        return STRAY_TERMS / (count * (count - 1) / 2 if term.form == "pair" else count)

    def _columns(self, term: Term) -> np.ndarray:
        first, *second = (self.layout.bases[variable] for variable in term.variables)
        if term.form == "pair":
            return products(first.paired, second[0].paired)
        return first.straight if term.form == "straight" else first.control

    def _controls(self, term: Term) -> np.ndarray:
        if self.layout.series is None:
            return self._columns(term)
        columns = self._columns(term)
        return np.hstack([columns, self.layout.series.lagged(columns, 1)])
