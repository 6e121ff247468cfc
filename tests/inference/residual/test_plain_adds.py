"""The fast test of adding against the plain one, given the same controls and the same trees."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import designs
import plain_adds as plain
from derived_designs import DERIVED
from rfbias.forest.columns import make_columns
from rfbias.inference.combining import combined
from rfbias.inference.residual import learning_curve
from rfbias.inference.residual.estimate import share_removed
from rfbias.inference.residual.learners import Learners
from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.screening import as_deviate
from rfbias.inference.residual.shapes import freed
from rfbias.inference.residual.target_model import TargetModel

ROWS = 700


def case(seed, own_levels, control_levels, is_binary):
    """A column, a number and a factor that it follows, and a target with unequal variance."""
    rng = np.random.default_rng(seed)
    z, noise, error = rng.normal(size=(3, ROWS))
    group = rng.integers(control_levels, size=ROWS)
    x = z + noise + group % 2
    if own_levels:
        x = (
            np.where(rng.random(ROWS) < 0.5, group, rng.integers(own_levels, size=ROWS))
            % own_levels
        )
    mean = z + group % 2 + (0.3 * (x % 2) if own_levels else 0.1 * noise)
    y = designs.coin(rng, mean) if is_binary else mean + np.exp(z / 4) * error
    columns = {"x": designs.factor(x) if own_levels else x, "z": z, "group": designs.factor(group)}
    problem = Problem.of(designs.table(columns, y))
    controls = problem.fixed.extended(problem.terms[1].trend, problem.terms[2].control)
    own = plain.factor_shapes(x) if own_levels else plain.number_shapes(x)
    held = plain.with_constant(z, np.eye(control_levels)[group])
    return problem, TargetModel(problem, (), controls).residuals(), own, held, 1.0 * y


def deviate(p_value):
    return stats.norm.isf(p_value)


@pytest.mark.slow
@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("control_levels", [3, 13, 65])
@pytest.mark.parametrize("own_levels", [0, 5, 12, 13, 32, 33, 64, 65, 100])
def test_the_score_test_is_the_plain_one_however_the_levels_are_stored(
    own_levels, control_levels, is_binary
):
    problem, residuals, own, held, y = case(own_levels, own_levels, control_levels, is_binary)
    found = residuals.p_value(freed(problem.terms[0].tested, residuals.controls))
    # Past 32 levels the traces are estimated, and past 12 the controls' leverage.
    tolerance = 0.35 if own_levels > 32 else 0.03 if control_levels > 12 or is_binary else 1e-6
    expected = plain.score_test(
        own, held, y, is_binary, np.r_[0, 0, [control_levels > 12] * control_levels]
    )
    assert deviate(found) == pytest.approx(deviate(expected), abs=tolerance)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_trend_is_tested_as_the_plain_one(seed, is_binary):
    problem, residuals, own, held, y = case(seed, 0, 3, is_binary)
    found = residuals.p_value(freed(problem.terms[0].tested[:, :1], residuals.controls))
    expected = plain.score_test(own[:, :1], held, y, is_binary)
    assert found == pytest.approx(expected, rel=0.02 if is_binary else 1e-6)


@pytest.mark.parametrize("own_levels", [0, 5, 20, 100])
def test_the_size_is_the_plain_one(own_levels):
    problem, residuals, own, held, y = case(1, own_levels, 3, False)
    found = share_removed(
        problem, residuals, [freed(problem.terms[0].tested, residuals.controls)], []
    )
    assert found[0] == pytest.approx(
        plain.share(own, held, y), abs=2e-3 if own_levels > 12 else 1e-9
    )


@pytest.mark.parametrize("seed", range(5))
def test_p_values_are_combined_by_the_cauchy_rule(seed):
    p_values, weights = np.random.default_rng(seed).random((2, 6)) ** 3
    assert combined(p_values, list(weights)) == pytest.approx(plain.cauchy(p_values, weights))


@pytest.mark.parametrize("count", [2, 5, 50])
def test_independent_p_values_combine_at_the_level(count):
    p_values = np.random.default_rng(count).random((4000, count))
    alarms = sum(combined(each) <= 0.05 for each in p_values)
    assert stats.binomtest(int(alarms), len(p_values), 0.05).pvalue > 0.005


@pytest.mark.slow
@pytest.mark.parametrize("name", ["obesity flag", "tree of five leaves", "diversity"])
@pytest.mark.parametrize("is_product", [False, True])
def test_the_learning_curve_is_the_plain_one(name, is_product):
    data = DERIVED[name](np.random.default_rng(0), 400)
    problem, h, y = Problem.of(data), data.values[0] - data.values[0].mean(), data.target.values
    learners, pool = (
        Learners(problem, make_columns(data, "factor")),
        list(range(1, len(data.names))),
    )
    controls = [problem.terms[variable].tested for variable in pool]
    m = data.values[1] if is_product else np.ones(400)
    full = learning_curve.Guesses(
        learners, h, m, y, controls, learners.straight([0]), pool, problem.fixed
    )
    fits = [full, *(replace(full, learners=replace(learners, half=half)) for half in (0, 1))]

    def left(fit, with_trees=True):
        of_h, of_y = (
            [
                plain.out_of_fold_ridge(np.hstack(blocks), values, *fit.learners.folds)
                for blocks in (fit.straight, controls)
            ]
            for values in (h, y)
        )
        if not with_trees:
            return plain.freed_of_guesses(h, y, m, of_h, of_y, degree=0)
        of_h += [fit.additive[-1], *fit.by_trees]
        return plain.freed_of_guesses(h, y, m, of_h, [*of_y, fit.target_by_trees])

    now, *before = map(left, fits)
    guesses = [each for fit in fits for each in fit.by_trees]
    expected = plain.lasting_z(h, m, now, before, left(full, with_trees=False), guesses)
    assert abs(expected) < learning_curve.SETTLED
    assert learning_curve.lasting_deviate(full, np.zeros(400)) == pytest.approx(expected, abs=0.05)


def test_no_learner_guesses_a_column_that_is_independent_of_the_others():
    errors = []
    for seed in range(10):
        data = designs.weak_factors(np.random.default_rng(seed))
        problem, h = Problem.of(data), data.values[1] % 2
        learners, pool = Learners(problem, make_columns(data, "factor")), [0, *range(2, 9)]
        controls = [problem.terms[0].control]
        fits = learning_curve.Guesses(
            learners, h, np.ones(300), h, controls, controls, pool, problem.fixed
        )
        errors.append([(h - guess).var() / h.var() for guess in (*fits.additive, *fits.by_trees)])
    assert np.min(errors) > 0.96


@pytest.mark.parametrize("freedom", [1, 2, 5, 200])
def test_screening_ranks_chi_squares_by_their_tails_however_far_out(freedom):
    deviates = np.array([2.0, 4, 10, 30])
    found = as_deviate(stats.chi2.isf(stats.norm.sf(deviates), freedom), np.array(freedom))
    assert found == pytest.approx(deviates, abs=0.4)
