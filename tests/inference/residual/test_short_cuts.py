"""The short cuts inside the default tests, each against the long way."""

from itertools import product
from typing import get_args

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

import designs
from rfbias.errors import InputError
from rfbias.forest.boosting import Boosting, boost
from rfbias.forest.columns import make_columns
from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.residual import projection as projection_module
from rfbias.inference.residual import screening
from rfbias.inference.residual.families import FAMILIES, Classes
from rfbias.inference.residual.matrices import (
    conjugate_gradients,
    indicators,
    of_length_one,
    products,
)
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.rows import Rows
from rfbias.inference.residual.score_test import Residuals
from rfbias.inference.residual.terms import make_term
from rfbias.tables.ranks import dense
from rfbias.tables.target import Target, TargetKind


@pytest.mark.parametrize("count", [1, 2, 7, 300])
def test_the_adjustment_is_scipys(count):
    p_values = (np.random.default_rng(count).random(count) ** 3).round(2)
    assert adjusted_for_fdr(p_values) == pytest.approx(stats.false_discovery_control(p_values))


@pytest.mark.parametrize("missing", [0, 0.3, 1])
def test_dense_ranks_are_numpys(missing):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(200) < missing, np.nan, rng.normal(size=200).round(1))
    assert np.array_equal(dense(values), np.unique(values, return_inverse=True)[1])


@pytest.mark.parametrize(
    ("kind", "levels"), [("numeric", 10**6), *product(["numeric", "categorical"], [2, 3, 9])]
)
@pytest.mark.parametrize("missing", [0, 0.2])
def test_shapes_are_centred_and_orthonormal(kind, levels, missing):
    rng = np.random.default_rng(levels)
    values = np.where(rng.random(300) < missing, np.nan, rng.integers(levels, size=300) ** 2.0)
    columns = np.column_stack([np.full(300, 300**-0.5), make_term(values, kind).control])
    assert columns.T @ columns == pytest.approx(np.eye(columns.shape[1]), abs=1e-8)


@pytest.mark.parametrize("worth_sharing", [0, 10**9])
def test_a_projection_built_in_steps_is_least_squares(worth_sharing, monkeypatch):
    monkeypatch.setattr(projection_module, "_CELLS_WORTH_SHARING", worth_sharing)
    rng = np.random.default_rng(0)
    controls, values = of_length_one(rng.normal(size=(80, 9))), rng.normal(size=(80, 2))
    projection = Projection.of(80)
    for first in (0, 2, 5):  # they overlap
        projection = projection.extended(controls[:, first : first + 4])
    design = np.column_stack([np.ones(80), controls])
    hat = design @ np.linalg.pinv(design)
    assert projection.written_out == 10
    assert projection.leverage == pytest.approx(hat.diagonal())
    for each in (projection, projection.joined()):
        assert each.residuals(values) == pytest.approx(values - hat @ values)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("strength", [0.3, 2])
@pytest.mark.parametrize("has_guess", [False, True])
def test_fitted_shares_are_scikit_learns(classes, strength, has_guess):
    rng, rows = np.random.default_rng(0), 5000
    X = rng.normal(size=(rows, 30))
    logits = strength * X[:, :classes] - 2 * (np.arange(classes) == 0)
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    projection = Projection.of(rows).extended(of_length_one(X)).joined()
    guess = rng.normal(size=(rows, classes if classes > 2 else 1)) if has_guess else None
    residuals = Classes(Target.of(y, classes)).fit(projection, guess).residuals
    scaled = projection.axes[0][:, 1:] * rows**0.5
    shares = (
        LogisticRegression(alpha=0.1, tol=1e-10, max_iter=5000).fit(scaled, y).predict_proba(scaled)
    )
    expected = (np.eye(classes)[y] - shares)[:, -residuals.shape[1] :]
    assert np.linalg.norm(residuals - expected) < 0.1  # chance alone moves the fit by about 2


