"""Rows that depend on each other, and rows that only look so."""

import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import designs
import rfbias
from calibration import hits, is_named
from dependent_rows import DEPENDENT, INDEPENDENT, maps
from rfbias.audits.config import parse_audit
from rfbias.audits.plan import plan_audit
from rfbias.audits.run import run_plan
from rfbias.inference.dependence.finding import with_found_structure

QUICKLY = {"trees": 20}


def signs_of(table):
    return [sign.kind for sign in with_found_structure(table)[1].signs]


def mattering(found):
    return sorted(found.variables.index[found.variables["verdict"] == "matters"])


def clustered_noise(rng, subject, count=4):
    levels = rng.normal(size=(subject.max() + 1, count))[subject]
    return pd.DataFrame(levels + rng.normal(size=levels.shape) / 2).add_prefix("noise")


@pytest.mark.slow
@pytest.mark.parametrize("name", DEPENDENT)
def test_without_options_noise_does_not_matter_and_a_real_effect_does(name):
    found = hits(DEPENDENT[name], 8)["p_adjusted"]
    assert found[is_named(found, ("noise", "null"))].mean() <= 0.07
    assert found[is_named(found, ("x",))].mean() >= 0.75


@pytest.mark.slow
@pytest.mark.parametrize("name", INDEPENDENT)
def test_sorting_chance_repeats_and_ordinary_factors_are_no_dependence(name):
    tables = (INDEPENDENT[name](np.random.default_rng(seed)) for seed in range(20))
    assert sum(bool(signs_of(table)) for table in tables) <= 1


def test_a_measurement_whose_rare_values_are_less_certain_names_no_subjects():
    rng = np.random.default_rng(0)
    seconds = rng.lognormal(5.2, 0.9, 4000).round()
    y = designs.coin(rng, 2.2 * np.log(seconds / 700))
    table = designs.table({"seconds": seconds, "noise": rng.normal(size=4000)}, y)
    assert not signs_of(table)


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_verdict_that_needs_independent_rows_is_cannot_tell_with_the_way_to_settle_it(walks):
    found, plain = (rfbias.audit(*walks, independent=flag, **QUICKLY) for flag in (False, True))
    misled = plain.variables.index[plain.variables["verdict"] == "matters"].drop("driver")
    assert len(misled) and (found.variables.loc[misled, "verdict"] == "cannot tell").all()
    assert found.variables.loc[misled, "note"].str.contains("time='rows'.*independent=True").all()
    assert found.variables.loc["driver", "verdict"] == "matters" and plain.dependence is None


@pytest.mark.slow
def test_advice_that_is_followed_in_the_same_folder_ends_the_doubt(walks, tmp_path):
    walks[0].assign(y=walks[1]).to_csv(tmp_path / "walks.csv", index=False)
    settings = {"file": str(tmp_path / "walks.csv"), "target": "y", "out": str(tmp_path / "out")}
    verdicts = []
    for said in ({}, {"time": "rows"}):
        run_plan(plan_audit(parse_audit(settings | said | QUICKLY)), 1)
        verdicts.append(set(pd.read_csv(tmp_path / "out" / "variables.csv")["verdict"]))
    assert "cannot tell" in verdicts[0] - verdicts[1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["places", "two groupings", "years"])
