"""`rfbias.audit`: verdicts, invariances, things to check, and the page."""

import numpy as np
import pandas as pd
import pytest

import designs
import rfbias
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.overlap import find_sets
from rfbias.tables.frames import to_dataset

QUICKLY = {"trees": 100, "refits": 199}
ROWS = 400


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "dose": rng.normal(size=ROWS),
            "smoker": rng.choice(["no", "yes"], ROWS),
            "postcode": [f"p{code}" for code in rng.integers(90, size=ROWS)],
            "height": np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(size=ROWS)),
            "ward": rng.choice(list("abc"), ROWS),
            "constant": 1,
            "record": [f"r{row}" for row in range(ROWS)],
        }
    )
    risk = 1.5 * X["dose"] + 1.5 * (X["smoker"] == "yes") + rng.logistic(size=ROWS)
    return X, pd.Series(np.where(risk > 0.75, "ill", "well"), name="outcome")


@pytest.fixture(scope="module")
def result(table):
    return rfbias.audit(*table, **QUICKLY)


def options_offered(audit):
    return [check.option for check in audit.checks]


def test_verdicts_tell_signal_from_many_levels(result):
    assert result.variables["verdict"].to_dict() == {
        "dose": "matters",
        "smoker": "matters",
        "postcode": "only looks important",
        "height": "no evidence",
        "ward": "no evidence",
        "constant": "left out",
        "record": "left out",
    }
    assert result.variables["score"].idxmax() == "dose"
    assert result.variables.loc["postcode", "gini"] > result.variables.loc["smoker", "gini"]
    assert result.skill.low > 0


def test_column_order_level_names_and_threads_change_no_number(table, result):
    X, y = table
    renamed = X.iloc[:, ::-1].assign(
        smoker=X["smoker"].map({"no": "z", "yes": "a"}), postcode="q" + X["postcode"].str[::-1]
    )
    other = rfbias.audit(renamed, y.map({"ill": "z", "well": "a"}), threads=2, **QUICKLY)
    # Names decide which level and class an effect is of.
    effects = ["effect", "effect_low", "effect_high"]
    found, expected = (
        each.variables.loc[X.columns].drop(columns=[*effects, "effect_of"])
        for each in (other, result)
    )
    pd.testing.assert_frame_equal(found, expected, check_exact=True, check_names=False)
    sizes = [np.log(each.variables["effect"][X.columns]).abs() for each in (other, result)]
    pd.testing.assert_series_equal(*sizes, check_names=False)


def test_a_shuffled_target_confirms_nothing_even_in_a_sorted_file(table):
    X, y = table
    audit = rfbias.audit(X, np.sort(y.to_numpy()), **QUICKLY)
    assert "matters" not in set(audit.variables["verdict"])
    assert not audit.skill.low > 0


def test_without_refits_the_scores_are_the_same_and_nothing_is_claimed(table, result):
    variables = rfbias.audit(*table, trees=100, refits=0).variables
    pd.testing.assert_series_equal(variables["score"], result.variables["score"])
    assert variables["p_value"].isna().all()
    assert set(variables["verdict"]) == {"not tested", "left out"}


def test_duplicates_both_matter_but_add_only_as_a_set(table):
    X, y = table
    variables = rfbias.audit(X.assign(twin=2 * X["dose"]), y, **QUICKLY).variables
    twins = variables.loc[["dose", "twin"]]
    assert set(twins["verdict"]) == {"matters"}
    assert "'twin'" in variables.loc["dose", "note"]
    assert (twins["adds_low"] <= 0).all() and (twins["joint_adds_low"] > 0).all()


def test_declared_dummies_are_judged_as_one(table):
    X, y = table
    dummies = pd.get_dummies(X[["dose", "ward"]])
    variables = rfbias.audit(dummies, y, together={"ward": ["ward_*"]}, **QUICKLY).variables
    assert variables["set"].tolist() == ["", "ward", "ward", "ward"]
    assert variables["p_value"].iloc[1:].nunique() == 1
    with pytest.raises(rfbias.InputError, match="Did you mean 'dose'"):
        rfbias.audit(dummies, y, together={"x": ["dosee"]})


def test_overlap_needs_more_than_a_rare_level_in_common_and_does_not_chain():
    rng = np.random.default_rng(1)
    unknown, grade = rng.random(2000) < 0.02, rng.integers(8, size=2000)
    a, c = rng.normal(size=(2, 2000))
    X = pd.DataFrame({"grade": grade, "grade_name": np.array(list("hcagbfde"))[grade]})
    X["loan"], X["house"] = np.where(unknown, "?", rng.choice(["y", "n"], (2, 2000)))
    X = X.assign(a=a, between=2 * a + c, c=1.1 * a + 2 * c)
    subject = Inquiry.of(to_dataset(X, rng.normal(size=2000)), seed=0)
    leader = dict(zip(subject.dataset.names, find_sets(subject, {}, {})["leader"], strict=True))
    assert leader["grade"] == leader["grade_name"]
    assert leader["loan"] != leader["house"]
    assert leader["a"] != leader["c"] and leader["between"] in (leader["a"], leader["c"])