@pytest.mark.parametrize("block", [4, 512])
def test_partners_are_the_best_of_all_pairs(block, monkeypatch):
    monkeypatch.setattr(screening, "_STACK_WIDTH", block)
    rng, rows = np.random.default_rng(0), 60
    paired = {v: of_length_one(rng.normal(size=(rows, 1 + v % 3))) for v in range(1, 15)}
    y = rng.normal(size=(rows, 1))
    residuals = Residuals(y, np.ones((rows, 1)), Projection.of(rows), Rows(rows))

    def evidence(first, second):
        products = [a * b for a in paired[first].T for b in paired[second].T]
        squares = sum((x @ y[:, 0]) ** 2 / (x**2 @ residuals.mixed[:, 0]) for x in products)
        return screening.as_deviate(squares, len(products))

    found = screening.best_partners(paired, residuals, rng.random(15), threads=2)
    for variable in paired:
        best, partner = max((evidence(variable, v), v) for v in paired if v != variable)
        assert found[variable] == (partner, pytest.approx(best, abs=1e-4))


@pytest.mark.parametrize("layout", ["crossed", "nested", "overlapping", "a chain"])
def test_absorbed_factors_are_least_squares_however_they_overlap(layout):
    rng, first = np.random.default_rng(0), np.arange(600) // 4
    second = {
        "crossed": rng.permutation(first),
        "nested": first // 5,
        "overlapping": np.where(rng.random(600) < 0.05, rng.permutation(first), first),
        "a chain": (np.arange(600) + 2) // 4,
    }[layout]
    numbers, values = of_length_one(rng.normal(size=(600, 3))), rng.normal(size=(600, 2))
    slopes = products(numbers[:, :1], indicators(first // 10))
    projection = Projection.of(600).extended(indicators(first), numbers[:, :2])
    projection = projection.extended(indicators(second), slopes, numbers[:, 2:])
    by_level = np.eye(15)[first // 10] * numbers[:, :1]
    design = np.hstack([np.eye(150)[first], np.eye(151)[second], numbers, by_level])
    expected = values - design @ np.linalg.lstsq(design, values)[0]
    assert projection.residuals(values) == pytest.approx(expected, abs=1e-3)


def test_an_iteration_that_does_not_converge_says_so():
    turn = np.array([[1e-3, 1], [-1, 1e-3]])
    with pytest.raises(InputError, match="did not converge"), np.errstate(all="ignore"):
        conjugate_gradients(turn.dot, np.ones((2, 1)), np.array([1e-18]))


def test_every_kind_of_target_has_a_family():
    assert set(FAMILIES) == set(get_args(TargetKind))


def test_boosting_learns_a_rule_and_never_sees_the_fold_that_it_guesses():
    rng = np.random.default_rng(0)
    x, fold = rng.normal(size=(3, 2000)), np.arange(2000) % 2
    rule = 2.0 * ((x[0] > 0) & (x[1] > 0))
    y = rule + rng.normal(size=2000)
    columns = make_columns(designs.table(dict(zip("abc", x, strict=True)), y), "factor")
    columns = [columns] * 2
    trains, settings = fold != np.arange(2)[:, None], Boosting(3, 0.3, 50, 5, 3)
    found = boost(columns, y, fold, trains, settings, with_parts=True)
    assert np.mean((found.guess - rule) ** 2) < 0.06
    assert min(found.parts[0] @ y, found.parts[1] @ y) > 10 * abs(found.parts[2] @ y)
    assert np.corrcoef(found.parts[0], np.sign(x[0]) * (x[1] > 0))[0, 1] > 0.8
    # If only one fold has the rule, only the other's guesses can have it.
    guess = boost(
        columns, y + 5 * rule * fold, fold, trains, settings._replace(most_rounds=3)
    ).guess
    assert guess[(fold == 0) & (rule > 0)].mean() > 2 * guess[(fold == 1) & (rule > 0)].mean()


def test_not_even_the_rounding_of_a_guess_tells_of_its_own_row():
    rng = np.random.default_rng(0)
    x, y, fold = rng.integers(2, size=400), rng.normal(size=400) / 3, np.arange(400) % 2
    columns = [make_columns(designs.table({"x": x}, x + y), "factor")] * 2
    guess = boost(
        columns, x + y, fold, fold != np.arange(2)[:, None], Boosting(1, 0.3, 9, 3, 1)
    ).guess
    assert len(np.unique(guess)) == 4
