"""The ways in which a variable, or a set, may add. Each has its shapes and its own test."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, xlog1py

from rfbias.inference.combining import combined
from rfbias.inference.residual.batches import agreed, together
from rfbias.inference.residual.matrices import (
    TINY,
    Block,
    by_column,
    by_storage,
    of_length_one,
    products,
    side_by_side,
    squares_by_row,
    weighted_sums,
)
from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.projection import NEGLIGIBLE
from rfbias.inference.residual.proposals import Proposal
from rfbias.inference.residual.score_test import Residuals
from rfbias.inference.residual.shapes import Shapes, freed
from rfbias.inference.residual.target_model import SCREENING_SLACK, Search, TargetModel

TREND, SHAPE, ONE_PARTNER, ALL_PARTNERS, BY_TREES, GROUP_MEANS = 0.5, 0.38, 0.05, 0.04, 0.03, 0.1
"""The shares of the error rate that the ways get."""
MOST_SET_SHAPES, MOST_PRODUCTS, MOST_PARTNERS = 64, 256, 40
CROSS_FITTING_INFLATION = 2
"""Two rows each learn from the other, so their product enters the score twice."""


@dataclass(frozen=True, eq=False)
class Way:
    weight: float
    block: Block
    beside: tuple[Block, ...] = ()
    """Further controls."""
    tries: int = 1
    """It is the best of this many."""
    output: int | None = None
    """For a direction that was learnt: the output that should rise with it."""
    partners: tuple[int, ...] = ()
    """For a product with one other variable: that variable, for each of a batch."""
    factors: tuple[np.ndarray, Block] | None = None
    """For products: the variable's own columns, and those that multiply what is left of them."""


def form_of(ways: list[Way]) -> Hashable:
    """What variables' ways must share to be tried as a batch. None if they cannot be."""
    if not all(isinstance(way.block, np.ndarray) for way in ways):
        return None
    return tuple((way.weight, way.block.shape, way.output) for way in ways)


def as_batch(ways: Sequence[list[Way]]) -> list[Way]:
    """From each variable's ways, which are of one form."""
    alike = zip(*ways, strict=True)
    return [replace(each[0], block=together([way.block for way in each])) for each in alike]


class Direction(NamedTuple):
    """Where a way's evidence lies: in the output's covariance with values x multiplier."""

    output: int
    values: np.ndarray
    own_share: np.ndarray
    """What the product has learnt from each row's own residual, which is no evidence."""
    multiplier: np.ndarray
    """It depends on the other variables alone, so only the values need to be freed of them."""


@dataclass(frozen=True)
class Tried:
    way: Way
    residuals: Residuals
    shapes: Shapes
    p_value: np.ndarray

    def direction(self) -> Direction:
        residuals, (raw, left, _) = self.residuals, self.shapes
        scores, output = residuals.scores(self.shapes), self.way.output
        if output is None:
            output = int(np.argmin(residuals.by_output(self.shapes)))
        weighted, multiplier = residuals.weighted[:, output], np.ones(raw.shape[0])
        if self.way.factors is None:
            values, leverage = raw @ scores[:, output], squares_by_row(left)
        else:
            # The scores of the products are a matrix, whose best part of rank 1 is one product.
            own, theirs = self.way.factors
            own_left = residuals.controls.residuals(own)
            v, size, u = np.linalg.svd(theirs.T @ (own_left * weighted[:, None]), False)
            values, multiplier = own @ u[0] * size[0], theirs @ v[:, 0]
            along = (own_left @ u[0]) ** 2
            leverage = along * squares_by_row(theirs)
            leverage += (squares_by_row(own_left) - along) * multiplier**2
        scale = values.std() + TINY
        own_share = leverage * weighted * (self.shapes.width > 1)
        return Direction(output, values / scale, own_share / scale, multiplier)

    def sides(self, direction: Direction) -> np.ndarray:
        """The two residuals whose covariance is the evidence along it."""
        left = self.residuals.controls.residuals(direction.values[:, None])[:, 0]
        learnt_from_others = direction.multiplier * left - direction.own_share
        return np.array([learnt_from_others, self.residuals.values[:, direction.output]])


def tried(way: Way, residuals: Residuals) -> Tried:
    residuals = residuals.beyond(*way.beside)
    shapes = freed(way.block, residuals.controls)
    if way.output is None or not shapes.width:
        p_value = residuals.p_value(shapes)
    else:
        score = residuals.scores(shapes)[..., 0, way.output]
        two_sided = residuals.of_output(shapes, way.output, score**2 / CROSS_FITTING_INFLATION)
        p_value = np.where(score > 0, two_sided / 2, 1)[()]
    if way.tries > 1:
        p_value = -np.expm1(xlog1py(way.tries, -p_value))  # Sidak (1967)
    return Tried(way, residuals, shapes, p_value)


def any_way(found: list[Tried]) -> np.ndarray:
    """A way with no shapes left passes its share to the others."""
    found = [each for each in found if each.shapes.width]
    return combined([each.p_value for each in found], [each.way.weight for each in found])


