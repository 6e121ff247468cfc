"""The covariance among rows, held to the same model in dense matrices."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

import designs
from rfbias.inference.residual.answers import ask
from rfbias.inference.residual.covariance import (
    Covariance,
    Part,
    estimated,
    first_guess,
    restricted_deviance,
)
from rfbias.inference.residual.matrices import indicators
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.random_effects import random_effects
from rfbias.inference.residual.seasons import seasonal_waves
from rfbias.studies.designs.spatial import fields
from rfbias.tables.blocks import blocks
from rfbias.tables.target import Target

ROWS = 120


def panel(seed):
    """Subjects at uneven times, with a course in common and one each. And the dense covariance."""
    rng = np.random.default_rng(seed)
    groups, time = rng.permutation(ROWS) % 7, np.r_[0, 40, rng.integers(40, size=ROWS - 2)] * 1.0
    table = designs.table({"x": time}, rng.normal(size=ROWS), groups=groups, time=time)
    variances, ranges = rng.lognormal(size=3), rng.uniform(0.05, 2, 2)
    shapes = [(), (ranges[0], 0), (ranges[1], 0)]
    without_waves = [each for each in random_effects(table) if each.loadings.shape[1] > 2]
    parts = list(map(Part, without_waves, variances, shapes, strict=True))
    same, apart = groups[:, None] == groups, abs(time[:, None] - time) / 40
    kernels = [same, np.exp(-apart / ranges[0]), same * np.exp(-apart / ranges[1])]
    return rng, parts, np.eye(ROWS) + np.tensordot(variances, kernels, 1)


def dense_deviance(covariance, y, X):
    inverse = np.linalg.inv(covariance)
    left = y - X @ np.linalg.solve(X.T @ inverse @ X, X.T @ inverse @ y)
    volumes = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(X.T @ inverse @ X)[1]
    return volumes + (len(y) - X.shape[1]) * np.log(left @ inverse @ left)


@pytest.mark.parametrize("seed", range(4))
def test_whitening_and_projecting_are_generalised_least_squares(seed):
    rng, parts, dense = panel(seed)
    covariance, inverse = Covariance(tuple(parts)), np.linalg.inv(dense / dense[0, 0])
    whitened = covariance.whitened(np.eye(ROWS))
    assert whitened.T @ whitened == pytest.approx(inverse, abs=1e-3)
    controls, values, codes = (
        rng.normal(size=(ROWS, 3)) / 11,
        rng.normal(size=(ROWS, 2)),
        np.arange(ROWS) % 20,
    )
    X = np.hstack([controls, np.eye(20)[codes]])
    expected = values - X @ np.linalg.solve(X.T @ inverse @ X, X.T @ inverse @ values)
    projection = Projection.of(ROWS, None, covariance).extended(controls, indicators(codes))
    assert projection.residuals(values) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_restricted_likelihood_is_the_dense_one(seed):
    rng, parts, dense = panel(seed)
    y, X = rng.normal(size=ROWS), rng.normal(size=(ROWS, 3))
    found = restricted_deviance(parts, y[:, None], X)(parts)
    assert found == pytest.approx(dense_deviance(dense, y, X), abs=1e-2)


def test_the_variance_between_groups_is_the_one_that_maximises_it():
    rng = np.random.default_rng(0)
    groups, X = rng.integers(15, size=ROWS), np.c_[np.ones(ROWS), rng.normal(size=ROWS)]
    y = X[:, 1] + rng.normal(size=15)[groups] + rng.normal(size=ROWS)
    best = minimize_scalar(
        lambda v: dense_deviance(np.eye(ROWS) + v * (groups[:, None] == groups), y, X),
        bounds=(0, 9),
    )
    start = map(first_guess, random_effects(designs.table({"x": y}, y, groups=groups)))
    [part] = estimated(list(start), y[:, None], np.linalg.qr(X)[0])
    assert part.variance == pytest.approx(best.x, rel=0.05)


@pytest.mark.parametrize("smoothness", [0, 1])
def test_a_field_in_space_is_close_to_materns(smoothness):
    rng = np.random.default_rng(1)
    places = np.c_[[0, 0], [1, 1], rng.random((2, ROWS - 2))]
    [effect] = random_effects(designs.table({"x": places[0]}, places[1], places=places))
    scaled = cdist(places.T, places.T) / 0.2
    dense = np.eye(ROWS) + 2 * np.exp(-scaled) * (1 + smoothness * scaled)
    whitened = Covariance((Part(effect, 2, (0.2, smoothness)),)).whitened(
        np.linalg.cholesky(dense / 3)
    )
    assert np.linalg.svd(whitened, compute_uv=False) == pytest.approx(1, abs=0.15)


def test_where_the_rows_share_nothing_the_answer_is_the_independent_one():
    rng = np.random.default_rng(3)
    values, groups = rng.normal(size=(4, 400)), np.arange(400) % 4
    noise = values[3] - (np.bincount(groups, values[3]) / 100)[groups] / 2
    columns, y = designs.named(values[:3], [1, 0, 0]), values[0] / 5 + noise
    plain, grouped = (ask(designs.table(columns, y, groups=each), []) for each in (None, groups))
    for variable, answer in plain.items():
        assert grouped[variable].related_p == pytest.approx(answer.related_p, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("is_series", [False, True])
def test_the_interval_for_a_size_covers_it(is_series):
    groups, covered = np.arange(400) // 8, []
    for rng in map(np.random.default_rng, range(25)):
        if is_series:
            x, noise = lfilter([0.6], [1, -0.8], rng.normal(size=(2, 400)))
        else:
            x, noise = (rng.normal(size=(2, 50))[:, groups] + rng.normal(size=(2, 400))) / 2**0.5
        said = {"time": np.arange(400.0)} if is_series else {"groups": groups}
        share = ask(designs.table({"x": x}, x / 2 + noise, **said), [])[0].addition.share
        covered.append(share.low <= 0.25 / 1.25 <= share.high)
    assert np.mean(covered) >= 0.84


@pytest.mark.slow
def test_more_places_than_knots_keep_their_false_alarms():
    rng = np.random.default_rng(2)
    values = fields(rng, places := rng.random((2, 2500)), 7)
    y = values[0] + values[1] / 2 + rng.normal(size=2500) / 2
    answers = ask(designs.table(designs.named(values[1:], np.arange(6) == 0), y, places=places), [])
    real, *noise = (answer.related_p for answer in answers.values())
    assert real < 1e-6 and min(noise) > 0.005


@pytest.mark.parametrize("seed", range(3))
def test_blocks_are_compact_and_keep_a_place_whole(seed):
    places = np.random.default_rng(seed).random((2, 200)).repeat(2, axis=1)
    codes = blocks(designs.table({"x": places[0]}, places[1], places=places), 16)
    assert codes.max() == 15 and (codes[::2] == codes[1::2]).all()
    assert max(np.ptp(places[:, codes == code], axis=1).max() for code in range(16)) < 0.55


@pytest.mark.parametrize("memory", [0, 0.9, 1])
def test_a_series_without_seasons_seldom_gets_a_wave_and_one_with_gets_its_own(memory):
    time, rng = np.arange(240.0), np.random.default_rng(0)
    series = lfilter([1], [1, -memory], rng.normal(size=(100, 240)))
    assert np.mean([bool(seasonal_waves(time, Target.of(each))) for each in series]) <= 0.1
    season = 2 * np.sin(time * np.pi / 6)
    waves = seasonal_waves(time, Target.of(series[0] + season))
    assert np.linalg.lstsq(waves[0], season)[1] < 0.1 * season @ season
