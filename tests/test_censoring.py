"""Targets that are times, some of them censored."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import designs
import rfbias
from rfbias.audits.prediction import concordance
from rfbias.inference.residual.questions import ask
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
    naive = rfbias.audit(X.assign(status=status), days, **QUICKLY)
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


@pytest.mark.parametrize(("name", "values"), [("status", ("a", "b")), ("censored", (1, 0))])
def test_a_status_that_could_mean_either_is_refused(cohort, name, values):
    X, days, status = cohort
    with pytest.raises(rfbias.InputError, match=f"{name}=VALUE"):
        rfbias.audit(X.assign(**{name: np.where(status, *values)}), days, event=name)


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
    found = stats.norm.isf(ask(table, [])["related_p"][0] / 2)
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
    found = concordance(times, 1.0 * seen, risk, np.arange(40))
    assert found.value == pytest.approx(np.mean(right)) and found.low < found.value < found.high
