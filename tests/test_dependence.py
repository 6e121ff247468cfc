"""Rows that depend on each other, and rows that only look so."""

import numpy as np
import pandas as pd
import pytest

import designs
import rfbias
from calibration import hits, is_named
from dependent_rows import DEPENDENT, INDEPENDENT
from rfbias.audits.inquiry import Inquiry

QUICKLY = {"trees": 20}


@pytest.mark.parametrize("name", DEPENDENT)
def test_without_options_noise_does_not_matter_and_a_real_effect_does(name):
    found = hits(DEPENDENT[name], 8)["p_adjusted"]
    assert found[is_named(found, ("noise", "null"))].mean() <= 0.07
    assert found[is_named(found, ("x",))].mean() >= 0.75


@pytest.mark.parametrize("name", INDEPENDENT)
def test_sorting_chance_repeats_and_ordinary_factors_are_no_dependence(name):
    tables = (INDEPENDENT[name](np.random.default_rng(seed)) for seed in range(20))
    assert sum(Inquiry.of(table, 0).dependence is not None for table in tables) <= 1


def test_a_measurement_whose_rare_values_are_less_certain_names_no_subjects():
    rng = np.random.default_rng(0)
    seconds = rng.lognormal(5.2, 0.9, 4000).round()
    y = designs.coin(rng, 2.2 * np.log(seconds / 700))
    table = designs.table({"seconds": seconds, "noise": rng.normal(size=4000)}, y)
    assert Inquiry.of(table, 0).dependence is None


def test_overwhelming_evidence_outlasts_a_slight_batch_effect_in_a_wide_table():
    rng = np.random.default_rng(1)
    batches = rng.normal(size=(402, 15)).repeat(20, axis=1)
    values = rng.normal(size=(402, 300)) + batches * np.r_[1, 0.2, 1, 1, [0] * 398][:, None]
    columns = {"x": values[1]} | {f"noise_{j}": x for j, x in enumerate(values[2:])}
    found = hits(lambda _: designs.table(columns, values[0] + 1.5 * values[1]), 1)["p_adjusted"]
    assert found[found].index.get_level_values("column").tolist() == ["x"]


@pytest.fixture(scope="module")
def walks():
    values = np.random.default_rng(5).normal(size=(5, 300)).cumsum(axis=1)
    X = pd.DataFrame(values[1:].T, columns=["driver", "a", "b", "c"])
    return X, values[0] + X["driver"]


def test_a_verdict_that_needs_independent_rows_is_cannot_tell_with_the_way_to_settle_it(walks):
    found, plain = (rfbias.audit(*walks, independent=flag, **QUICKLY) for flag in (False, True))
    misled = plain.variables.index[plain.variables["verdict"] == "matters"].drop("driver")
    assert len(misled) and (found.variables.loc[misled, "verdict"] == "cannot tell").all()
    assert found.variables.loc[misled, "note"].str.contains("time='rows'.*independent=True").all()
    assert found.variables.loc["driver", "verdict"] == "matters" and plain.dependence is None


def test_a_declared_time_settles_it_in_any_order_of_the_rows(walks):
    X, y = walks
    in_order = rfbias.audit(X, y, time="rows", **QUICKLY).variables
    assert "cannot tell" not in set(in_order["verdict"])
    assert in_order.index[in_order["verdict"] == "matters"].tolist() == ["driver"]
    rows = np.random.default_rng(0).permutation(300)
    shuffled = rfbias.audit(X.assign(day=X.index).iloc[rows], y.iloc[rows], time="day", **QUICKLY)
    found = shuffled.variables["p_value"].drop("day")
    assert np.log(found).tolist() == pytest.approx(np.log(in_order["p_value"]).tolist(), rel=1e-3)


@pytest.mark.parametrize("test", ["quick", "refit"])
def test_permutation_tests_allow_for_subjects_too(test):
    rng = np.random.default_rng(2)
    subject = np.arange(40).repeat(10)
    X = pd.DataFrame(rng.normal(size=(40, 3))[subject]).assign(dose=rng.normal(size=400))
    y = 2 * rng.normal(size=40)[subject] + 1.5 * X["dose"]
    verdicts = rfbias.audit(X, y, test=test, refits=199, **QUICKLY).variables["verdict"]
    assert verdicts.index[verdicts == "matters"].tolist() == ["dose"]


def test_a_shift_in_a_series_rate_does_not_turn_the_area_under_the_curve_around():
    rng = np.random.default_rng(6)
    x = rng.normal(size=(600, 2))
    y = designs.coin(rng, x[:, 0] + np.repeat([1.5, -1.5], 300))
    assert rfbias.audit(x, y, time="rows", **QUICKLY).auc.low > 0.5
