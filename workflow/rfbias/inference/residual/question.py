"""Whether a variable, or a set, adds to the others, at first sight.

The target and the variable are freed of the others, and what is left of the two is tested for
covariance (Shah and Peters 2020). The controls are those that either side calls for (Belloni et al.
2014), so that an error in one fit does harm only together with an error in the other.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfbias.inference.residual.batches import together
from rfbias.inference.residual.matrices import Block, side_by_side
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.score_test import Residuals
from rfbias.inference.residual.setup import Setup
from rfbias.inference.residual.terms import link_correction
from rfbias.inference.residual.ways import (
    Tried,
    Way,
    any_way,
    as_batch,
    by_group_means,
    tried,
    with_partners,
)

LEVEL = 0.05


@dataclass(frozen=True)
class Question:
    setups: list[Setup]
    """One, or a batch of one form."""
    further: tuple[Block, ...] = ()

    @property
    def first(self) -> Setup:
        return self.setups[0]

    @cached_property
    def controls(self) -> Projection:
        """The model's, and the neighbours'."""
        own = self.first.controls
        if own and self.setups[1:]:
            own = [together([side_by_side(*each.controls) for each in self.setups])]
        return self.first.model.controls.extended(*own, *self.further)

    @cached_property
    def own_ways(self) -> list[Way]:
        return as_batch([each.own_ways for each in self.setups])

    @cached_property
    def residuals(self) -> Residuals:
        model, controls = self.first.model, self.controls
        if controls is model.controls:
            return model.corrected
        corrections = model.link_corrections
        if len(self.first.neighbours) > 1 and self.own_ways:
            # A square of the variable makes products of the neighbours.
            first = self.own_ways[0].block @ np.eye(self.own_ways[0].block.shape[-1], 1)
            corrections = [*corrections, link_correction(first - controls.residuals(first))]
        return model.residuals(controls.extended(*corrections))

    @cached_property
    def found(self) -> list[Tried]:
        """Its own ways come first."""
        first, residuals = self.first, self.residuals
        ways = [*self.own_ways, *as_batch([each.ways_by_trees for each in self.setups])]
        found = [tried(way, residuals) for way in ways + by_group_means(self.own_ways, residuals)]
        if first.paired is None:
            return found
        paired = together([each.paired for each in self.setups])
        partners = list(zip(*(each.partners for each in self.setups), strict=True))
        return found + with_partners(first.search, first.model, paired, partners, residuals)

    @cached_property
    def p_value(self) -> np.ndarray:
        return any_way(self.found)

    @cached_property
    def clear_ways(self) -> list[tuple[Tried, np.ndarray]]:
        """Those beside its own that would confirm it alone, and which of a batch they would."""
        rest = self.found[len(self.own_ways) :]
        judged = [(each, each.p_value < LEVEL * each.way.weight) for each in rest]
        return [(each, is_clear) for each, is_clear in judged if is_clear.any()]
