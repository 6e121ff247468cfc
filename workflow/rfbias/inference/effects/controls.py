"""Which variables an effect is given: all, or where the rows are too few, those that it calls for.

Those are the ones that the target depends on, and the ones that the variable does (Belloni et al.
2014).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rfbias.inference.effects.bases import FEW_KNOTS, Basis, Levels, many_knots
from rfbias.inference.effects.design import Design
from rfbias.inference.residual.target_model import Effect
from rfbias.inference.residual.terms import MOST_WRITTEN_LEVELS

EVENTS_PER_COLUMN, ROWS_PER_COLUMN = (5, 2), (2.5, 1.5)
"""For a ratio and for a difference: enough (Vittinghoff and McCulloch 2007), and the fewest."""
FEWEST_NEIGHBOURS = 3
_MOST_OPERATIONS, _OPERATIONS_FOR_ONE = 4e9, 4e7
"""Rows x columns x columns: in a regression, and in one that is not needed but for one variable."""


class Formula(NamedTuple):
    variables: frozenset[int]
    curved: frozenset[int]
    pairs: tuple[tuple[int, ...], ...] = ()
    absorbed: frozenset[int] = frozenset()
    """Factors of too many levels. Other columns' means by level stand for them (Mundlak 1978)."""


@dataclass(frozen=True)
class Controls:
    with_knots: Callable[[int, int], Basis]
    """A variable's basis."""
    variables: int
    given: list[int]
    model: list[Effect]
    weights: np.ndarray
    events: float
    enough: float
    fewest: float
    """Events for each column."""

    @property
    def rows(self) -> int:
        return len(self.weights)

    @cached_property
    def _known_to_curve(self) -> set[int]:
        return {effect.variables[0] for effect in self.model if effect.form == "shape"}

    def basis(self, variable: int, may_bend: bool) -> Basis:
        knots = many_knots(self.events) if variable in self._known_to_curve else FEW_KNOTS
        return self.with_knots(variable, knots if may_bend else 0)

    def _room(self, events_per_column: float) -> float:
        return min(self.events / events_per_column, np.sqrt(_MOST_OPERATIONS / self.rows))

    def _width(self, formula: Formula) -> int:
        own = sum(self.basis(v, v in formula.curved).width for v in formula.variables)
        return own + sum(np.prod([self.basis(v, False).width for v in p]) for p in formula.pairs)

    def _has_room_for(self, levels: Levels, formula: Formula) -> bool:
        room = max(self._room(self.fewest) - self._width(formula), MOST_WRITTEN_LEVELS)
        return levels.width <= room and not levels.is_pooled

    def _with(self, formula: Formula, variables: Iterable[int]) -> Formula:
        for variable in sorted(set(variables) - formula.variables - formula.absorbed):
            basis = self.basis(variable, False)
            if isinstance(basis, Levels) and not self._has_room_for(basis, formula):
                formula = formula._replace(absorbed=formula.absorbed | {variable})
            else:
                formula = formula._replace(variables=formula.variables | {variable})
        return formula

    @cached_property
    def fixed(self) -> Formula:
        """What is adjusted for."""
        return self._with(Formula(frozenset(), frozenset(self.given)), self.given)

    @cached_property
    def shared(self) -> Formula:
        """The target's model, and as much more as there is room for."""
        curved = self._known_to_curve
        formula = self._with(self.fixed, (v for effect in self.model for v in effect.variables))
        formula = formula._replace(curved=formula.curved | curved)
        room = self._room(self.enough)
        for pair in (effect.variables for effect in self.model if effect.form == "pair"):
            larger = formula._replace(pairs=(*formula.pairs, pair))
            is_narrow = self._width(larger) <= max(room, self._width(formula) + MOST_WRITTEN_LEVELS)
            formula = larger if is_narrow and formula.variables >= set(pair) else formula
        every = frozenset(range(self.variables))
        if self.variables > self._room(self.fewest):
            return formula
        narrow = {v for v in every if self.basis(v, False).width <= MOST_WRITTEN_LEVELS}
        # Columns that are each too weak to be chosen can together confound, so they come cheapest.
        steps = (
            (narrow, curved, self._room(self.fewest)),
            (narrow, every, room),
            (every, every, room),
        )
        for variables, bending, most in steps:
            larger = self._with(formula._replace(curved=formula.curved | bending), variables)
            if self._width(larger) <= most and larger.absorbed == formula.absorbed:
                formula = larger
        return formula

    def given_others(self, variable: int, neighbours: list[int]) -> Formula:
        formula = _holding(self.shared, variable)
        if variable not in self.shared.variables:
            formula = formula._replace(curved=formula.curved | {variable})
        if formula.variables & formula.curved >= set(neighbours):
            return formula
        for place, neighbour in enumerate(neighbours):
            larger = self._with(formula, [neighbour])
            if place < FEWEST_NEIGHBOURS or self._width(larger) <= self._room(self.enough):
                formula = larger
        # A curve that is too weak to be seen in the target still confounds, if the variable has it.
        larger = formula._replace(curved=formula.curved | {*neighbours[:FEWEST_NEIGHBOURS]})
        room = min(self._room(self.fewest), np.sqrt(_OPERATIONS_FOR_ONE / self.rows))
        return larger if self._width(larger) <= room else formula

    def alone(self, variable: int) -> Formula:
        return _holding(self.fixed._replace(curved=self.fixed.curved | {variable}), variable)

    def design(self, formula: Formula) -> Design:
        lines = {v: self.basis(v, False) for v in sorted(formula.variables | formula.absorbed)}
        terms = {v: self.basis(v, v in formula.curved) for v in sorted(formula.variables)}
        in_model = {v for effect in self.model for v in effect.variables}
        return Design.of(terms, lines, formula.pairs, in_model, self.weights)


def _holding(formula: Formula, variable: int) -> Formula:
    return formula._replace(
        variables=formula.variables | {variable}, absorbed=formula.absorbed - {variable}
    )
