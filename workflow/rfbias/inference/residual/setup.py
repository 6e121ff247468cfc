"""The blocks that the test of one variable, or one set, is made of."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from rfbias.inference.residual.matrices import Block
from rfbias.inference.residual.proposals import Proposal
from rfbias.inference.residual.target_model import MOST_FREEDOM, Search, TargetModel
from rfbias.inference.residual.ways import (
    Way,
    by_trees,
    form_of,
    nominated_partners,
    on_its_own,
    to_be_paired,
)

ROWS_PER_NEIGHBOUR_SHAPE, MOST_NEIGHBOUR_SHAPES = 8, 120


@dataclass(frozen=True)
class Setup:
    search: Search
    proposals: list[Proposal]
    members: list[int]
    neighbours: dict[int, float]
    """The variables that the members depend on, the strongest first."""

    @cached_property
    def model(self) -> TargetModel:
        """Of the target, in which others have had the chance to take the members' place."""
        return self.search.replacing(set(self.members))

    @cached_property
    def controls(self) -> list[Block]:
        """The neighbours', as far as there is room beside the model's."""
        problem, chosen = self.search.problem, []
        rows, terms = problem.rows.count, [problem.terms[v] for v in self.neighbours]
        for closest in (term.control for term in terms[:1]):
            if closest.shape[1] <= MOST_FREEDOM * (rows - self.model.controls.freedom):
                chosen.append(closest)
        room = min(MOST_NEIGHBOUR_SHAPES, rows // ROWS_PER_NEIGHBOUR_SHAPE)
        rest = [problem.terms[v] for v in [*self.neighbours][1:] if v not in self.model.in_full]
        # One at a time, as there may be room for few of them.
        for block in chain((term.trend for term in rest), (term.control for term in rest)):
            if not room:
                break
            if 0 < block.shape[1] <= room:
                chosen.append(block)
                room -= block.shape[1]
        return chosen

    @cached_property
    def own_ways(self) -> list[Way]:
        return on_its_own(self.search.problem, self.members)

    @cached_property
    def ways_by_trees(self) -> list[Way]:
        return by_trees(self.proposals, self.members)

    @cached_property
    def paired(self) -> Block | None:
        return to_be_paired(self.search, self.members)

    @cached_property
    def partners(self) -> list[int]:
        return nominated_partners(self.search, self.members)

    def form(self) -> Hashable:
        """What those of a batch must share: the model, and the widths of their dense blocks."""
        best = self.search.best
        if self.members[1:] or self.members[0] in best.variables or best.controls.absorbed:
            return None
        paired = [] if self.paired is None else [self.paired]
        paired += [self.search.paired[partner] for partner in self.partners]
        ways = form_of([*self.own_ways, *self.ways_by_trees])
        if ways is None or not all(isinstance(b, np.ndarray) for b in (*paired, *self.controls)):
            return None
        # Controls are filled up with zeros, so their widths need only be alike.
        controls = sum(block.shape[1] for block in self.controls).bit_length()
        return ways, *(block.shape for block in paired), controls, len(self.neighbours) > 1
