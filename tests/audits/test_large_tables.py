"""A table too large to test whole gives the answer that all of it would. The limit is lowered."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import designs
import rfbias
from calibration import audited
from large_tables import DESIGNS
from rfbias.audits import effects, skill
from rfbias.inference import sizes
from rfbias.inference.residual.answers import ask
from rfbias.inference.residual.matrices import indicators
from rfbias.inference.residual.projection import Projection
from rfbias.tables import sampling
from rfbias.tables.sampling import stratified_sample
from rfbias.tables.target import Target

ROWS, MOST = 30_000, 3000


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(sizes, "MOST_TESTED_ROWS", MOST)
    monkeypatch.setattr(effects, "MOST_FITTED_ROWS", MOST)


@pytest.mark.parametrize("seed", range(10))
def test_a_sample_has_its_size_keeps_rare_classes_and_weighs_up_to_the_table(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(classes := rng.integers(2, 30), 5000, p=rng.dirichlet([0.3] * classes))
    whole = designs.table({"row": np.arange(5000)}, designs.factor(labels))
    sample, counts = stratified_sample(whole, 777), np.bincount(whole.target.labels)
    assert sample.rows == len(np.unique(sample.values)) == 777
    kept = np.bincount(sample.target.labels)
    assert (kept >= np.minimum(counts, 777 // 2 // len(counts))).all()
    weighted = np.bincount(sample.target.labels, sample.target.weights)
    assert weighted / 777 == pytest.approx(counts / 5000, abs=2e-3)


def test_a_series_is_sampled_from_end_to_end_and_keeps_its_early_positives():
    time = np.random.default_rng(0).permutation(ROWS) * 1.0
    whole = designs.table({"time": time}, (time < 3000) & (time % 40 == 0), time=time)
    sample = stratified_sample(whole, MOST)
    assert sample.target.values.sum() == 75 and sample.time.max() > 0.8 * ROWS


def test_a_weighted_projection_is_weighted_least_squares():
    rng = np.random.default_rng(0)
    controls, values, codes = (
        rng.normal(size=(80, 3)) / 9,
        rng.normal(size=(80, 2)),
        np.arange(80) % 5,
    )
    weights = rng.dirichlet(np.ones(80)) * 80
    projection = Projection.of(80, weights).extended(controls, indicators(codes))
    design = np.column_stack([np.eye(5)[codes], controls])
    hat = design @ np.linalg.solve(design.T * weights @ design, design.T * weights)
    assert projection.residuals(values) == pytest.approx(values - hat @ values, abs=1e-6)
    written_out = Projection.of(80, weights).extended(design / 9)
    assert written_out.leverage == pytest.approx(hat.diagonal())


@pytest.mark.slow
@pytest.mark.parametrize("name", DESIGNS)
def test_a_sample_gives_the_whole_tables_sizes_and_finds_the_effect(name):
    tables = [DESIGNS[name](np.random.default_rng(seed), ROWS) for seed in range(4)]
    found = [
        ask(stratified_sample(whole, 2 * MOST), [], only=["x"])[0].addition for whole in tables
    ]
    expected = np.mean([ask(whole, [], only=["x"])[0].addition.share.value for whole in tables])
    assert np.mean([each.share.value for each in found]) == pytest.approx(expected, rel=0.25)
    assert all(each.p_value < 0.01 for each in found)


@pytest.mark.slow
@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("name", DESIGNS)
def test_false_alarms_in_a_sample_stay_near_the_level(name):
    found = pd.concat([audited(DESIGNS[name](np.random.default_rng(s), ROWS)) for s in range(6)])
    alarms = found.drop("x")["adds_p_value"] <= 0.05
    assert stats.binom.sf(alarms.sum() - 1, len(alarms), 0.05) > 0.005


@pytest.mark.slow
@pytest.mark.usefixtures("small_limits")
def test_the_summary_counts_the_rows_tested_and_effects_are_the_tables():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"flag": rng.random(ROWS) < 0.3, "noise": rng.normal(size=ROWS)})
    y = rng.random(ROWS) < np.where(X["flag"], 0.02, 0.002)
    found = rfbias.audit(X, y, trees=20)
    summary = " ".join(repr(found).split())
    assert all("tests used 3,000 of the 30,000 rows" in text for text in (summary, found.methods))
    assert found.variables.loc["flag", "verdict"] == "matters"
    flagged = found.effects.query("value == 'True'").iloc[0]
    odds = pd.Series(y).groupby(X["flag"]).agg(lambda c: c.sum() / (~c).sum())
    assert flagged["rows"] == X["flag"].sum()
    assert [flagged["effect"], flagged["unadjusted"]] == pytest.approx(
        [odds[True] / odds[False]] * 2, rel=0.1
    )


@pytest.mark.slow
@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("has_room", [True, False])
def test_a_rare_exposures_risk_is_the_tables_or_is_not_given(has_room, monkeypatch):
    monkeypatch.setattr(sampling, "_CERTAIN_SHARE", 0.1 if has_room else 0)
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"age": rng.normal(size=ROWS), "carrier": np.arange(ROWS) < 12})
    y = (rng.random(ROWS) < 0.01) & ~X["carrier"] | (X.index < 4)
    effect = rfbias.audit(X, y, trees=20, refits=0).effects.query("value == 'True'").iloc[0]
    assert effect["rows"] == 12
    if has_room:
        assert effect["effect"] == pytest.approx(0.5 / (0.01 / 0.99), rel=0.2)
    else:
        assert np.isnan(effect["effect"])


def test_concordance_keeps_rare_events(monkeypatch):
    rng = np.random.default_rng(2)
    risk = rng.normal(size=4000)
    death = rng.exponential(300, 4000) / np.exp(risk)
    given = Target.censored(np.minimum(death, 1), 1.0 * (death < 1)), risk, np.arange(4000)
    whole = skill.concordance(*given)
    monkeypatch.setattr(skill, "MOST_COMPARED_ROWS", 400)
    assert skill.concordance(*given) == pytest.approx(whole, abs=0.03)


@pytest.mark.slow
def test_the_skill_is_of_all_rows_so_a_subjects_other_rows_inform_it(monkeypatch):
    monkeypatch.setattr(sizes, "MOST_FOREST_ROWS", 1000)
    rng, groups = np.random.default_rng(4), np.arange(8000) // 8
    X = pd.DataFrame(rng.normal(size=(8000, 2)), columns=["a", "b"])
    y = X["a"] + 2 * rng.normal(size=1000)[groups] + rng.normal(size=8000)
    found = rfbias.audit(X, y, groups=groups, trees=20, refits=0)
    # Seven other rows leave the noise, and 4 / 29 of the subject's variance, out of 6.
    expected = 1 - (1 + 4 / 29) / 6
    assert found.skills["R\N{SUPERSCRIPT TWO} for new rows"].value == pytest.approx(
        expected, abs=0.03
    )


@pytest.mark.slow
def test_the_skill_of_a_sample_of_many_unequal_classes_is_the_tables(monkeypatch):
    monkeypatch.setattr(sizes, "MOST_OUTPUTS", 14 * MOST)
    rng = np.random.default_rng(4)
    flag = rng.random(ROWS) < 0.1
    chances = np.where(flag[:, None], np.r_[0.09, [0.07] * 13], np.r_[0.987, [0.001] * 13])
    y = (chances.cumsum(axis=1)[:, :-1] < rng.random((ROWS, 1))).sum(axis=1)
    X = pd.DataFrame({"flag": flag, "noise": rng.normal(size=ROWS)})
    found = rfbias.audit(X, pd.Categorical(y), trees=20, refits=0)
    assert "stratified sample of 3,000 rows" in found.methods
    truth = np.eye(14)[y]
    expected = 1 - ((truth - chances) ** 2).mean(axis=0).sum() / truth.var(axis=0).sum()
    assert found.skill.low < expected < found.skill.high
