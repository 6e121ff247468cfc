"""What a column adds beyond the others, and both questions given other columns."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import designs
import rfbias
from calibration import audited, hits, is_named
from rfbias.inference.residual.answers import ask
from running import tabulate

QUICKLY = {"trees": 20}
P_VALUES = ["p_value", "p_adjusted", "adds_p_value", "adds_p_adjusted"]


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in designs.DESIGNS if "Chamma" not in name])
def test_false_alarms_stay_near_the_level(name):
    seeds = {"300 columns, 150 rows": 2, "Adler and Painsky": 8, "1000 levels": 8}.get(name, 25)
    found = hits(designs.DESIGNS[name], seeds)["adds_p_value"]
    alarms = found[is_named(found, ("null", "noise"))]
    assert stats.binom.sf(alarms.sum() - 1, len(alarms), 0.065) > 0.005


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "seeds", "power"),
    [("Blesch", 20, 0.95), ("Chamma, linear", 3, 0.9), ("Chamma, products", 3, 0.6)],
)
def test_power_on_published_designs(name, seeds, power):
    found = hits(designs.DESIGNS[name], seeds)["adds_p_value"]
    assert found[is_named(found, ("x",))].mean() >= power
    assert found[is_named(found, ("null",))].mean() <= 0.12


@pytest.mark.slow
@pytest.mark.parametrize("columns", [100, 101, 400])
def test_a_pure_pair_is_found_at_any_width(columns):
    found = audited(designs.pure_pair(np.random.default_rng(columns), columns=columns))
    assert set(found.index[found["adds_p_adjusted"] <= 0.05]) == {"pair_0", "pair_1"}


@pytest.mark.slow
def test_weak_proxies_are_found_among_many_more_columns_than_rows():
    found = hits(designs.published("degenhardt2019", "noise", columns=500), 2)["p_adjusted"]
    assert found[is_named(found, ("x",))].mean() >= 0.85
    assert found[is_named(found, ("noise",))].sum() <= 0.1 * found.sum()


def test_a_normal_linear_model_gives_about_the_partial_t_tests_evidence_and_share():
    rng = np.random.default_rng(0)
    a, noise, error = rng.normal(size=(3, 4000))
    b = a + noise
    y = a + 0.12 * b + error
    found = ask(designs.table({"a": a, "b": b}, y), [])[1].addition
    left = [np.linalg.lstsq(np.c_[np.ones(4000), *x], y)[1].item() for x in ([], [a], [a, b])]
    t = np.sqrt((left[1] - left[2]) / left[2] * 3997)
    assert stats.norm.isf(found.p_value / 2) == pytest.approx(t, rel=0.1)
    assert found.share.value == pytest.approx((left[1] - left[2]) / left[0], rel=0.2)


@pytest.fixture(scope="module")
def clinic():
    rng = np.random.default_rng(1)
    age, weight, dose, *noise = rng.normal(size=(8, 600))
    X = pd.DataFrame({"age": age, "grey": age + noise[0], "dose": dose, "noise": noise[1]})
    X = X.assign(kilos=weight, pounds=2.2 * weight + noise[2] / 100)
    return X, age + 0.6 * weight + 0.4 * dose + noise[3]


def test_a_follower_is_only_related_and_twins_add_as_a_set(clinic):
    found = rfbias.audit(*clinic, **QUICKLY).variables
    assert found["adds_verdict"].to_dict() == {
        **dict.fromkeys(["age", "dose"], "adds"),
        **dict.fromkeys(["grey", "noise"], "no evidence"),
        **dict.fromkeys(["kilos", "pounds"], "adds with its set"),
    }
    assert (found["verdict"].drop("noise") == "matters").all()
    assert found.loc[["kilos", "pounds"], "stand_ins"].tolist() == ["pounds", "kilos"]
    assert found.loc["kilos", "joint_adds"] == pytest.approx(0.36 / 2.52, abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["proxies", "Toeplitz", "three classes", "censoring by column"])
def test_every_interval_has_a_width_and_excludes_zero_only_with_the_test(name):
    for answer in ask(designs.DESIGNS[name](np.random.default_rng(3)), []).values():
        value, low, high = answer.addition.share
        assert 0 <= low <= value < high
        assert low == 0 or answer.addition.p_value <= 0.05


def test_no_p_value_depends_on_the_seed_the_threads_or_the_discovery_rate(clinic):
    first = rfbias.audit(*clinic, **QUICKLY).variables[P_VALUES]
    other = rfbias.audit(*clinic, seed=4, fdr=0.2, threads=2, **QUICKLY).variables[P_VALUES]
    pd.testing.assert_frame_equal(first, other, check_exact=True)


def test_adjusting_asks_both_questions_given_those_columns(clinic):
    found = rfbias.audit(*clinic, adjust=["age"], **QUICKLY).variables
    assert found.loc["age", "verdict"] == "adjusted for" and np.isnan(found.loc["age", "p_value"])
    verdicts = found.loc[["grey", "dose", "kilos", "pounds"], "verdict"]
    assert (verdicts == "matters").tolist() == [False, True, True, True]


@pytest.mark.slow
@pytest.mark.parametrize(("question", "adjusted"), [("p_value", ("age",)), ("adds_p_value", ())])
@pytest.mark.parametrize("effect", [np.square, np.exp, lambda x: 2.0 * (x > 0.7)])
def test_a_confounders_bend_or_step_is_taken_out_in_full(effect, question, adjusted):
    def confounded(rng):
        age, *noise = rng.normal(size=(3, 2000))
        columns = {"age": age, "null": effect(age) + noise[0]}
        return replace(designs.table(columns, effect(age) + noise[1]), adjusted=adjusted)

    alarms = hits(confounded, 30)[question].xs("null", level="column")
    assert stats.binom.sf(alarms.sum() - 1, 30, 0.05) > 0.005


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": ["agee"]}, "age"),
        ({"adjust": ["age"], "test": "refit"}, "cannot adjust"),
        ({"adjust": ["age", "grey", "dose", "noise", "kilos", "pounds"]}, "No column is left"),
    ],
)
def test_what_cannot_be_adjusted_for_is_refused(clinic, options, message):
    with pytest.raises(rfbias.InputError, match=message):
        rfbias.audit(*clinic, **options)


@pytest.mark.slow
def test_a_study_scores_the_test(folder):
    variables = {"signal": {"effect": 3}, "noise": {"levels": 10}}
    config = {"design": "custom", "variables": variables, "rows": 200, "seeds": 20, "trees": 5}
    found = tabulate(config | {"tests": ["adds"], "encodings": ["factor"]})
    alarms = found[found["importance"] == "adds"].set_index("variable")["value"] <= 0.05
    assert alarms["signal"].all() and alarms["noise"].sum() <= 4


@pytest.mark.slow
@pytest.mark.parametrize("further", [0, 3, 6, 7, 20])
def test_a_pure_pair_explains_its_echo_however_few_the_columns(further):
    def echoed(rng):
        a, b, blur, error, *noise = rng.normal(size=(4 + further, 400))
        columns = {"a": a, "b": b, "echo": a * b + blur / 2} | dict(enumerate(noise))
        return designs.table(columns, a * b + error)

    answers = [ask(echoed(np.random.default_rng(seed)), []).values() for seed in range(20)]
    found = np.mean([[each.addition.p_value < 0.05 for each in row] for row in answers], axis=0)
    assert found[:2].min() >= 0.75 and stats.binom.sf(20 * found[2] - 1, 20, 0.05) > 0.005


@pytest.mark.slow
@pytest.mark.parametrize("gap", [np.nan, -999])
def test_rows_without_an_adjuster_are_left_out_and_counted(clinic, gap):
    X, y = clinic
    known = np.arange(600) % 4 > 0
    found = rfbias.audit(X.assign(age=X["age"].where(known, gap)), y, adjust=["age"], **QUICKLY)
    complete = rfbias.audit(X[known], y[known], adjust=["age"], **QUICKLY)
    pd.testing.assert_frame_equal(found.variables[P_VALUES], complete.variables[P_VALUES])
    assert found.variables.loc["grey", "verdict"] != "matters"
    summary = " ".join(repr(found).split())
    assert "used the 450 rows with a value for “age”, and left out 150" in summary
    assert "We left out 150 rows with no value for age" in found.methods
    with pytest.raises(rfbias.InputError, match=r"Too few rows.*'age'.* 10 rows"):
        rfbias.audit(X.assign(age=X["age"][:10]), y, adjust=["age"])


@pytest.mark.slow
@pytest.mark.parametrize(("word", "rows"), [("NA", 450), ("Unknown", 450), ("none", 600)])
def test_an_adjusters_unknown_level_is_a_gap(clinic, word, rows):
    X, y = clinic
    X = X.assign(age=np.where(np.arange(600) % 4, np.where(X["age"] > 0, "old", "young"), word))
    for real, expected in (([], rows), ([f"age={word}"], 600)):
        found = rfbias.audit(X, y, adjust="age", not_missing=real, refits=0, **QUICKLY)
        assert found.table.dataset.rows == expected