def on_its_own(problem: Problem, members: list[int]) -> list[Way]:
    """As a trend, and as any shape. A set's trend is its first principal component."""
    terms = [problem.terms[member] for member in members]
    written, absorbed = by_storage([term.tested for term in terms])
    share = (TREND + SHAPE) / max(len(absorbed) + bool(written), 1)
    ways = [Way(share, block) for block in absorbed]
    if not written:
        return ways
    shapes = written[0] if len(members) == 1 else principal_components(written, MOST_SET_SHAPES)
    if shapes.shape[1] < 2 or (len(members) == 1 and not terms[0].trend.size):
        return [Way(share, shapes), *ways]
    share /= TREND + SHAPE
    # Ranks leap where a series sets a record, so there the trend is the values themselves.
    is_series = len(members) == 1 and any(p.effect.source == "time" for p in problem.rows.parts)
    trend = terms[0].paired if is_series else shapes[:, :1]
    return [Way(share * TREND, trend), Way(share * SHAPE, shapes), *ways]


def principal_components(blocks: list[np.ndarray], most: int) -> np.ndarray:
    """They keep their proportions, and the first is of length 1."""
    shapes = side_by_side(*blocks)
    squares, turn = np.linalg.eigh(shapes.T @ shapes)
    kept = np.flatnonzero(squares > NEGLIGIBLE)[::-1][:most]
    return weighted_sums(shapes, turn[:, kept] / np.sqrt(squares[-1] + TINY))


def nominated_partners(search: Search, members: list[int]) -> list[int]:
    """Those that screening or the model pair them with."""
    bar = -SCREENING_SLACK * ndtri(ONE_PARTNER / max(len(search.paired), 1))
    screened = [search.partners[member] for member in members if member in search.partners]
    nominated = [each.variable for each in screened if each.evidence > bar][:3]
    for effect in search.best.effects:
        if effect.form == "pair" and members[0] in effect.variables:
            nominated += effect.variables
    return [variable for variable in dict.fromkeys(nominated) if variable not in members][:5]


def to_be_paired(search: Search, members: list[int]) -> Block | None:
    """What their products with other variables are made of."""
    written, absorbed = by_storage([search.paired[v] for v in members if v in search.paired])
    if written:
        return written[0] if len(members) == 1 else principal_components(written, 2)
    return absorbed[0] if absorbed else None


def with_partners(
    search: Search, model: TargetModel, own: Block, nominated: list[tuple[int, ...]],
    residuals: Residuals,
) -> list[Tried]:  # fmt: skip
    """With the best of the `nominated` partners, and with all that the model holds."""
    terms, paired = search.problem.terms, search.paired
    if is_written := isinstance(own, np.ndarray):
        raw, own, _ = freed(own, residuals.controls)
    if not own.shape[-1]:
        return []

    def times(weight: float, theirs: Block) -> Way:
        return Way(weight, products(own, theirs), factors=(raw, theirs) if is_written else None)

    def with_one(partners: tuple[int, ...]) -> Way:
        # A factor's cells hold its partner's own effect too.
        beside = () if is_written else (terms[partners[0]].control,)
        way = times(ONE_PARTNER, together([paired[partner] for partner in partners]))
        return replace(way, beside=beside, tries=len(paired) - 1, partners=partners)

    found = [tried(with_one(partners), residuals) for partners in nominated]
    found = sorted(found, key=lambda each: each.p_value.min())[:1]
    held = [paired[v] for v in (*search.problem.given, *model.variables) if v in paired]
    if is_written and (theirs := by_storage(held)[0][:MOST_PARTNERS]):
        columns = side_by_side(*theirs)[:, : max(MOST_PRODUCTS // own.shape[-1], 1)]
        found.append(tried(times(ALL_PARTNERS, columns), residuals))
    return found


def by_group_means(own_ways: list[Way], residuals: Residuals) -> list[Way]:
    """By its level in each group (Mundlak 1978), which whitening plays down."""
    rows = residuals.rows
    groups = [part.effect.loadings for part in rows.parts if part.effect.source == "groups"]
    if not (groups and own_ways) or rows.are_matched:
        return []
    left = freed(own_ways[0].block, residuals.controls).left
    means = by_column(groups[0].T.dot, left) / groups[0].sum(axis=0)[:, None]
    # Where all groups have the same mean, as in a balanced design, the rest is rounding.
    varies = agreed(means.std(axis=-2) > 1e-6 * left.std(axis=-2))
    return [Way(GROUP_MEANS, by_column(groups[0].dot, means[..., varies]))]


def by_trees(proposals: list[Proposal], members: list[int]) -> list[Way]:
    ways = []
    for proposal in proposals:
        if (part := proposal.part_of(members)) is not None:
            block = of_length_one(part[:, None])
            ways.append(Way(BY_TREES / len(proposals), block, output=proposal.output))
    return ways
