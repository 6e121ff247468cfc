"""Whether a variable, or a set, adds to the others, at first sight.

The target and the variable are freed of the others, and what is left of the two is tested for
covariance (Shah and Peters 2020). The controls are those that either side calls for (Belloni et al.
2014), so that an error in one fit does harm only together with an error in the other.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from rfbias.inference.residual.matrices import Block
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.proposals import Proposal
from rfbias.inference.residual.score_test import Residuals
from rfbias.inference.residual.target_model import MOST_FREEDOM, Search, TargetModel
from rfbias.inference.residual.terms import link_correction
from rfbias.inference.residual.ways import (
    Tried,
    Way,
    any_way,
    by_group_means,
    by_trees,
    on_its_own,
    tried,
    with_partners,
)

LEVEL = 0.05
ROWS_PER_NEIGHBOUR_SHAPE, MOST_NEIGHBOUR_SHAPES = 8, 120


@dataclass(frozen=True)
class Question:
    search: Search
    proposals: list[Proposal]
    members: list[int]
    neighbours: dict[int, float]
    """The variables that the members depend on, the strongest first."""
    model: TargetModel
    """Of the target, in which others have had the chance to take the members' place."""
    further: tuple[Block, ...] = ()

    @cached_property
    def controls(self) -> Projection:
        """The model's, and the neighbours' as far as there is room."""
        problem, fitted = self.search.problem, self.model.controls
        rows, terms = problem.rows, [problem.terms[variable] for variable in self.neighbours]
        chosen = []
        for closest in (term.control for term in terms[:1]):
            if closest.shape[1] <= MOST_FREEDOM * (rows.count - fitted.freedom):
                chosen.append(closest)
        room = min(MOST_NEIGHBOUR_SHAPES, rows.count // ROWS_PER_NEIGHBOUR_SHAPE)
        in_full = {e.variables[0] for e in self.model.effects if e.form == "shape"}
        rest = [problem.terms[v] for v in list(self.neighbours)[1:] if v not in in_full]
        # One at a time, as there may be room for few of them.
        for block in chain((term.trend for term in rest), (term.control for term in rest)):
            if block.shape[1] <= room:
                chosen, room = [*chosen, block], room - block.shape[1]
        return fitted.extended(*chosen, *self.further)

    @cached_property
    def own_ways(self) -> list[Way]:
        return on_its_own(self.search.problem, self.members)

    @cached_property
    def residuals(self) -> Residuals:
        model, controls = self.model, self.controls
        if controls is model.controls:
            return model.corrected
        corrections = model.link_corrections
        if len(self.neighbours) > 1 and self.own_ways:
            # A square of the variable makes products of the neighbours.
            first = self.own_ways[0].block @ np.eye(self.own_ways[0].block.shape[1], 1)
            corrections = [*corrections, link_correction(first - controls.residuals(first))]
        return model.residuals(controls.extended(*corrections))

    @cached_property
    def found(self) -> list[Tried]:
        """Its own ways come first."""
        ways = [*self.own_ways, *by_trees(self.proposals, self.members)]
        ways += by_group_means(self.own_ways, self.residuals)
        paired = with_partners(self.search, self.model, self.members, self.residuals)
        return [*(tried(way, self.residuals) for way in ways), *paired]

    @cached_property
    def p_value(self) -> float:
        return any_way(self.found)

    @property
    def clear_ways(self) -> list[Tried]:
        """Those beside its own that would confirm it alone."""
        rest = self.found[len(self.own_ways) :]
        return [each for each in rest if each.p_value < LEVEL * each.way.weight]
