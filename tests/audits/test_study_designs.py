"""Sampling weights, counts over an exposure, late entry and competing events.

Figures marked "R" are from survival, survey and glm on the same formulas, with the call beside.
"""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import rfbias
from calibration import hits
from rfbias.audits.checks.study_design import design_checks
from rfbias.audits.outline import fingerprint
from rfbias.audits.skill import area_under_curve, concordance
from rfbias.cli import main
from rfbias.errors import InputError
from rfbias.forest.columns import make_columns
from rfbias.forest.forest import Forest
from rfbias.forest.settings import ForestSettings
from rfbias.inference.intervals import Z_95
from rfbias.inference.residual.drift import by_period
from rfbias.inference.residual.families import FAMILIES
from rfbias.inference.residual.matrices import of_length_one
from rfbias.inference.residual.projection import Projection
from rfbias.tables.dataset import Dataset
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import table_from_frame
from rfbias.tables.sampling import stratified_sample
from rfbias.tables.target import Target
from study_designs import DESIGNS

ROW = np.arange(300)
X, Z, WEIGHTS = np.sin(ROW * 1.7), np.cos(ROW * 0.9), 1.0 + ROW % 4
ENTRY, SEEN, EXPOSURE = 1.0 * (ROW * 7 % 11), 1.0 * (ROW % 5 != 0), 1.0 + ROW % 7
EXIT = ENTRY + 1 + np.floor(ROW * 13 % 17 * np.exp(-0.5 * X))
COUNTS = np.floor(EXPOSURE * np.exp(0.5 * X) * (ROW * 13 % 17) / 8)
FRAME = pd.DataFrame({"x": X, "z": Z})
TIMES = Target.censored(EXIT, SEEN, ENTRY).weighted(WEIGHTS)
QUICKLY = {"trees": 30, "independent": True}


def slopes(target):
    controls = Projection.of(300, target.weights).extended(of_length_one(FRAME.to_numpy()))
    predictor = FAMILIES[target.kind](target).fit(controls).linear_predictor[:, 0]
    return np.linalg.lstsq(np.column_stack([X, Z, np.ones(300)]), predictor)[0][:2]


def test_late_entry_with_weights_and_ties_is_fitted_as_by_coxph():
    # R: coxph(Surv(entry, exit, seen) ~ x + z, weights = w), and the residuals of ~ 1.
    assert_allclose(slopes(TIMES), [0.8587031, -0.0049441], atol=0.005)
    residuals = [-0.10263158, 0.37894374, 0.20422644, 0.32500915, 0.96883668, -0.73392333]
    assert_allclose(TIMES.values[:6], residuals, atol=1e-7)


def test_concordance_compares_only_rows_at_risk_together():
    # R: concordance(Surv(entry, exit, seen) ~ x, weights = w, reverse = TRUE)
    assert concordance(TIMES, X, ROW).value == pytest.approx(0.6456751, abs=1e-6)


def test_a_row_expects_no_events_in_periods_before_its_entry():
    sets, ones = TIMES.risk_sets(), np.ones(300)
    seen, expected = by_period(sets, hazard := sets.hazard(ones, ones), ones)
    assert_allclose(expected.sum(axis=1), hazard.met)
    assert_allclose(expected.sum(axis=0), seen.sum(axis=0))


def test_splitting_follow_up_into_start_stop_rows_changes_no_score():
    middle = (ENTRY + EXIT) / 2
    split = Target.censored(np.r_[middle, EXIT], np.r_[0 * SEEN, SEEN], np.r_[ENTRY, middle])
    whole = Target.censored(EXIT, SEEN, ENTRY)
    assert_allclose(split.values.reshape(2, -1).sum(axis=0), whole.values, atol=1e-12)


def test_counts_are_fitted_as_by_a_poisson_glm():
    # R: glm(n ~ x + z + offset(log(e)), poisson, weights = w)
    target = Target.counted(COUNTS, EXPOSURE).weighted(WEIGHTS)
    assert_allclose(slopes(target), [0.5583833, 0.0108869], atol=0.002)