def test_the_advice_is_a_command_that_gives_the_same_answer_and_no_more_advice(kind, tmp_path):
    rng = np.random.default_rng(0)
    first, second = np.divmod(np.arange(320), 16)
    X = clustered_noise(rng, second)
    y = 2 * rng.normal(size=20)[first] + 2 * rng.normal(size=16)[second] + rng.normal(size=320)
    said = {
        "places": {"site lon": first / 10, "site lat": second / 10},
        "two groupings": {"subject": first, "item_id": second},
        "years": {"firm": first, "year": 2000 + second},
    }
    X = X.assign(**said[kind])
    found = rfbias.audit(X, y, **QUICKLY)
    X.assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    words = ["audit", tmp_path / "table.csv", "--target", "y", "--trees", "20", "--out", tmp_path]
    command = [sys.executable, "-m", "rfbias", *words, *shlex.split(found.dependence.option)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    declared = pd.read_csv(tmp_path / "variables.csv")["p_value"]
    assert "--independent" not in done.stdout
    assert declared.tolist() == pytest.approx(
        found.variables["p_value"].tolist(), nan_ok=True, rel=1e-3
    )


@pytest.mark.slow
def test_a_declared_time_settles_it_in_any_order_of_the_rows(walks):
    X, y = walks
    in_order = rfbias.audit(X, y, time="rows", **QUICKLY).variables
    assert "cannot tell" not in set(in_order["verdict"])
    assert in_order.index[in_order["verdict"] == "matters"].tolist() == ["driver"]
    rows = np.random.default_rng(0).permutation(300)
    shuffled = rfbias.audit(X.assign(day=X.index).iloc[rows], y.iloc[rows], time="day", **QUICKLY)
    found = shuffled.variables["p_value"].drop("day")
    assert np.log(found).tolist() == pytest.approx(np.log(in_order["p_value"]).tolist(), rel=1e-3)


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("label", ["number", "text", "prefix"])
def test_subjects_under_a_strong_trend_are_found_and_treated_as_declared(label):
    rng = np.random.default_rng(0)
    calf, week = np.divmod(np.arange(400), 10)
    labels = {"number": calf + 101, "text": [f"c{c}" for c in calf]}
    labels["prefix"] = [f"c{c}-{w}" for c, w in zip(calf, week, strict=True)]
    X = clustered_noise(rng, calf).assign(calf=labels[label], week=week)
    y = 6 * week + 3 * rng.normal(size=40)[calf] + rng.normal(size=400)
    found, declared = (rfbias.audit(X, y, **said, **QUICKLY) for said in ({}, {"group": "calf"}))
    assert mattering(found) == ["week"] and found.dependence.option == "--group calf"
    pd.testing.assert_frame_equal(
        *(a.variables.drop(columns=["note", "kind"]) for a in (found, declared))
    )
    assert declared.dependence is None and found.skills == declared.skills


@pytest.mark.parametrize("has_identifier", [False, True])
def test_a_whole_number_that_is_measured_once_a_subject_stays_a_predictor(has_identifier):
    rng = np.random.default_rng(0)
    subject = np.arange(60).repeat(4)
    grams = rng.integers(100, 400, 60)[subject]
    columns = {"grams": grams, **clustered_noise(rng, subject)}
    y = grams / 50 + rng.normal(size=60)[subject] + rng.normal(size=240) / 2
    table = designs.table(columns | ({"subject": subject} if has_identifier else {}), y)
    assert "grams" in with_found_structure(table)[1].names


def test_traits_of_few_values_show_their_subjects_in_a_shuffled_file():
    rng = np.random.default_rng(0)
    subject = rng.permutation(400) % 40
    traits = {f"trait{k}": rng.integers(k, size=40)[subject] for k in (2, 10, 100)}
    columns = {**traits, "height": rng.normal(size=40)[subject], "x": rng.integers(100, size=400)}
    table = designs.table(columns, 2 * rng.normal(size=40)[subject] + rng.normal(size=400))
    groups = with_found_structure(table)[1].groups
    assert groups.max() == 39 and len(set(zip(groups, subject, strict=True))) == 40


def test_numbers_that_start_again_at_each_centre_name_subjects_together_with_it():
    rng = np.random.default_rng(1)
    subject = np.arange(80).repeat(4)
    X = pd.DataFrame(rng.integers(2, 30, size=(80, 3))[subject], columns=["age", "dose", "score"])
    X = X.assign(id=subject % 40, centre=subject // 40)
    found = rfbias.audit(X, 2 * rng.normal(size=80)[subject] + rng.normal(size=320), **QUICKLY)
    assert found.dependence.option == "--group id --group centre"


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_few_subjects_give_no_false_verdicts_and_keep_an_effect_within_them(count):
    animal, false = np.arange(count).repeat(50), 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = clustered_noise(rng, animal).assign(animal=animal, dose=rng.normal(size=len(animal)))
        y = X["dose"] + 2 * np.arange(count)[animal] + rng.normal(size=len(animal))
        found = mattering(rfbias.audit(X, y, **QUICKLY))
        assert "dose" in found
        false += len(found) - 1
    assert false <= 3


def test_what_differs_only_among_four_subjects_cannot_be_told():
    rng = np.random.default_rng(0)
    animal = np.arange(4).repeat(50)
    X = pd.DataFrame({"treated": animal > 1, "noise": rng.normal(size=200)})
    found = rfbias.audit(X, animal + rng.normal(size=200), groups=animal, **QUICKLY).variables
    assert found["verdict"]["treated"] == "cannot tell" and "too few" in found["note"]["treated"]
    assert found["verdict"]["noise"] != "cannot tell"


def test_slopes_that_vary_among_eighteen_subjects_are_as_sure_as_their_t_test():
    rng = np.random.default_rng(2)
    subject, days = np.divmod(np.arange(180), 10)
    y = rng.normal(10, 6, 18)[subject] * days + 25 * rng.normal(size=18)[subject]
    y += 25 * rng.normal(size=180)
    slopes = np.polyfit(np.arange(10), y.reshape(18, 10).T, 1)[0]
    found = rfbias.audit(pd.DataFrame({"days": days}), y, groups=subject, **QUICKLY).variables
    expected = stats.ttest_1samp(slopes, 0).pvalue
    assert np.log10(found["adds_p_value"]["days"]) == pytest.approx(np.log10(expected), abs=0.7)


def test_a_relation_between_subjects_alone_is_not_whitened_away():
    rng = np.random.default_rng(3)
    subject, level = np.arange(60).repeat(10), rng.normal(size=(2, 60))
    x = level[0, subject] + rng.normal(size=600)
    y = (level[0] + level[1] / 2)[subject] + rng.normal(size=600) / 10
    assert mattering(rfbias.audit(pd.DataFrame({"x": x}), y, groups=subject, **QUICKLY)) == ["x"]


def test_matched_pairs_are_as_sure_as_a_paired_t_test():
    rng = np.random.default_rng(4)
    pair, case = np.divmod(np.arange(240), 2)
    marker = 3 * rng.normal(size=120)[pair] + case / 2 + rng.normal(size=240)
    X = pd.DataFrame({"marker": marker, "noise": rng.normal(size=240), "pair_id": pair})
    found = rfbias.audit(X, case, group="pair_id", **QUICKLY).variables["p_value"]["marker"]
    expected = stats.ttest_rel(marker[::2], marker[1::2]).pvalue
    assert np.log10(found) == pytest.approx(np.log10(expected), abs=0.7)


@pytest.mark.slow
@pytest.mark.parametrize("is_binary", [False, True])
def test_unrelated_maps_do_not_matter_and_a_real_one_does(is_binary):
    found = hits(lambda rng: maps(rng, rng.random((2, 200)), is_binary=is_binary), 6)["p_adjusted"]
    assert found[is_named(found, ("noise",))].mean() <= 0.07
    assert found[is_named(found, ("x",))].mean() >= (0.5 if is_binary else 0.8)


def test_two_measurements_named_x_and_y_are_no_places():
    rng = np.random.default_rng(5)
    size, error = rng.normal(size=(2, 600)), rng.normal(size=(2, 600)) / 10
    columns = {"x": size[0] + error[0], "y": size[0] + error[1], "weight": size[0] ** 3}
    assert not signs_of(designs.table(columns, np.sin(5 * size[0]) + size[1] / 5))


def test_a_file_nearly_sorted_by_its_columns_is_no_series():
    rng = np.random.default_rng(6)
    values = rng.normal(size=(4, 700)) / 2 + rng.normal(size=700)
    table = designs.table(
        designs.named(values, [1] * 4), values.sum(axis=0) / 8 + rng.normal(size=700)
    )
    assert not signs_of(table.take(np.argsort(values[:2].sum(axis=0) + rng.normal(size=700) / 2)))


def test_rows_made_by_smote_are_left_out():
    rng = np.random.default_rng(7)
    X, y = rng.normal(size=(230, 8)), np.arange(400) < 200
    ends, along = (
        rng.permuted(np.tile(np.arange(30), (170, 1)), axis=1),
        rng.uniform(0.05, 0.95, (170, 1)),
    )
    made = along * X[ends[:, 0]] + (1 - along) * X[ends[:, 1]]
    found = rfbias.audit(np.vstack([made, X]).round(3), y, **QUICKLY)
    assert found.table.rows.tolist() == list(range(170, 400))
    assert "SMOTE" in found.dependence.message and found.auc.low < 0.5


@pytest.mark.slow
def test_stacked_imputations_are_near_copies_and_no_measurement_is_advised():
    false = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, y = np.tile(rng.normal(size=(100, 8)), (5, 1)), np.tile(rng.normal(size=100), 5)
        X = np.where(np.tile(rng.random((100, 8)) < 0.2, (5, 1)), rng.normal(size=X.shape), X)
        found = rfbias.audit(X, y, **QUICKLY)
        assert "near copies" in found.dependence.message and not found.dependence.option
        assert found.skill.value < 0.15 < found.skills["R² for new rows"].low
        false += mattering(found)
    assert len(false) <= 0.05 * 12 * 8


def noise_alarms(draw, seeds):
    """The share of noise columns whose p-value for being related is within 0.05."""
    audits = (
        rfbias.audit(X, y, **said, **QUICKLY)
        for X, y, said in map(draw, map(np.random.default_rng, range(seeds)))
    )
    return np.mean([each.variables["p_value"].filter(like="noise") <= 0.05 for each in audits])


@pytest.mark.slow
@pytest.mark.parametrize("is_declared", [False, True])
@pytest.mark.parametrize("is_crossed", [False, True])
def test_a_second_grouping_is_allowed_for_whether_crossed_or_nested(is_crossed, is_declared):
    def draw(rng):
        first, second = (
            np.arange(400) // 20,
            np.arange(400) % 20 if is_crossed else np.arange(400) // 4,
        )
        X = clustered_noise(rng, first).assign(site_id=first, subject=second)
        y = rng.normal(size=20)[first] + rng.normal(size=100)[second] + rng.normal(size=400)
        return X, y, {"group": ["subject", "site_id"]} if is_declared else {}

    assert noise_alarms(draw, 8) <= 0.13


@pytest.mark.slow
def test_a_panels_years_are_found_beside_its_firms():
    def draw(rng):
        firm, year = np.divmod(np.arange(360), 12)
        y = rng.normal(size=30)[firm] + rng.normal(size=12)[year] + rng.normal(size=360)
        return clustered_noise(rng, year).assign(firm=firm, year=2000 + year), y, {}

    assert noise_alarms(draw, 8) <= 0.13


@pytest.mark.slow
def test_series_with_the_same_seasons_are_not_related_for_that():
    def draw(rng):
        values = np.sin(np.arange(180) * np.pi / 6 + 7 * rng.random((5, 1)))
        values += 0.7 * rng.normal(size=values.shape)
        return pd.DataFrame(values[1:].T).add_prefix("noise"), values[0], {"time": "rows"}

    assert noise_alarms(draw, 10) <= 0.13


@pytest.mark.slow
def test_slopes_that_scatter_about_zero_among_eight_subjects_are_no_effect():
    def draw(rng):
        subject, X = np.arange(8).repeat(30), rng.normal(size=(240, 3))
        y = (X * rng.normal(size=(8, 3))[subject]).sum(axis=1) + rng.normal(size=240)
        return pd.DataFrame(X).add_prefix("noise"), y, {"groups": subject}

    assert noise_alarms(draw, 20) <= 0.13


def test_two_times_cost_no_power():
    x, error = np.random.default_rng(0).normal(size=(2, 240))
    found = rfbias.audit(x[:, None], x / 2 + error, time=np.arange(240) % 2, **QUICKLY)
    assert found.variables["p_value"].iloc[0] < 1e-6


def test_a_file_sorted_by_site_and_then_by_class_is_no_series():
    rng = np.random.default_rng(0)
    size, (site, y) = rng.normal(size=200), rng.random((2, 200)) < 0.5
    table = designs.table({"size": size, "x": size + y / 2, "site": site}, y)
    assert not signs_of(table.take(np.lexsort((size, y, site))))


def test_a_full_factorial_with_replicates_has_no_copies():
    a, b, c = np.random.default_rng(9).integers(3, size=(3, 400))
    columns = {"a": a, "b": b, "c": c, "remainder": (a + b + c) % 3}
    assert not signs_of(designs.table(columns, a + b + c > 3))


def test_skill_is_calibrated_where_one_column_dominates():
    rng = np.random.default_rng(10)
    X = rng.normal(size=(1000, 15))
    y = designs.coin(rng, 40 * X[:, 0])
    best = 1 - np.mean((y - special.expit(40 * X[:, 0])) ** 2) / y.var()
    assert rfbias.audit(X, y, **QUICKLY).skill.value == pytest.approx(best, abs=0.03)