def test_leaks_and_identifiers_are_flagged_with_their_option(table):
    X, y = table
    order, ill = np.argsort(y.to_numpy(), kind="stable"), y == "ill"
    leaky = X.assign(bill=ill + X["dose"] / 100, scan=X["height"].where(ill))
    leaky = leaky.iloc[order].assign(**{"row no": np.arange(ROWS)})
    checks = rfbias.audit(leaky, y.iloc[order], **QUICKLY).checks
    for name, words in {"bill": "on its own", "scan": "missing", "'row no'": "row number"}.items():
        assert any(f"--drop {name}" in c.option and words in c.message for c in checks)


def test_a_clean_table_raises_no_warning(result):
    assert not result.checks


@pytest.mark.slow
def test_tiny_classes_are_named(table):
    X, y = table
    audit = rfbias.audit(X, y.mask(y.index < 3, "odd one"), trees=20, refits=0)
    assert options_offered(audit) == ["--missing 'outcome=odd one'"]


@pytest.mark.slow
def test_groups_stop_a_subjects_fingerprint_from_counting():
    rng = np.random.default_rng(2)
    subject = np.repeat(np.arange(40), 10)
    X = pd.DataFrame(rng.normal(size=(40, 3))[subject]).assign(dose=rng.normal(size=400))
    y = 2 * rng.normal(size=40)[subject] + X["dose"]
    assert (rfbias.audit(X, y, independent=True, **QUICKLY).variables["verdict"] == "matters").all()
    for groups in (subject, None):
        verdicts = rfbias.audit(X, y, groups=groups, **QUICKLY).variables["verdict"]
        assert verdicts[verdicts == "matters"].index.tolist() == ["dose"]


def test_the_targets_unit_changes_no_p_value_and_absurd_ones_are_refused(table):
    X = table[0][["dose", "height"]]
    y = X["dose"] + np.random.default_rng(4).normal(size=ROWS)
    first, *others = (
        rfbias.audit(X, y * unit, test="refit", trees=20, refits=99).variables["p_value"].tolist()
        for unit in (1, 2.0**200, 2.0**-200)
    )
    assert others == [first, first] and first[0] == 0.01 < first[1]
    with pytest.raises(rfbias.InputError, match="Rescale"):
        rfbias.audit(X, y * 1e200)


@pytest.mark.slow
def test_a_lone_signal_in_a_wide_table_survives_adjustment():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(100, 600))
    variables = rfbias.audit(X, X[:, 7] + rng.normal(size=100) > 0, trees=50).variables
    assert variables.index[variables["verdict"] == "matters"].tolist() == ["x7"]
    assert variables["score"].idxmax() == "x7"


@pytest.mark.parametrize("classes", [3, 8])
def test_a_target_of_few_whole_numbers_shows_one_classs_marker_and_a_trend(classes):
    rng = np.random.default_rng(5)
    y = rng.integers(classes, size=600)
    X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["marker", "trend", "noise"])
    X["marker"] += y == classes // 2
    X["trend"] += 0.2 * (y - y.mean()) / y.std()
    audit = rfbias.audit(X, y, **QUICKLY)
    assert (audit.variables["verdict"] == "matters").tolist() == [True, True, False]
    assert not audit.checks


def test_the_interval_for_the_skill_ends_below_all_of_the_error():
    x = np.repeat(np.arange(10.0), 3) ** 3
    assert 0 < rfbias.audit(x[:, None], x + x.argsort() % 2, refits=0).skill.high < 1


def test_an_option_for_reading_files_is_refused_for_a_frame(table):
    with pytest.raises(rfbias.InputError, match=r"encoding.*rfbias\.importance"):
        rfbias.audit(*table, encoding="onehot")


def test_unadjusted_effects_are_the_observed_odds(table, result):
    X, y = table
    effects = result.effects.set_index(["variable", "value"])
    smoking = effects.loc[("smoker", "yes")]
    odds = (y == smoking["outcome"]).groupby(X["smoker"]).agg(lambda c: c.sum() / (~c).sum())
    assert smoking["unadjusted"] == pytest.approx(odds["yes"] / odds["no"], rel=0.03)
    assert effects["rows"][("height", "(missing)")] == X["height"].isna().sum()


@pytest.mark.slow
def test_the_page_states_the_verdicts_and_never_claims_no_effect(result, tmp_path):
    result.save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "2 add to what the others say about “outcome”" in page and "approximate" in page
    assert "“postcode” only looks important" in page and page.count("data:image/png") == 3
    assert "no effect" not in page.lower() and "http" not in page.split("base64")[0]


@pytest.mark.slow
def test_sets_do_not_depend_on_the_order_of_the_rows():
    rng = np.random.default_rng(0)
    chain = designs.correlated(rng, 300, 0.8 ** abs(np.subtract.outer(range(12), range(12))))
    X, y = pd.DataFrame(chain.T), pd.Series(rng.normal(size=300))
    found = {
        tuple(rfbias.audit(X.iloc[rows], y.iloc[rows], refits=0, trees=20).variables["set"])
        for rows in (rng.permutation(300) for _ in range(4))
    }
    assert len(found) == 1 and any(*found)


def test_an_error_in_one_stage_ends_an_audit_on_several_threads(monkeypatch):
    def fail(*_, **__):
        raise MemoryError

    monkeypatch.setattr("rfbias.audits.overlap.find_sets", fail)
    X = np.random.default_rng(0).normal(size=(50, 3))
    with pytest.raises(MemoryError):
        rfbias.audit(X[:, 1:], X[:, 0], trees=20, threads=2)