def test_weighted_tests_and_means_are_those_of_the_survey_package():
    flag = ROW % 3 == 0
    y, weights = np.sin(1.0 * ROW**2) + 0.2 * flag, WEIGHTS * (1 + 2 * flag)
    result = rfbias.audit(pd.DataFrame({"flag": flag}), y, weights=weights, **QUICKLY)
    # R: svyglm(y ~ flag, design), and svyby(~y, ~flag, design, svymean).
    assert result.variables["adds_p_value"]["flag"] == pytest.approx(0.6586567, abs=0.02)
    effect = result.variables.loc["flag"]
    assert effect["effect"] == pytest.approx(0.056209343 - 0.014885518, abs=1e-7)
    error = (effect["effect_high"] - effect["effect"]) / Z_95
    assert error == pytest.approx(np.hypot(0.0532738, 0.0767753), rel=0.02)


def test_the_area_under_the_curve_is_weighted():
    y, guess = 1.0 * (X + Z > 0), X.round(1)
    found = area_under_curve(Target.of(y, 2).weighted(WEIGHTS), guess[None], ROW)
    assert found.value == pytest.approx(roc_auc_score(y, guess, sample_weight=WEIGHTS))


def test_trees_copy_rows_by_weight_and_keep_groups_out_of_bag_whole():
    data = Dataset(("x",), ("numeric",), X[None], Target.of(Z).weighted(WEIGHTS**2), ROW // 4)
    batch = Forest(data, 1, ForestSettings(), 0).grow(make_columns(data, "factor"), 0, 3000, [])
    copies = batch.grown.weights.reshape(-1, 4).mean(axis=0)
    assert_allclose(copies, data.target.weights[:4], rtol=0.05)
    is_out = (batch.out_of_bag > 0).reshape(-1, 4)
    assert (is_out == is_out[:, :1]).all() and not (batch.grown.weights * batch.out_of_bag).any()


def test_a_large_tables_sample_keeps_the_declared_weights():
    rng = np.random.default_rng(0)
    x, y = rng.random(40_000), 1.0 * (rng.random(40_000) < 0.02)
    target = Target.of(y, 2).weighted(np.where(x > 0.5, 9.0, 1.0))
    sample = stratified_sample(Dataset(("x",), ("numeric",), x[None], target), 4000)
    means = np.array([sample.values[0], sample.target.values]) @ sample.target.weights / sample.rows
    assert_allclose(means, np.array([x, y]) @ target.weights / 40_000, rtol=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["informative weights", "overdispersed counts", "late entry", "start/stop rows"]
)
def test_columns_tied_only_to_the_design_do_not_matter(name):
    found = hits(DESIGNS[name], 20).groupby("column").mean()[["p_value", "adds_p_value"]]
    assert (found.filter(like="noise_tied", axis=0).mean() <= 0.15).all()
    assert found["p_value"]["real"] >= 0.7


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_importance_follows_the_weights(classes):
    """The heavy rows' target follows x, and that of the many light rows z."""
    is_heavy = ROW % 3 == 0
    y = np.where(is_heavy, X, Z)
    y = np.digitize(y, [0.0] if classes == 2 else [-0.5, 0.5]).astype(str) if classes else y
    asked = {"measures": ["gini", "permutation", "ufi"], "trees": 100}
    plain = rfbias.importance(FRAME, y, **asked)
    weighted = rfbias.importance(FRAME, y, weights=np.where(is_heavy, 50, ROW % 2), **asked)
    assert (plain.idxmax() == "z").all() and (weighted.idxmax() == "x").all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("y", "design"),
    [
        (X + np.sin(1.0 * ROW**2), {"weights": WEIGHTS}),
        (COUNTS, {"exposure": EXPOSURE}),
        (EXIT, {"entry": ENTRY}),
    ],
)
def test_names_arrays_the_selector_and_the_command_agree(y, design, tmp_path):
    (role,) = design
    frame, event = FRAME.assign(**design), {"event": "died"} if role == "entry" else {}
    frame = frame.assign(died=SEEN) if event else frame
    by_name = rfbias.audit(frame, y, **{role: role}, **event, **QUICKLY)
    p_values, others = by_name.variables["p_value"][["x", "z"]], frame.drop(columns=role)
    assert p_values["x"] < 1e-4 and f" {role}." in by_name.methods
    selector = rfbias.Selector(audit_params=event | {"independent": True}).fit(others, y, **design)
    assert_allclose(selector.p_values_["p_value"][["x", "z"]], p_values)
    dropped = table_from_frame(frame, y, ReadingOptions(drop=[role], **event))
    assert fingerprint(dropped.dataset) != fingerprint(by_name.table.dataset)
    scores = rfbias.importance(FRAME, y, "permutation", event=SEEN if event else None, **design)
    assert scores["permutation"].idxmax() == "x"

    frame.assign(y=y).to_csv(file := tmp_path / "table.csv", index=False)
    words = [f"--{key}={value}" for key, value in ({role: role} | event).items()]
    out = tmp_path / "out"
    main(["audit", str(file), "--target=y", "--trees=30", "--independent", f"--out={out}", *words])
    saved = pd.read_csv(out / "variables.csv", index_col="variable")
    assert_allclose(saved["p_value"][["x", "z"]], p_values, rtol=1e-4)
    (marker,) = (out / "provenance").glob("report-*.json")
    assert json.loads(marker.read_text())["settings"][role] == role


