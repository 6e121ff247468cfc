"""From Python to a paper: the worked examples, figures, one's own model and the selector."""

import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

import rfbias
from rfbias.audits.config import Arguments
from rfbias.audits.skill import area_under_curve
from rfbias.presentation.fonts import families_for
from rfbias.tables.target import Target
from running import ROOT

pytestmark = pytest.mark.usefixtures("folder")

EXAMPLES = re.findall("```python\n(.*?)```", (ROOT / "docs/examples.md").read_text(), re.S)


def worked(example, table):
    exec(EXAMPLES[example], names := {"table": table})
    return names


@pytest.mark.slow
def test_the_cohort_example():
    rng = np.random.default_rng(0)
    age, marker, noise = rng.normal(size=(3, 400))
    death, end = rng.exponential(size=400) / np.exp(age - marker), rng.exponential(2, 400)
    table = pd.DataFrame({"age": age, "sex": rng.choice(["f", "m"], 400), "marker": marker})
    found = worked(0, table.assign(grey=age + noise, days=np.minimum(death, end), died=death < end))
    assert found["adding"]["direction"].to_dict() == {"marker": "down"}
    assert Path("cohort/figures/adds.pdf").read_bytes().startswith(b"%PDF")
    assert pd.read_csv("cohort/figures/adds.csv")["variable"].tolist() == ["marker", "grey"]
    assert all(
        word in found["result"].methods for word in ("adjusted for age and sex", "Cox DR (1972)")
    )


@pytest.mark.slow
def test_the_omics_example():
    rng = np.random.default_rng(1)
    case, rates = rng.random(120) < 0.6, rng.lognormal(size=(120, 150))
    rates[case, :2] *= [8, 1 / 12]
    found = worked(1, pd.DataFrame(rng.poisson(3 * rates)).add_prefix("otu").assign(case=case))
    directions = found["result"].variables["direction"]
    assert directions[["otu0", "otu1"]].tolist() == ["up", "down"]
    assert found["accuracy"].mean() > 0.8 and Path("taxa.svg").exists()


@pytest.mark.slow
def test_the_boosted_model_example():
    rng = np.random.default_rng(2)
    table = pd.DataFrame(
        {"id_hash": rng.random(500), **{n: rng.integers(2, size=500) for n in "abc"}}
    )
    found = worked(2, table.assign(churned=rng.random(500) < 0.2 + 0.4 * table["a"]))
    ((name, row),) = found["misleading"].iterrows()
    assert name == "id_hash" and row["model_shuffled"] == pytest.approx(
        row["model_importance"], 0.2
    )


@pytest.fixture(scope="module")
def shapes():
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.normal(size=(800, 6)), columns=["up", "bend", "p", "q", "<b>$x$", "age"])
    X = X.assign(ward=rng.choice(list("abc"), 800), flag=rng.integers(2, size=800))
    X["masked"] = X["age"] + rng.normal(size=800) / 2
    y = X.eval("up + bend ** 2 + p * q + 3 * age - masked - flag") + (X["ward"] == "a")
    return X, y + rng.normal(size=800)


@pytest.fixture(scope="module")
def result(shapes):
    return rfbias.audit(*shapes, trees=20)


def test_directions_are_given_the_others(result):
    assert result.variables["direction"].drop("<b>$x$").to_dict() == {
        **dict.fromkeys(["up", "age"], "up"),
        **dict.fromkeys(["masked", "flag"], "down"),
        **dict.fromkeys(["p", "q"], "with another column"),
        "bend": "curved",
        "ward": "by level",
    }


def test_an_effect_given_the_others_can_reverse_the_observed_one(result):
    highest = result.effects.query("variable == 'masked'").iloc[-1]
    assert highest["unadjusted_low"] > 0 > highest["high"]
    assert result.variables["effect"]["flag"] == pytest.approx(-1, abs=0.3)


@pytest.mark.slow
def test_saving_writes_figures_with_their_data_and_spares_another_audit(shapes, result):
    result.save("out")
    assert rfbias.read_results("out/variables.parquet")["direction"].tolist()[0] == "up"
    assert set(pd.read_csv("out/figures/effects.csv")["partner"].dropna()) <= {"p", "q"}
    assert "<b>$" not in Path("out/report.html").read_text() + result._repr_html_()
    with pytest.raises(rfbias.InputError, match="holds the results"):
        rfbias.audit(shapes[0][:100], shapes[1][:100], trees=20).save("out")
    assert (len(result.plot().texts), len(result.plot(titles=False).texts)) == (2, 0)


