"""How much a variable adds: the squared error that it removes, as a share of all there is."""

import numpy as np

from rfbias.inference.intervals import Z_95, Estimate
from rfbias.inference.residual.learners import SOMEWHAT, as_columns, helps
from rfbias.inference.residual.learning_curve import REACH, Guesses
from rfbias.inference.residual.matrices import TINY, of_length_one, scaled_rows, squares_by_row
from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.question import Question
from rfbias.inference.residual.score_test import Residuals

LEAST_MOVE = 0.05
UNSEEN_ROWS = 3
"""What would decide fewer rows than this may decide none of those at hand (the rule of three)."""


def share_added(question: Question, guesses: Guesses | None, is_entangled: bool) -> Estimate:
    """`guesses` let trees take part, where they see more than the model does.

    If `is_entangled`, they see something that the variable and the target share.
    """
    problem, without, best = question.search.problem, question.residuals, question.search.best
    own = question.found[: len(question.own_ways)]
    moves = [each.shapes.raw for each in (*own, *question.clear_ways) if each.way.output is None]
    if problem.family.knows_variance:
        # In a Newton step, a row's mean moves in proportion to its variance.
        variances = without.variances.mean(axis=1)
        moves = [
            scaled_rows(each, variances / (variances.mean() + TINY) + LEAST_MOVE) for each in moves
        ]
    if problem.family.fits_mean and question.model is not best:
        moves.append(of_length_one(question.model.fit.residuals - best.fit.residuals))
    full, learnt, unlearnt = without.beyond(*moves), [], 0.0
    if guesses is None or not guesses.pool:
        return share_removed(problem, without, full)
    for proposal in question.proposals:
        if (part := proposal.part_of(question.members)) is not None and (
            is_entangled or helps(part, full.values[:, proposal.output], full.controls, SOMEWHAT)
        ):
            learnt.append(as_columns(proposal.guess, part))
            unlearnt += proposal.fall * min(part.var() / (proposal.guess.var() + TINY), 1)
    if learnt or is_entangled:
        others = as_columns(guesses.target_by_trees)
        without, full = without.beyond(others), full.beyond(others, *learnt)
    value, low, high = share_removed(problem, without, full)
    # The trees have not learnt all of the variable's part yet.
    return Estimate(
        value, low, min(high + REACH * unlearnt / problem.errors_without_information.sum(), 1)
    )


def share_removed(problem: Problem, without: Residuals, full: Residuals) -> Estimate:
    """Each error is restored by its leverage, so a variable that adds nothing removes 0 on average."""
    rows, summed, whole = problem.rows, problem.family.summed, problem.errors_without_information
    weights = 1 if rows.weights is None else rows.weights
    before, after = (squares_by_row(each.hc2[:, summed]) / weights for each in (without, full))
    share = (before - after).sum() / (whole.sum() + TINY)
    influence = rows.by_cluster(((before - after - share * whole) / (whole.sum() + TINY))[:, None])
    # Its variance is about 4 noise (share + offset), which a square root makes constant.
    moved = weights * squares_by_row((without.values - full.values)[:, summed])
    noise = (influence**2).sum() / (4 * moved.sum() / (whole.sum() + TINY) + TINY)
    offset = noise * max(full.controls.freedom - without.controls.freedom, 0) / 2
    share = max(share, 0)
    root, reach = np.sqrt(share + offset), Z_95 * np.sqrt(noise)
    low, high = max(root - reach, 0) ** 2 - offset, (root + reach) ** 2 - offset
    high = max(high, share + UNSEEN_ROWS / rows.count)
    return Estimate(*np.clip([share, low, high], 0, 1).tolist())