def test_rows_of_weight_zero_are_left_out_and_counted():
    result = rfbias.audit(FRAME, X + Z, weights=WEIGHTS - 1, refits=0, **QUICKLY)
    assert result.table.dataset.rows == 225 and "75 rows of weight 0" in result.methods


@pytest.mark.parametrize(("kinds", "is_said"), [(3, True), (2, False)])
def test_competing_events_make_the_hazards_cause_specific(kinds, is_said):
    frame = FRAME.assign(ending=np.array(["censored", "relapse", "death"])[ROW % kinds])
    result = rfbias.audit(frame, EXIT, event="ending=relapse", refits=0, **QUICKLY)
    assert ("cause-specific" in result.methods) == is_said


def with_one(values, bad):
    return np.where(ROW == 7, bad, values)


@pytest.mark.parametrize("function", [rfbias.audit, rfbias.importance])
@pytest.mark.parametrize(
    ("y", "design", "message"),
    [
        (Z, {"weights": with_one(WEIGHTS, -1)}, "is negative in 1 row"),
        (Z, {"weights": with_one(WEIGHTS, np.nan)}, "is missing"),
        (Z, {"weights": 0 * WEIGHTS}, "is 0 in every row"),
        (Z, {"weights": ["a", "b"] * 150}, "must hold numbers"),
        (COUNTS, {"exposure": with_one(EXPOSURE, 0)}, "is 0 or less"),
        (with_one(COUNTS, 0.5), {"exposure": EXPOSURE}, "must be a count.* It is 0.5"),
        (2 * EXPOSURE, {"exposure": EXPOSURE}, "the same rate"),
        (EXIT, {"exposure": EXPOSURE, "event": SEEN}, "give only one"),
        (EXIT, {"entry": ENTRY}, "needs event"),
        (EXIT, {"entry": with_one(ENTRY, EXIT), "event": SEEN}, "is not before the target"),
        (ROW + 0.5, {"entry": ROW, "event": SEEN}, "No other row is at risk"),
    ],
)
def test_bad_values_are_refused(function, y, design, message):
    with pytest.raises(InputError, match=message):
        function(FRAME, y, **design)


@pytest.mark.parametrize("test", ["quick", "refit", "pimp"])
@pytest.mark.parametrize("given", ["w", WEIGHTS])
@pytest.mark.parametrize("role", ["weights", "exposure", "entry"])
def test_permutation_tests_refuse_rows_that_cannot_be_shuffled(test, given, role):
    with pytest.raises(InputError, match=f"shuffles rows, which is not valid with {role}"):
        rfbias.audit(FRAME.assign(w=WEIGHTS), COUNTS, test=test, **{role: given})


@pytest.mark.parametrize(
    ("name", "values", "y", "offer"),
    [
        ("sample_weight", WEIGHTS, Z, "--weights"),
        ("WTMEC2YR", 1000 * WEIGHTS, Z, "--weights"),
        ("weight", WEIGHTS / WEIGHTS.mean(), Z, "--weights"),
        ("weight", 60 + WEIGHTS, Z, ""),
        ("birth_weight", WEIGHTS, Z, ""),
        ("person_years", EXPOSURE, COUNTS, "--exposure"),
        ("exposure", 2 + Z, COUNTS, ""),
        ("exposure", EXPOSURE, EXPOSURE + Z, ""),
        ("start", ENTRY, EXIT, "--entry"),
        ("t1", ENTRY, EXIT, "--entry"),
        ("start", 1990 + ENTRY, EXIT, ""),
    ],
)
def test_an_option_is_offered_only_where_a_column_looks_like_it(name, values, y, offer):
    event = {"event": SEEN} if y is EXIT else {}
    table = table_from_frame(FRAME.assign(**{name: values}), y, ReadingOptions(), **event)
    offers = [check.option for check in design_checks(table)]
    assert offers == ([f"{offer} {name}"] if offer else [])
