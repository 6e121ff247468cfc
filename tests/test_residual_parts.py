"""The short cuts inside the default tests, each against the long way."""

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.residual import likelihoods, screening
from rfbias.inference.residual import projection as projection_module
from rfbias.inference.residual.bases import make_basis
from rfbias.inference.residual.matrices import of_length_one
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.quadratic import Residuals
from rfbias.tables.ranks import dense
from rfbias.tables.target import Target


@pytest.mark.parametrize("count", [1, 2, 7, 300])
def test_the_adjustment_is_scipys(count):
    p_values = (np.random.default_rng(count).random(count) ** 3).round(2)
    assert adjusted_for_fdr(p_values) == pytest.approx(stats.false_discovery_control(p_values))


@pytest.mark.parametrize("missing", [0, 0.3, 1])
def test_dense_ranks_are_numpys(missing):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(200) < missing, np.nan, rng.normal(size=200).round(1))
    assert np.array_equal(dense(values), np.unique(values, return_inverse=True)[1])


@pytest.mark.parametrize("kind", ["numeric", "categorical"])
@pytest.mark.parametrize("levels", [2, 3, 9, 10**6])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_shapes_are_centred_and_orthonormal(kind, levels, missing):
    rng = np.random.default_rng(levels)
    values = np.where(rng.random(300) < missing, np.nan, rng.integers(levels, size=300) ** 2.0)
    columns = np.column_stack([np.full(300, 300**-0.5), make_basis(values, kind).control])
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
    assert projection.directions == 9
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
    residuals = likelihoods.fit(Target.of(y, classes), projection, guess)[1]
    scaled = projection.blocks[0][:, 1:] * rows**0.5
    shares = (
        LogisticRegression(alpha=0.1, tol=1e-10, max_iter=5000).fit(scaled, y).predict_proba(scaled)
    )
    expected = (np.eye(classes)[y] - shares)[:, -residuals.shape[1] :]
    assert np.linalg.norm(residuals - expected) < 0.1  # chance alone moves the fit by about 2


@pytest.mark.parametrize("block", [4, 512])
def test_partners_are_the_best_of_all_pairs(block, monkeypatch):
    monkeypatch.setattr(screening, "_BLOCK", block)
    rng, rows = np.random.default_rng(0), 60
    paired = {v: of_length_one(rng.normal(size=(rows, 1 + v % 3))) for v in range(1, 15)}
    y = rng.normal(size=(rows, 1))
    residuals = Residuals(y, np.ones((rows, 1)), Projection.of(rows))

    def evidence(first, second):
        products = [a * b for a in paired[first].T for b in paired[second].T]
        squares = sum((x @ y[:, 0]) ** 2 / (x**2 @ residuals.mixed[:, 0]) for x in products)
        return (2 * squares) ** 0.5 - (2 * len(products) - 1) ** 0.5

    found = screening.best_partners(paired, residuals, rng.random(15), threads=2)
    for variable in paired:
        best, partner = max((evidence(variable, v), v) for v in paired if v != variable)
        assert found[variable] == (partner, pytest.approx(best, abs=1e-4))
