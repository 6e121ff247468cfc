"""Effects in the field's units. Figures marked "R" come from the call beside them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.interpolate import CubicSpline
from scipy.special import expit, ndtri, softmax

import rfbias
from effect_designs import DESIGNS, SLOPE
from rfbias.audits.report.figures import draw
from rfbias.inference.effects.bases import Spline
from rfbias.inference.effects.matched import Matched
from rfbias.inference.effects.regression import Regression
from rfbias.inference.intervals import Z_95
from rfbias.inference.residual.families import Times
from rfbias.tables.risk_sets import RiskSets
from rfbias.tables.target import Target

QUICKLY = {"trees": 20, "refits": 0}
ROW = np.arange(1, 601)
U = np.sin(np.arange(7)[:, None] * ROW**2) * 1000 % 1
Z = ndtri(U[1])
X = pd.DataFrame({"x": 0.6 * Z + ndtri(U[2]), "z": Z})
X["ward"] = np.array(list("abbc"))[(4 * U[3]).astype(int)]
ETA = (0.5 * X["x"] - 0.4 * Z + 0.6 * (X["ward"] == "a")).to_numpy()
E, T, SETS = 0.5 + 3 * U[5], -np.log(U[4]) * np.exp(-ETA), (ROW - 1) // 3
RISK = (ETA - np.log(-np.log(U[4]))).reshape(-1, 3)
# R: the slope of x and the contrasts of wards a and c with b, each with its standard error.
MODELS = {
    "lm": (
        ETA + ndtri(U[4]), {}, "difference",
        [(0.5719, 0.0403), (0.5862, 0.1003), (-0.0777, 0.1036)],
    ),
    "glm, binomial": (
        U[4] < expit(ETA), {}, "odds ratio",
        [(0.3128, 0.0839), (0.7449, 0.2101), (0.2374, 0.2079)],
    ),
    "glm, poisson": (
        stats.poisson.ppf(U[4], E * np.exp(ETA)), {"exposure": E}, "rate ratio",
        [(0.5377, 0.0243), (0.5938, 0.0544), (-0.0755, 0.0682)],
    ),
    "coxph": (
        np.minimum(T, E), {"event": T < E}, "hazard ratio",
        [(0.5960, 0.0487), (0.5351, 0.1084), (-0.1644, 0.1161)],
    ),
    "clogit": (
        (RISK.max(axis=1, keepdims=True) == RISK).ravel(), {"groups": SETS}, "odds ratio",
        [(0.6975, 0.1039), (0.4219, 0.2207), (-0.2621, 0.2522)],
    ),
    "svyglm": (
        ETA + ndtri(U[4]), {"weights": E}, "difference",
        [(0.5536, 0.0467), (0.5574, 0.1048), (-0.1730, 0.1310)],
    ),
}  # fmt: skip


def effect_of(result, name):
    return result.variables.loc[name, ["effect", "effect_low", "effect_high"]].to_numpy(float)


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_effects_and_intervals_are_those_of_r(model):
    y, arguments, kind, of_r = MODELS[model]
    result = rfbias.audit(X, y, **arguments, **QUICKLY)
    wards = result.effects.query("variable == 'ward'").set_index("value")
    assert set(wards["reference"]) == {"b"} and result.variables["effect_kind"]["x"] == kind
    found = np.vstack([effect_of(result, "x"), wards.loc[["a", "c"], ["effect", "low", "high"]]])
    value, low, high = (found if kind == "difference" else np.log(found)).T
    slopes, errors = np.transpose(of_r)
    assert (abs(value - slopes) < errors / 2).all()
    assert_allclose((high - low) / (2 * Z_95) / errors, 1.08, atol=0.14)
    assert np.isnan(effect_of(result, "ward")).all()


def test_cox_scores_are_lin_and_weis():
    # R: coxph(Surv(entry, exit, event) ~ x + z + ward, weights = e, robust = TRUE, id = row)
    exit_ = np.minimum(T, E)
    family = Times(Target.censored(exit_, 1.0 * (T < E), U[6] * exit_ / 2).weighted(E))
    design = np.column_stack([ROW**0, X["x"], Z, X["ward"] == "a", X["ward"] == "c"])
    fit = Regression(family, design)
    scores = family.weights[:, None] * family.row_scores(fit.predictor, fit.residuals, design)
    errors = np.linalg.norm(scores @ np.linalg.inv(fit.information), axis=0)
    assert_allclose(fit.slopes[1:], [0.44240, -0.32233, 0.33724, -0.25642], atol=0.001)
    assert_allclose(errors[1:], [0.043099, 0.051243, 0.092361, 0.107782], rtol=0.003)


def test_survival_curves_are_kaplan_and_meiers():
    result = rfbias.audit(pd.DataFrame({"high": Z > 0}), np.minimum(T, E), event=T < E, weights=E)
    curves = draw(result, "effects")[1].query("panel == 'survival'").groupby("value")
    found = [own[own["time"] <= t]["survival"].iloc[-1] for _, own in curves for t in (0.2, 1, 2)]
    # R: survfit(Surv(time, event) ~ high, weights = e)
    assert_allclose(found, [0.7490, 0.2896, 0.1599, 0.8129, 0.3819, 0.1781], atol=0.01)


def test_an_event_among_the_first_few_to_enter_does_not_end_a_survival_curve():
    entry, exit_ = np.r_[0, np.full(20, 2)], np.r_[1, np.arange(3, 23)]
    survival = RiskSets.of(exit_, np.ones(21), entry).survival(np.ones(21))
    assert_allclose(survival, np.arange(20, -1, -1) / 20, atol=1e-9)


def test_a_spline_spans_the_natural_cubic_ones():
    basis, knots = Spline(np.arange(6.0) ** 2, 6), np.arange(6.0) ** 2
    x = np.linspace(0, 25, 40)
    curve = CubicSpline(knots, np.sin(knots), bc_type="natural")(x)
    design = np.column_stack([x**0, basis.at(x)])
    assert_allclose(design @ np.linalg.lstsq(design, curve)[0], curve, atol=1e-9)
    assert_allclose(np.diff(basis.at(np.arange(25.0, 30)), 2, axis=0), 0, atol=1e-9)


@pytest.fixture(scope="module")
def shaped():
    rng = np.random.default_rng(5)
    names = ["line", "rising", "valley", "dose", "weight", "gappy"]
    X = pd.DataFrame(rng.normal(size=(1500, 6)), columns=names)
    X["smokes"] = rng.choice(["yes", "no"], 1500, p=[0.7, 0.3])
    X["site"] = ["lone", *rng.choice(list("abc"), 1499)]
    X["grade"] = pd.Categorical.from_codes(rng.integers(3, size=1500), ["I", "II", "III"], True)
    y = X.eval("2 * line + exp(rising) + valley ** 2 + dose * weight + gappy")
    y += 3 * (X["smokes"] == "yes") + X["grade"].cat.codes + rng.normal(size=1500)
    X.loc[::10, "gappy"] = np.nan
    return rfbias.audit(X, y, trees=20)


@pytest.mark.slow
def test_a_number_has_a_slope_only_where_it_is_straight(shaped):
    table = shaped.variables
    assert table["effect"].dropna().to_dict() == pytest.approx(
        {"line": 2, "gappy": 1, "smokes": 3}, abs=0.15
    )
    assert table["effect_of"][["line", "smokes"]].tolist() == ["per unit", "yes against no"]
    assert table["direction"][["rising", "valley", "grade"]].tolist() == ["up", "curved", "up"]
    assert table["partner"][["dose", "weight", "line"]].tolist() == ["weight", "dose", ""]


def test_a_curve_follows_the_truth_within_its_band(shaped):
    curve = shaped.effects.query("variable == 'rising'")
    truth = np.exp(curve["at"]) - np.exp(curve["at"][curve["value"] == curve["reference"]].item())
    assert len(curve) > 20 and truth.between(curve["low"], curve["high"]).mean() > 0.8
    assert (curve["high"] - curve["low"]).max() < 1


def test_levels_have_a_stated_reference_and_one_row_has_no_tight_interval(shaped):
    effects = shaped.effects.set_index(["variable", "value"])
    assert set(effects["reference"]["grade"]) == {"I"}
    assert_allclose(effects["effect"]["grade"], [0, 1, 2], atol=0.2)
    lone = effects.loc[("site", "lone")]
    assert lone["rows"] == 1 and lone["high"] - lone["low"] > 10
    assert effects["rows"][("gappy", "(missing)")] == 150


def test_a_column_that_the_others_determine_has_no_effect():
    y = ETA + ndtri(U[4])
    for target in (y, y > 0):
        result = rfbias.audit(X.assign(twice=2 * X["x"] + 1), target, **QUICKLY)
        assert result.variables["effect"].dropna().index.tolist() == ["z"]


@pytest.mark.slow
def test_a_factor_of_too_many_levels_is_still_held_fixed():
    rng = np.random.default_rng(0)
    site, quality = rng.integers(700, size=3000), rng.normal(size=700)
    X = pd.DataFrame({"site": pd.Categorical(site), "x": quality[site] + rng.normal(size=3000)})
    y = 0.5 * X["x"] + 2 * quality[site] + rng.normal(size=3000)
    value, low, high = effect_of(rfbias.audit(X, y, independent=True, **QUICKLY), "x")
    assert low < 0.5 < high and abs(value - 0.5) < 0.06


@pytest.mark.parametrize("factor", [1e-100, 1e100])
def test_effects_scale_with_the_units(factor):
    y = ETA + ndtri(U[4])
    plain = effect_of(rfbias.audit(X, y, **QUICKLY), "x")
    scaled = rfbias.audit(X.assign(x=X["x"] * factor), y * 1e6, **QUICKLY)
    assert_allclose(effect_of(scaled, "x") * factor / 1e6, plain, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["binary_150_rows", "between_10_groups", "grouped_times"])
def test_intervals_cover(design):
    covered = 0
    for seed in range(60):
        X, y, arguments = DESIGNS[design](np.random.default_rng(seed))
        _, low, high = effect_of(rfbias.audit(X, y, **arguments, **QUICKLY), "x")
        covered += low <= (SLOPE if design == "between_10_groups" else np.exp(SLOPE)) <= high
    assert covered >= stats.binom.ppf(0.01, 60, 0.95)


def test_a_level_without_events_has_firths_odds_ratio():
    flag = np.arange(200) < 40
    result = rfbias.audit(
        pd.DataFrame({"flag": flag}), ~flag & (U[1][:200] < 0.5), independent=True
    )
    cases = (~flag & (U[1][:200] < 0.5)).sum()
    # For two binary columns, the penalty adds a half to each cell.
    expected = (0.5 / 40.5) / ((cases + 0.5) / (160.5 - cases))
    value, _, high = np.log(effect_of(result, "flag"))
    assert value == pytest.approx(np.log(expected), abs=0.4) and high < 0


def test_matched_sets_of_several_cases_have_the_exact_conditional_likelihood():
    rng = np.random.default_rng(0)
    sets = rng.permutation(np.repeat(np.arange(6), [2, 4, 4, 5, 6, 3]))
    is_case, logs = 1.0 * (rng.random(24) < 0.5), rng.normal(size=24)
    loss, residuals, _ = Matched(Target.of(is_case, 2), sets).likelihood(logs[:, None])
    for rows in (np.flatnonzero(sets == each) for each in range(6)):
        choices = [list(each) for each in combinations(rows, int(is_case[rows].sum()))]
        chances = softmax([logs[each].sum() for each in choices])
        loss += np.log(chances[choices.index(rows[is_case[rows] > 0].tolist())])
        expected = [chances @ [row in each for each in choices] for row in rows]
        assert_allclose(is_case[rows] - residuals[rows, 0], expected, atol=1e-12)
    assert loss == pytest.approx(0, abs=1e-9)


def test_gaps_in_a_confounder_lend_its_effect_to_no_other_column():
    rng = np.random.default_rng(1)
    z, own, noise = rng.normal(size=(3, 4000))
    X = pd.DataFrame({"x": z + own, "z": np.where(rng.random(4000) < 0.3, np.nan, z)})
    _, low, high = effect_of(rfbias.audit(X, 2 * z + noise, **QUICKLY), "x")
    assert -0.1 < low < 0 < high < 0.1


def test_many_weak_confounders_are_all_held_fixed():
    rng = np.random.default_rng(2)
    X = pd.DataFrame(rng.normal(size=(120, 60))).add_prefix("z")
    mean = X.sum(axis=1) / 60**0.5
    X["x"] = mean + rng.normal(size=120) / 2
    _, low, high = effect_of(rfbias.audit(X, 1.5 * mean + rng.normal(size=120), **QUICKLY), "x")
    assert low < 0 < high


def test_an_average_effects_interval_allows_for_the_partners_drawn():
    rng = np.random.default_rng(3)
    x, z, noise = rng.normal(size=(3, 2000))
    result = rfbias.audit(pd.DataFrame({"x": x, "z": z}), (2 + z) * x + noise / 10, **QUICKLY)
    _, low, high = effect_of(result, "x")
    # The slope is a mean of 2 + z, weighted by the squares of a normal.
    assert (high - low) / (2 * Z_95) == pytest.approx((3 / 2000) ** 0.5, rel=0.2)


def test_a_slight_bend_keeps_its_slope_and_shows_in_the_curve():
    rng = np.random.default_rng(4)
    x = rng.normal(size=3000)
    result = rfbias.audit(x[:, None], x + 0.05 * x**2 + rng.normal(size=3000) / 4, **QUICKLY)
    assert result.variables["effect"].item() == pytest.approx(1, abs=0.02)
    assert result.effects["effect"].iloc[[0, -1]].sum() == pytest.approx(0.38, abs=0.12)