def test_a_pipelines_features_are_traced_to_their_columns_and_the_model_is_untouched(shapes):
    X, y = shapes[0][["up", "ward", "age"]], shapes[1]
    encode = make_column_transformer((OneHotEncoder(), ["ward"]), remainder="passthrough")
    model = make_pipeline(encode, RandomForestRegressor(5, random_state=0))
    found = rfbias.audit(X, y, model=model, trees=20).variables["model_importance"]
    assert not hasattr(model[-1], "estimators_")
    own = model.fit(X, y)[-1].feature_importances_
    assert found.tolist() == pytest.approx([own[3], own[:3].sum(), own[4]])


@pytest.mark.slow
def test_the_selector_passes_scikit_learns_checks():
    statuses = [check["status"] for check in check_estimator(rfbias.Selector())]
    assert statuses.count("passed") > 35


def test_the_selector_takes_factors_and_keeps_names(shapes):
    selector = rfbias.Selector("adds").set_output(transform="pandas")
    assert list(selector.fit_transform(*shapes)) == [n for n in shapes[0] if n != "<b>$x$"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["grades", "times", "gaps"])
def test_the_selector_gives_the_audits_p_values_and_verdicts(shapes, kind):
    X, y = shapes
    X = X.assign(**{"Unnamed: 0": y.argsort().argsort()})
    y = {
        "grades": np.digitize(y, [-3, 0, 2, 5]),
        "times": np.rec.fromarrays([np.arange(800) % 3 > 0, np.exp(y)], names=["cens", "days"]),
        "gaps": y.where(y.index % 5 > 0),
    }[kind]
    variables = rfbias.audit(X, y, trees=20).variables.loc[X.columns]
    selector = rfbias.Selector().fit(X, y)
    pd.testing.assert_frame_equal(
        selector.p_values_, variables[selector.p_values_.columns], check_names=False
    )
    kept = selector.get_feature_names_out().tolist()
    assert kept == variables.index[variables["verdict"] == "matters"].tolist()
    assert "age" in kept and "Unnamed: 0" not in kept


def test_the_selector_can_settle_what_the_audit_asks(shapes):
    X, y = shapes[0], shapes[1].where(shapes[1].index > 5, -999).rename("y")
    with pytest.raises(rfbias.InputError, match=r"missing=\['y=-999'\].*audit_params"):
        rfbias.Selector().fit(X, y)
    assert rfbias.Selector(audit_params={"missing": ["y=-999"]}).fit(X, y).support_[0]


def test_the_area_under_the_curve_is_scikit_learns():
    rng = np.random.default_rng(4)
    truth = rng.random(300) < 0.2
    guess = rng.integers(5, size=300) + truth
    found = area_under_curve(Target.of(1.0 * truth, 2), guess[None], np.arange(300))
    draws = [roc_auc_score(truth[rows], guess[rows]) for rows in rng.integers(300, size=(300, 300))]
    assert found.value == pytest.approx(roc_auc_score(truth, guess))
    assert found.high - found.value == pytest.approx(1.96 * np.std(draws), rel=0.2)


def test_importance_takes_sparse_matrices_and_groups():
    rng = np.random.default_rng(5)
    subject = np.arange(30).repeat(10)
    X, y = rng.normal(size=(30, 3))[subject], rng.normal(size=30)[subject]
    plain = rfbias.importance(X, y, trees=50)
    pd.testing.assert_frame_equal(rfbias.importance(sparse.csr_array(X), y, trees=50), plain)
    grouped = rfbias.importance(X, y, trees=50, groups=subject)
    assert grouped["permutation"].mean() < plain["permutation"].mean() / 3
    with pytest.raises(rfbias.InputError, match="limit"):
        rfbias.importance(sparse.csr_array((10**6, 10**4)), y)


def test_permutation_per_class_is_within_noise_of_rs():
    table = pd.read_csv(ROOT / "tests/fixtures/mixed.csv")
    X, y = table.iloc[:, :8], table["three_class"]
    settings = {"trees": 250, "per_class": True, "task": "classification"}
    ours = pd.concat(
        [rfbias.importance(X, y, "permutation", seed=s, **settings) for s in range(40)]
    )
    answers = pd.read_csv(ROOT / "tests/fixtures/r_answers.csv")
    answers = answers[answers["measure"].str.contains("[", regex=False)]
    assert len(answers) == 24
    for row in answers.itertuples():
        error = row.sd * (2 / row.forests) ** 0.5
        assert ours.loc[row.variable, row.measure].mean() == pytest.approx(row.mean, abs=4 * error)


def test_the_signature_has_every_option_with_its_default():
    parameters = inspect.signature(rfbias.audit).parameters
    of_files = {"encoding", "separator", "sheet", "header", "transpose", "join"}
    for name in Arguments.model_fields.keys() - of_files - {"figure_format", "no_titles"}:
        assert (parameters[name].default or None) == (Arguments.model_fields[name].default or None)


def test_a_letter_that_our_font_lacks_gets_another():
    assert families_for("age") == ["DejaVu Sans"]
    assert len(families_for("\N{MATHEMATICAL BOLD SCRIPT CAPITAL A}")) == 2
