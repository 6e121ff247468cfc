"""The answer to a question of adding. One that passes at first sight must outlast better fits."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from rfbias.inference.intervals import Estimate
from rfbias.inference.residual.batches import one_by_one
from rfbias.inference.residual.estimate import share_added
from rfbias.inference.residual.learners import Learners, helps
from rfbias.inference.residual.learning_curve import Guesses, deviate, lasting_deviate
from rfbias.inference.residual.matrices import TINY, by_storage, sum_of_squares
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.question import LEVEL, Question
from rfbias.inference.residual.target_model import MOST_FREEDOM
from rfbias.inference.residual.ways import Direction, Tried, any_way, tried

MOST_STAND_INS, STOOD_IN, SOURCE_SHARE, HIDDEN_FACTOR = 3, 0.5, 0.2, 100
TREE_POOL = 60
WORTH_CHECKING, CONFIRMED = 0.1, 0.001


@dataclass(frozen=True)
class Addition:
    p_value: float
    share: Estimate
    """Of the error that is left with no information."""
    stand_ins: tuple[int, ...] = ()
    partner: int | None = None
    is_checked: bool = False
    is_derived: bool = False
    """Whether it seemed to add until the fits got better."""


def at_first_sight(
    question: Question, guesses: Guesses | None = None, is_entangled: bool = False
) -> list[Addition]:
    """For each of its setups."""
    partners: dict[int, int] = {}
    for each, is_clear in question.clear_ways:
        for at in np.flatnonzero(is_clear).tolist() if each.way.partners else []:
            partners.setdefault(at, each.way.partners[at])
    value, low, high = share_added(question, guesses, is_entangled)
    low = low * (question.p_value <= LEVEL)
    numbers = one_by_one(len(question.setups), question.p_value, value, low, high)
    stand_ins = _stand_ins(question)
    return [
        Addition(p_value, Estimate(*share), stand_ins[at], partners.get(at))
        for at, (p_value, *share) in enumerate(numbers)
    ]


def checked(question: Question, learners: Learners) -> Addition:
    """The best of its own ways is checked, and the best of the others, as far as needed."""
    checks: list[_Check] = []
    at_first = float(question.p_value)
    for p_value, best in _claims(question):
        direction, fit = best.direction(), best.residuals.controls
        guesses = _guesses(question, learners, direction)
        is_long_sum = helps(guesses.by_ridge[0], direction.values, fit)
        width = sum(block.shape[1] for block in guesses.straight)
        if (
            is_long_sum
            and width <= MOST_FREEDOM * learners.problem.rows.count
            and not question.further
        ):
            # It is taken out exactly if every column is a control.
            return checked(replace(question, further=tuple(guesses.straight)), learners)
        # Where it and the others are mixed in one direction, the target's fit may tell instead.
        is_mixed = best.way not in question.own_ways and best.way.factors is None
        is_entangled = guesses.pool and (
            is_long_sum
            or guesses.trees_see_more()
            or (is_mixed and guesses.trees_see_more_of_target())
        )
        if not is_entangled:
            checks.append(_Check(p_value if checks else at_first, 1, guesses, False))
        else:
            before = deviate(best.sides(direction), learners.problem.rows)
            after = lasting_deviate(guesses, direction.own_share)
            lasting = float(np.clip(after / max(before, 1), 0, 1))
            checks.append(_Check(2 * ndtr(lasting * ndtri(p_value / 2)), lasting, guesses, True))
        if checks[-1].p_value <= max(CONFIRMED, at_first):
            break
    if not checks:
        return at_first_sight(question)[0]
    check = min(checks, key=lambda each: each.p_value)
    [added] = at_first_sight(question, check.guesses, check.is_entangled)
    p_value, (value, low, high) = max(check.p_value, added.p_value), added.share
    if not added.p_value <= LEVEL < p_value:
        share = Estimate(value, low * check.lasting**2, high)
        return replace(added, p_value=p_value, share=share, is_checked=True)
    importances = check.guesses.importances()
    neighbours = question.first.neighbours
    sources = _strongest(importances, SOURCE_SHARE) or _strongest(neighbours, STOOD_IN)
    share = Estimate(value * check.lasting**2, 0.0, high)
    return Addition(p_value, share, sources, is_checked=True, is_derived=True)


class _Check(NamedTuple):
    p_value: float
    lasting: float
    """The share of the evidence, as a z statistic, that outlasts the fits."""
    guesses: Guesses
    is_entangled: bool


def _claims(question: Question) -> list[tuple[float, Tried]]:
    """For its own ways and for the others: the p-value that they give alone, and the best way."""
    found, own = question.found, len(question.own_ways)
    total, claims = sum(each.way.weight for each in found if each.shapes.width), []
    for group in (found[:own], found[own:]):
        if group := [each for each in group if each.shapes.width]:
            p_value = float(any_way(group)) * total / sum(each.way.weight for each in group)
            claims.append((p_value, min(group, key=lambda e: float(e.p_value) / e.way.weight)))
    return sorted((c for c in claims if c[0] <= 2 * WORTH_CHECKING), key=lambda claim: claim[0])


def _guesses(question: Question, learners: Learners, direction: Direction) -> Guesses:
    problem, controls, setup = learners.problem, question.controls, question.first
    members = set(setup.members)
    pool = [variable for variable in range(len(problem.terms)) if variable not in members]
    if len(pool) > TREE_POOL:
        wanted = [*problem.given, *setup.neighbours, *setup.model.variables]
        pool = list(dict.fromkeys(wanted))[:TREE_POOL]
    absorbed = by_storage(controls.blocks)[1]
    levels = Projection.of(problem.rows.count, problem.rows.weights).extended(*absorbed)
    target, straight = problem.family.observed[:, direction.output], learners.straight(members)
    return Guesses(
        learners,
        direction.values,
        direction.multiplier,
        target,
        controls.blocks,
        straight,
        pool,
        levels,
    )


def _stand_ins(question: Question) -> list[tuple[int, ...]]:
    """Its neighbours, if they explain most of it. Else those that took its place in the model."""
    if not question.own_ways:
        return [() for _ in question.setups]
    first, successors = question.found[0], _successors(question)
    kept = np.atleast_1d(
        sum_of_squares(first.shapes.left) / (sum_of_squares(first.way.block) + TINY)
    )
    return [
        _strongest(setup.neighbours, STOOD_IN) if share < 1 - STOOD_IN else successors
        for setup, share in zip(question.setups, kept, strict=True)
    ]


def _successors(question: Question) -> tuple[int, ...]:
    setup, search = question.first, question.first.search
    successors = [v for v in setup.model.variables if v not in search.best.variables]
    if successors and question.p_value > LEVEL / 5:
        alone = search.best_without(setup.members).residuals()
        unhidden = any_way([tried(way, alone) for way in question.own_ways])
        if HIDDEN_FACTOR * unhidden < question.p_value:
            return tuple(successors[:MOST_STAND_INS])
    return ()


def _strongest(strengths: dict[int, float], share_of_first: float) -> tuple[int, ...]:
    bar = share_of_first * max(strengths.values(), default=0)
    strong = [variable for variable, strength in strengths.items() if strength >= bar]
    return tuple(sorted(strong, key=lambda variable: -strengths[variable])[:MOST_STAND_INS])
