"""Shares of the explained variance, against Shapley values that are computed from every subset."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rfbias
from rfbias.inference.shares.shapley import entry_orders, shapley_values
from share_designs import DESIGNS, linear_shares

QUICKLY = {"trees": 20, "refits": 0}


def shares(X, y, **arguments):
    return rfbias.audit(X, y, **QUICKLY | arguments).variables["share"].dropna()


@pytest.mark.parametrize(("count", "error"), [(1, 1e-5), (2, 1e-5), (5, 1e-5), (9, 0.004)])
def test_orders_give_what_every_subset_does(count, error):
    rng = np.random.default_rng(count)
    factor, slopes = rng.normal(size=(count, count)) + 1, rng.normal(size=count)
    covariance = factor @ factor.T
    mixing = np.column_stack([np.eye(count), slopes])
    products = mixing.T @ covariance @ mixing + np.diag(np.arange(count + 1) == count)
    needs = np.arange(count).repeat(2).reshape(-1, 2)
    found = shapley_values(products, needs, entry_orders(count), count) / products[-1, -1]
    assert_allclose(found, linear_shares(covariance, slopes, 1), atol=error)


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_shares_are_near_the_exact_ones_and_sum_to_the_skill(design):
    X, y, truth = DESIGNS[design](np.random.default_rng(0), 3000)
    result = rfbias.audit(X, y, **QUICKLY)
    table = result.variables
    assert table["share"].sum() == pytest.approx(result.skill.value)
    assert_allclose(table["share"], truth, atol=0.03)
    assert table["share"][truth == 0].sum() < 0.005
    assert table["share"].between(table["share_low"], table["share_high"]).all()
    assert_allclose(rfbias.importance(X, y, "share")["share"], table["share"], atol=0.005)


def test_many_levels_earn_nothing_by_chance():
    rng = np.random.default_rng(1)
    codes = {count: rng.permutation(3000) % count for count in (2, 300)}
    y = sum(each % 2 for each in codes.values()) + rng.normal(size=3000)
    found = shares(pd.DataFrame(codes).astype("category"), y, independent=True)
    # Least squares alone give the larger factor 0.07 more.
    assert found.iloc[1] == pytest.approx(found.iloc[0], abs=0.03)


@pytest.mark.slow
def test_copies_split_what_they_share_and_their_set_has_the_total():
    X, y, truth = DESIGNS["halving"](np.random.default_rng(2), 3000)
    table = rfbias.audit(X.assign(copy=X["x0"]), y, **QUICKLY).variables.loc[["x0", "copy"]]
    assert_allclose(table["share"], truth[0] / 2, atol=0.02)
    assert_allclose(table["joint_share"], table["share"].sum())
    assert (table["joint_share_low"] > table["share_high"]).all()


@pytest.mark.slow
def test_adjusters_take_what_they_share_with_the_rest():
    rng = np.random.default_rng(3)
    age, own, noise = rng.normal(size=(3, 4000))
    X, y = pd.DataFrame({"age": age, "marker": age + own}), age + own + 2**0.5 * noise
    assert_allclose(shares(X, y, adjust=["age"]), [0.25, 0.25], atol=0.03)
    assert_allclose(shares(X, y), [0.125, 0.375], atol=0.03)


def test_shares_are_the_weighted_populations():
    rng = np.random.default_rng(4)
    X = pd.DataFrame({"flag": rng.integers(2, size=5000), "x": rng.normal(size=5000)})
    y = 10 / 3 * X["flag"] + X["x"] + rng.normal(size=5000)
    # One in ten has the flag, so its effect has a variance of 1.
    assert_allclose(shares(X, y, weights=np.where(X["flag"], 1, 9)), 1 / 3, atol=0.03)


def test_a_subjects_trait_has_the_interval_of_its_subjects():
    rng = np.random.default_rng(5)
    groups = np.arange(1600) // 40
    X = pd.DataFrame(rng.normal(size=(40, 2))[groups], columns=["trait", "idle"])
    y = 1.5 * X["trait"] + rng.normal(size=40)[groups] + rng.normal(size=1600) / 3
    table = rfbias.audit(X, y, groups=groups, **QUICKLY).variables
    assert table["share"]["idle"] == 0 and table["share_high"]["idle"] > 0.03
    assert table["share_high"]["trait"] - table["share_low"]["trait"] > 0.2


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["two classes", "four classes", "counts", "times"])
def test_every_kind_of_target_has_shares(kind):
    rng = np.random.default_rng(6)
    X = pd.DataFrame(rng.normal(size=(4000, 3)))
    signal, exposure = (X[0] + X[1] / 2).to_numpy(), rng.uniform(1, 3, 4000)
    latent, times = signal + rng.normal(size=4000), rng.exponential(np.exp(-signal))
    y, arguments = {
        "two classes": (latent > 0, {}),
        "four classes": (np.array(list("abcd"))[np.digitize(latent, [-1, 0, 1])], {}),
        "counts": (rng.poisson(exposure * np.exp(signal / 3)), {"exposure": exposure}),
        "times": (np.minimum(times, exposure), {"event": times < exposure}),
    }[kind]
    found = shares(X, y, **arguments)
    assert_allclose(found / found.sum(), [0.8, 0.2, 0], atol=0.07)


@pytest.mark.slow
def test_what_only_trees_see_goes_to_its_own_columns():
    rng = np.random.default_rng(7)
    X = pd.DataFrame(rng.normal(size=(5000, 5)))
    y = X[0] + 4 * (X[[1, 2, 3]] > 0).all(axis=1) + rng.normal(size=5000) / 2
    assert_allclose(shares(X, y), np.array([1, *[1.75 / 3] * 3, 0]) / 3, atol=0.04)


@pytest.mark.slow
def test_choosing_the_regression_gives_noise_no_skill():
    skills = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        result = rfbias.audit(rng.normal(size=(80, 100)), rng.normal(size=80), **QUICKLY)
        skills.append(result.skill.value)
    assert np.mean(skills) < 0.02


@pytest.mark.slow
def test_noise_seldom_beats_the_baseline():
    draws = np.random.default_rng(11).normal(size=(30, 50, 3))
    assert sum(rfbias.audit(x[:, 1:], x[:, 0], refits=0).skill.low > 0 for x in draws) <= 1


@pytest.mark.slow
def test_series_that_the_files_order_leaves_in_doubt_get_no_share():
    rng = np.random.default_rng(8)
    X = pd.DataFrame(rng.normal(size=(600, 5)).cumsum(axis=0)).assign(real=rng.normal(size=600))
    y = rng.normal(size=600).cumsum() + 2 * X["real"]
    table = rfbias.audit(X, y, trees=20).variables
    assert (table["verdict"] == "cannot tell").sum() >= 2
    assert table.query("share > 0").index.tolist() == ["real"]
    assert table["share"]["real"] < 2.5 * 4 / y.var()


def test_a_product_of_three_is_not_credited_to_another_column():
    rng = np.random.default_rng(9)
    X = pd.DataFrame(rng.choice([-1.0, 1.0], (3000, 5)))
    y = X[0] + X[1] * X[2] * X[3] + rng.normal(size=3000)
    assert_allclose(shares(X, y), [1 / 3, 1 / 9, 1 / 9, 1 / 9, 0], atol=0.05)


@pytest.mark.slow
def test_a_column_has_its_share_among_few_unlike_groups():
    rng = np.random.default_rng(10)
    groups, (x, noise) = np.arange(600) % 3, rng.normal(size=(2, 600))
    y = x + 2 * groups + noise
    assert shares(x[:, None], y, groups=groups).item() == pytest.approx(1 / y.var(), abs=0.06)
