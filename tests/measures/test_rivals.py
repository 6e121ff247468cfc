"""Other libraries' tests of adding."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hidimstat import ModelXKnockoff
from scipy import stats
from sklearn.linear_model import LassoCV
from sklearn.preprocessing import scale

from rfbias.measures.libraries import with_hidimstat
from rfbias.measures.libraries.with_statsmodels import glm


def data(is_binary=False, rows=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["noise", "x"])
    X["f"] = pd.Categorical(rng.choice(list("abc"), rows))
    y = 1.5 * X["x"] + 3 * (X["f"] == "b") + rng.normal(size=rows)
    return X, (y > 1).astype(int) if is_binary else y


@pytest.mark.slow
@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("name", ["dcrt", "loco", "cfi"])
def test_a_rival_finds_strong_effects_and_not_noise(name, is_binary):
    noise, *true = getattr(with_hidimstat, name)(*data(is_binary), seed=0)
    assert noise > 0.05 > max(true)


def test_trees_are_chosen_where_a_line_would_miss_the_effect():
    X = data()[0]
    y = X["x"] ** 2 + np.random.default_rng(1).normal(0, 0.3, len(X))
    best, linear = (with_hidimstat.loco(X, y, seed=0, learner=n)[1] for n in ("best", "linear"))
    assert best < 0.05 < linear


@pytest.mark.filterwarnings("ignore:The equi-correlated")
def test_the_knockoffs_discoveries_are_those_of_its_own_filter():
    rng = np.random.default_rng(2)
    X = pd.DataFrame(rng.normal(size=(200, 30)))
    y = X.iloc[:, :12].sum(axis=1) / 4 + rng.normal(size=200)
    lasso = LassoCV(eps=0.01, fit_intercept=False)
    direct = ModelXKnockoff(lasso, preconfigure_lasso_path=False, random_state=0)
    direct.fit_importance(scale(X), scale(y))
    ours = stats.false_discovery_control(with_hidimstat.knockoffs(X, y, seed=0)) <= 0.21
    assert ours.tolist() == direct.fdr_selection(0.21).tolist() and ours.sum() > 8


def test_the_glm_is_the_analysis_of_variance_or_of_deviance():
    X, y = data()
    fit = smf.ols("y ~ noise + x + f", X.assign(y=y)).fit()
    found = glm(X, y)
    expected = sm.stats.anova_lm(fit, typ=2)["PR(>F)"][list(X)]
    assert np.log(found["p_value"].to_numpy()) == pytest.approx(np.log(expected.to_numpy()))
    assert found.loc["x", ["low", "high"]].tolist() == pytest.approx([*fit.conf_int().loc["x"]])
    X, y = data(is_binary=True)
    full, less = (
        smf.logit(f"y ~ {t}", X.assign(y=y)).fit(disp=0) for t in ("noise+x+f", "noise+x")
    )
    expected = stats.chi2.logsf(2 * (full.llf - less.llf), 2)
    assert np.log(glm(X, y).loc["f", "p_value"]) == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("columns", [["x"], ["x", "noise"]])
def test_the_glm_of_censored_times_finds_their_log_hazard_ratio(columns):
    X = data(rows=2000)[0][columns]
    times = pd.Series(np.random.default_rng(3).exponential(np.exp(-0.5 * X["x"])))
    found = glm(X, times.clip(upper=1), event=(times < 1).to_numpy()).loc["x"]
    assert found["low"] < 0.5 < found["high"] < 0.65 and found["p_value"] < 1e-10


@pytest.mark.parametrize("test", [glm, partial(with_hidimstat.cfi, seed=0)])
def test_a_constant_column_or_a_rare_flag_is_no_failure(test):
    X, y = data(is_binary=True)
    found = test(X.assign(constant=1.0, flag=1.0 * (X.index == 0)), y)
    assert (pd.DataFrame(found).iloc[:, 0] <= 0.01).tolist() == [False, True, True, False, False]


@pytest.mark.slow
def test_the_glm_allows_for_an_exposure_and_for_late_entry():
    X, rng = data(rows=2000)[0], np.random.default_rng(4)
    tied = np.exp(X["noise"].to_numpy())
    counts = pd.Series(1.0 * rng.poisson(tied * np.exp(0.3 * X["x"])))
    times = pd.Series(tied + rng.exponential(np.exp(-0.3 * X["x"])))
    seen = np.ones(len(X), bool)
    for found in (glm(X, counts, exposure=tied), glm(X, times, event=seen, entry=tied)):
        assert found["estimate"][:2].tolist() == pytest.approx([0, 0.3], abs=0.12)
