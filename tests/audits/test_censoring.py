"""Targets that are times, some of them censored."""

from contextlib import nullcontext
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import designs
import rfbias
from rfbias.audits.skill import concordance
from rfbias.inference.residual.answers import ask
from rfbias.inference.residual.families import Times
from rfbias.inference.residual.projection import Projection
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import table_from_frame
from rfbias.tables.target import Target

QUICKLY = {"trees": 50}


@pytest.fixture(scope="module")
def cohort():
    """The year of entry shortens the follow-up and nothing else."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(size=400), "entry": rng.random(400)})
    death, end = rng.exponential(size=400) / np.exp(X["age"]), 2.05 - 2 * X["entry"]
    return X, np.minimum(death, end).rename("days"), (death < end).rename("status")


@pytest.fixture(scope="module")
def result(cohort):
    X, days, status = cohort
    return rfbias.audit(X, days, event=status, **QUICKLY)


def test_what_only_shortens_the_follow_up_does_not_matter(cohort, result):
    X, days, status = cohort
    assert (result.variables["verdict"] == "matters").tolist() == [True, False, False]
    assert 0.65 < result.skill.value < 0.8
    naive = rfbias.audit(X.assign(status=status), days, task="regression", **QUICKLY)
    assert naive.variables.loc["entry", "verdict"] == "matters"
    assert "--target days --event status" in [check.option for check in naive.checks]


@pytest.mark.parametrize(
    ("seen", "censored", "event"),
    [(1, 0, "status"), (2, 1, "status"), ("Dead", "alive", "status"), ("a", "b", "status=A")],
)
def test_every_spelling_of_the_status_gives_the_same(cohort, result, seen, censored, event):
    X, days, status = cohort
    spelt = X.assign(status=np.where(status, seen, censored))
    found = rfbias.audit(spelt, days, event=event, **QUICKLY).variables.loc[["age", "entry"]]
    pd.testing.assert_frame_equal(found, result.variables.drop("status"))


@pytest.mark.parametrize(
    ("name", "seen", "censored"),
    [
        ("CNSR", 0, 1),
        ("cnsr", 0, [1, 2] * 200),
        ("DEATH_EVENT", 1, 0),
        ("diedInHospital", "Yes", "No"),
        ("OS_STATUS", "1:DECEASED", "0:LIVING"),
        ("fstat", True, False),
        ("event_free", "event", "censored"),
    ],
)
def test_a_name_or_values_that_settle_the_event(cohort, name, seen, censored):
    X, days, status = cohort
    X = X.assign(**{name: np.where(status, seen, censored)})
    table = table_from_frame(X, days, ReadingOptions(event=name))
    assert table.dataset.target.times[1].tolist() == status.tolist()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, (1, 0)) for name in ("censored", "event_free", "EventFree", "survival", "living")),
        *((name, (1, 0)) for name in ("still_active", "no_relapse", "vital_status", "vivant")),
        ("death_neg", (1, 0)),
        ("paid_before_default", (1, 0)),
        ("status", ("a", "b")),
        ("survived", ("yes", "no")),
        ("died", (1, 2)),
    ],
)
def test_a_status_that_could_mean_either_is_refused(cohort, name, values):
    X, days, status = cohort
    with pytest.raises(rfbias.InputError, match=f"event='{name}=VALUE'"):
        rfbias.audit(X.assign(**{name: np.where(status, *values)}), days, event=name)


@pytest.mark.parametrize("function", [rfbias.audit, rfbias.importance])
@pytest.mark.parametrize("name", ["CNSR", "alive", "ongoing"])
def test_a_series_may_have_been_turned_round_under_its_old_name(cohort, function, name):
    X, days, status = cohort
    with pytest.raises(rfbias.InputError, match="without a name"):
        function(X, days, event=status.rename(name))
    with pytest.raises(rfbias.InputError, match="suggests the opposite"):
        function(X, np.rec.fromarrays([status, days], names=["censored", "days"]))


def test_the_summary_and_the_methods_say_what_the_event_was(cohort):
    X, days, status = cohort
    found = rfbias.audit(X.assign(CNSR=1 - status), days, event="CNSR", trees=20, refits=0)
    seen = f"= 0, seen in {status.sum()} of 400 rows"
    assert f"The event is “CNSR” {seen}" in " ".join(repr(found).split())
    assert f"The event was CNSR {seen}" in found.methods


@pytest.mark.slow
@pytest.mark.parametrize(
    ("time", "name", "values", "stops"),
    [
        ("futime", "death", (1, 0), True),
        ("OS_MONTHS", "OS_STATUS", (2, 1), True),
        ("AVAL", "CNSR", (0, 1), True),
        ("follow_up_days", "outcome", ("dead", "alive"), True),
        ("TimeOnStudy", "end", ("censored", "transplant"), True),
        ("term_months", "default", (1, 0), False),
        ("duration", "default", (1, 0), False),
        ("Time", "Status", ("bad", "good"), False),
        ("years", "marital_status", (1, 0), False),
        ("Month", "Died", ("yes", "no"), False),
        ("days_in_hospital", "died", (1, 0), False),
    ],
)
def test_only_a_plain_follow_up_time_beside_its_status_stops(cohort, time, name, values, stops):
    X, days, status = cohort
    given = X.assign(**{name: np.where(status, *values)}), days.rename(time)
    refusal = pytest.raises(rfbias.InputError, match=f"event='{name}'.*task='regression'")
    with refusal if stops else nullcontext():
        assert rfbias.audit(*given, trees=20, refits=0).table.dataset.target.kind == "numbers"


def test_an_empty_status_is_called_so(cohort):
    with pytest.raises(rfbias.InputError, match="is empty"):
        rfbias.audit(cohort[0].assign(died=np.nan), cohort[1], event="died")


def test_events_that_all_fall_on_the_last_time_are_refused(cohort):
    X, days, status = cohort
    with pytest.raises(rfbias.InputError, match="no row to compare an event with"):
        rfbias.audit(X, days.mask(status, 9), event=status)


def test_heavy_ties_are_handled_as_by_rs_coxph():
    """From survival's coxph(Surv(times, seen) ~ x), where Breslow's rule gives 0.420."""
    i = np.arange(60)
    x, seen = i * 7 % 10 / 3, 1.0 * (i % 7 > 1)
    target = Target.censored(np.maximum(1.0, i * 5 % 4 + 2 - i * 7 % 10 // 4), seen)
    null_residuals = [-0.36631137, -0.36631137, 0.44905408, -1.09695791, 0.91265765, 0.72837736]
    assert target.values[:6] == pytest.approx(null_residuals)
    for weights, slope in ((None, 0.50456), ((3 - 2 * seen) / np.mean(3 - 2 * seen), 0.51353)):
        projection = Projection.of(60, weights=weights).extended(x[:, None] / 20)
        index = Times(replace(target, weights=weights)).fit(projection).linear_predictor
        assert np.polyfit(x, index[:, 0], 1)[0] == pytest.approx(slope, abs=0.003)


def test_importance_takes_an_event_or_scikit_survivals_array(cohort):
    X, days, status = cohort
    found = rfbias.importance(X, days, event=status, measures=["ufi"], trees=100)
    both = np.rec.fromarrays([status, days], names=["seen", "days"])
    pd.testing.assert_frame_equal(found, rfbias.importance(X, both, measures=["ufi"], trees=100))
    assert found.loc["age", "ufi"] > 5 * abs(found.loc["entry", "ufi"])


def test_two_arms_get_about_the_log_rank_tests_evidence():
    rng = np.random.default_rng(1)
    arm, end = np.arange(1000) % 2 == 0, rng.exponential(2, 1000)
    death = rng.exponential(np.where(arm, 1.3, 1))
    times, seen = np.minimum(death, end), death < end
    table = designs.table({"arm": arm}, times, target=Target.censored(times, 1.0 * seen))
    arms = (stats.CensoredData.right_censored(times[rows], ~seen[rows]) for rows in (arm, ~arm))
    found = stats.norm.isf(ask(table, [])[0].related_p / 2)
    assert found == pytest.approx(abs(stats.logrank(*arms).statistic), rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_concordance_is_harrells_count_over_pairs(seed):
    rng = np.random.default_rng(seed)
    times, seen, risk = rng.integers(12, size=40), rng.random(40) < 0.6, rng.integers(6, size=40)
    right = [
        (1 + np.sign(risk[i] - risk[j])) / 2
        for i, j in permutations(range(40), 2)
        if seen[i] and (times[i] < times[j] or (times[i] == times[j] and not seen[j]))
    ]
    found = concordance(Target.censored(1.0 * times, 1.0 * seen), risk, np.arange(40))
    assert found.value == pytest.approx(np.mean(right)) and found.low < found.value < found.high
