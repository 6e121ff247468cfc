"""How much a variable adds: the squared error that it removes, as a share of all there is."""

import numpy as np

from rfbias.inference.intervals import Z_95
from rfbias.inference.residual.families import ROUNDING
from rfbias.inference.residual.learners import SOMEWHAT, as_columns, helps
from rfbias.inference.residual.learning_curve import Guesses, reach
from rfbias.inference.residual.matrices import (
    TINY,
    by_storage,
    of_length_one,
    scaled,
    squares_by_row,
    sum_of_squares,
    sums_by,
)
from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.question import Question
from rfbias.inference.residual.score_test import MOST_LEVERAGE, Residuals
from rfbias.inference.residual.shapes import Shapes

LEAST_VARIANCE = 0.05
"""As a share of the mean variance."""
FEWEST_MOVED_ROWS = 50
UNSEEN_ROWS = 3
"""What would decide fewer rows than this may decide none of those at hand (the rule of three)."""


def share_added(question: Question, guesses: Guesses | None, is_entangled: bool) -> np.ndarray:
    """The value, the low and the high. `guesses` let trees take part, where they see more.

    If `is_entangled`, they see something that the variable and the target share.
    """
    setup, without = question.first, question.residuals
    problem, best = setup.search.problem, setup.search.best
    by_way = {each.way: each.shapes for each in question.found[: len(question.own_ways)]}
    for each, is_clear in question.clear_ways:
        left = each.shapes.left if is_clear.all() else scaled(each.shapes.left, is_clear)
        by_way[each.way] = each.shapes._replace(left=left)
    if guesses is not None:
        # Products that are too weak to be confirmed are still part of its size.
        by_way |= {e.way: e.shapes for e in question.found if e.way.factors and not e.way.partners}
    shapes = [each for way, each in by_way.items() if way.output is None]
    if guesses is None:
        return share_removed(problem, without, shapes, [])
    moves, unlearnt = [], 0.0
    if problem.family.fits_mean and setup.model is not best:
        move = setup.model.fit.residuals - best.fit.residuals
        # Two fits that differ on a few rows have only followed those rows' noise.
        squares = problem.rows.weighted(squares_by_row(move))
        if squares.sum() ** 2 > FEWEST_MOVED_ROWS * (squares @ squares):
            moves.append(of_length_one(move))
    learnt, fit = (
        [],
        problem.rows.projection().extended(*(each.left for each in shapes), *moves),
    )
    for proposal in setup.proposals if guesses.pool else []:
        if (part := proposal.part_of(setup.members)) is None:
            continue
        left = without.controls.residuals(part[:, None])[:, 0]
        if is_entangled or helps(left, without.values[:, proposal.output], fit, SOMEWHAT):
            learnt.append(as_columns(proposal.guess, part))
            unlearnt += proposal.fall * min(part.var() / (proposal.guess.var() + TINY), 1)
    if learnt or is_entangled:
        without = without.beyond(as_columns(guesses.target_by_trees))
    value, low, high = share_removed(problem, without, shapes, moves + learnt)
    # The trees have not learnt all of the variable's part yet.
    high += reach(problem.rows.count) * unlearnt / problem.errors_without_information.sum()
    return np.array([value, low, min(high, 1)])


def share_removed(
    problem: Problem, without: Residuals, shapes: list[Shapes], moves: list[np.ndarray]
) -> np.ndarray:
    """By one Newton step along `shapes`, in the linear predictor, and `moves`, in the mean."""
    rows, controls = problem.rows, without.controls
    residuals, variances = without.values[..., problem.family.summed], np.ones((rows.count, 1))
    if problem.family.knows_variance and rows.covariance is None:
        variances = without.variances.mean(axis=1, keepdims=True)
        variances = variances / (variances.mean() + TINY) + LEAST_VARIANCE
    written, absorbed = by_storage([each.left for each in shapes])
    written += [controls.residuals(of_length_one(each / variances)) for each in moves]
    # Sparse shapes are not free of the controls, so those are fitted again beside them.
    absorbed = [each.raw for each in shapes if any(each.left is block for block in absorbed)]
    weights = rows.weighted(variances[:, 0])
    held = Projection.of(rows.count, weights / weights.mean(), rows.covariance)
    held = held.extended(*controls.blocks) if absorbed else held
    full = held.extended(*written, *absorbed)
    step = residuals - variances * full.residuals(residuals / variances)

    def weighted(values: np.ndarray) -> np.ndarray:
        return controls.by_weight(values[..., None])[..., 0]

    whole = problem.errors_without_information
    total, leverage = whole.sum() + TINY, np.maximum(full.leverage - held.leverage, 0)
    plain = rows.weighted(squares_by_row(step))
    if rows.covariance is not None:
        # The step is known as well as it is once whitened, and is as large as it is unwhitened.
        plain = rows.weighted(squares_by_row(controls.ordinary.residuals(step)))
        step, residuals = controls.whitened(step), controls.whitened(residuals)
        scale = np.sqrt(plain.sum(axis=-1) / (weighted(squares_by_row(step)).sum(axis=-1) + TINY))
        step, residuals = scaled(step, scale), scaled(residuals, scale)
    moved, errors = weighted(squares_by_row(step)).sum(axis=-1) / total, residuals - step
    left = squares_by_row(errors) / (1 - np.minimum(controls.leverage + leverage, MOST_LEVERAGE))
    by_chance = np.vecdot(leverage, weighted(left)) / total
    if not rows.are_independent:
        # How many times the clusters raise the variance of the step (Kish 1965).
        products = controls.by_weight(step * errors)
        by_chance *= sum_of_squares(rows.by_cluster(products)) / (sum_of_squares(products) + TINY)
    # The controls take their share of the variable's spread by chance too.
    kept = np.maximum(1 - controls.freedom / rows.count, 1 - MOST_LEVERAGE)
    share = np.maximum(moved - by_chance, 0) / kept
    of_slopes = 2 * weighted(np.einsum("...ij,...ij->...i", step, errors))[..., None] / total
    of_spread = (plain - plain.sum(axis=-1, keepdims=True) * whole / total)[..., None] / total
    if rows.covariance is None or rows.dealt_together is None:
        variance = sum_of_squares(rows.by_cluster(of_slopes + of_spread))
    else:
        # Squares are not whitened, so only large blocks of them are independent.
        variance = sum_of_squares(rows.by_cluster(of_slopes))
        variance += sum_of_squares(sums_by(rows.dealt_together, of_spread))
    # The variance is about 4 noise (share + offset), which a square root makes constant.
    noise = variance / (4 * moved + ROUNDING**2)
    offset = noise * leverage.sum(axis=-1) / 2
    root, margin = np.sqrt(share + offset), Z_95 * np.sqrt(noise)
    low, high = np.maximum(root - margin, 0) ** 2 - offset, (root + margin) ** 2 - offset
    return np.clip([share, low, np.maximum(high, share + UNSEEN_ROWS / rows.count)], 0, 1)
