"""Hazard ratios that change with time."""

import numpy as np
import pytest

import designs
from rfbias.inference.residual.answers import ask
from rfbias.inference.residual.drift import by_period, drift, drifting
from rfbias.tables.risk_sets import Hazard, RiskSets
from rfbias.tables.target import Target


def trial(seed, early, late, rows=3000):
    """The arm's hazard ratio changes at time 1. The year of entry only ends follow-up."""
    rng = np.random.default_rng(seed)
    arm, year, spent = rng.random(rows) < 0.5, rng.uniform(0, 8, rows), rng.exponential(4, rows)
    first, second = np.where(arm, early, 1), np.where(arm, late, 1)
    death = np.where(spent < first, spent / first, 1 + (spent - first) / second)
    return arm, year, np.minimum(death, 8.1 - year), 1.0 * (death < 8.1 - year)


def periods(times, events):
    """Under Nelson and Aalen's estimate, by brute force."""
    has_met = times[:, None] >= times[events > 0]
    hazard = (has_met / has_met.sum(axis=0)).sum(axis=1)
    sets, risk = RiskSets.of(times, events), np.ones(len(times))
    return *by_period(sets, Hazard(np.sort(hazard), hazard, 0 * hazard, 0), risk), hazard


def test_the_periods_share_out_each_rows_events():
    *_, times, events = trial(0, 3, 0.3, 400)
    seen, expected, hazard = periods(times, events)
    assert seen.sum(axis=1) == pytest.approx(events)
    assert expected.sum(axis=1) == pytest.approx(hazard)
    assert expected.sum(axis=0) == pytest.approx(seen.sum(axis=0))
    assert np.ptp(seen.sum(axis=0)) <= 1


@pytest.mark.parametrize(("early", "late", "count"), [(3, 0.3, 1), (1.5, 1.5, 0)])
def test_only_a_ratio_that_changes_is_found(early, late, count):
    arm, year, times, events = trial(1, early, late, 1000)
    found = drifting(np.c_[arm, year], *periods(times, events)[:2])
    assert np.array_equal(found, arm[:, None][:, :count])


def test_the_drift_leaves_no_period_a_slope_of_its_own_and_keeps_the_average_one():
    arm, _, times, events = trial(2, 3, 0.3, 1000)
    seen, expected, _ = periods(times, events)
    # One least-squares fit over all rows and periods, less the one with a single slope.
    period = np.tile(np.eye(seen.shape[1]), (1000, 1))
    x, roots = np.repeat(arm, seen.shape[1])[:, None], np.sqrt(expected.ravel())
    fits = []
    for design in (np.c_[period, period * x], np.c_[period, x]):
        surplus = (seen - expected).ravel() / np.maximum(roots, 1e-12)
        slopes = np.linalg.lstsq(design * roots[:, None], surplus)[0]
        fits.append((expected * (design @ slopes).reshape(seen.shape)).sum(axis=1))
    found = drift(1.0 * arm[:, None], seen, expected, np.ones(1000))
    assert found == pytest.approx(fits[0] - fits[1], abs=1e-8)


def test_a_column_that_only_ends_follow_up_does_not_add_beside_crossing_hazards():
    found = []
    for arm, year, times, events in (trial(seed, 3, 0.3) for seed in range(8)):
        target = Target.censored(times, events)
        answers = ask(designs.table({"arm": arm, "year": year}, times, target=target), [])
        found.append([answer.addition.p_value for answer in answers.values()])
    of_arm, of_year = np.transpose(found)
    assert of_arm.max() < 0.01 and (of_year <= 0.05).sum() <= 2 and of_year.min() > 0.001
