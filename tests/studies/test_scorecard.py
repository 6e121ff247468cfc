from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from rfbias.inference.intervals import share_interval
from rfbias.studies.scoring import ranking, variables
from rfbias.studies.scoring import scorecard as scoring
from rfbias.studies.scoring.excess import in_excess
from running import TINY, tabulate
from study_results import cell_rows

scorecard, compare, rank_measures, true_variables = (
    partial(function, alpha=0.05)
    for function in (
        scoring.scorecard,
        ranking.compare,
        ranking.rank_measures,
        variables.true_variables,
    )
)


def card_of(values, levels=2, relevant=False, **options):
    return scorecard(cell_rows(values, levels, relevant, **options)).iloc[0]


def interval(card, name):
    return card[f"{name}_low"], card[f"{name}_high"]


def wilson(hits, trials):
    return pytest.approx(tuple(stats.binomtest(hits, trials).proportion_ci(method="wilson")))


def test_auc_matches_scikit_learn_with_ties_and_a_truth_that_changes_by_seed():
    rng = np.random.default_rng(0)
    relevant = rng.permuted(np.tile(np.arange(9) < 3, (20, 1)), axis=1)
    values = rng.integers(4, size=relevant.shape) + relevant
    expected = np.mean([roc_auc_score(*pair) for pair in zip(relevant, values, strict=True)])
    card = card_of(values, relevant=relevant)
    assert card["auc"] == pytest.approx(expected)
    assert card["auc_low"] < expected < card["auc_high"]


def test_a_tie_for_first_place_is_shared():
    card = card_of([[2, 1, 0], [1, 1, 0], [0, 0, 0], [0, 1, 0]], relevant=[True, False, False])
    assert card["first"] == pytest.approx((1 + 1 / 2 + 1 / 3 + 0) / 4)
    assert card["first_by_chance"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("wins", [0, 7, 20])
def test_first_has_wilsons_interval(wins):
    card = card_of([[1, 0]] * wins + [[0, 1]] * (20 - wins), relevant=[True, False])
    assert interval(card, "first") == wilson(wins, 20)


def test_null_scores_of_a_small_case():
    # Means of 2 and 12, standard deviations of 1 and 7; the true variable must not count.
    card = card_of([[1, 5, 90], [2, 12, 0], [3, 19, 40]], [2, 8, 30], [False, False, True])
    assert card["null_mean"] == pytest.approx(7)
    assert interval(card, "null_mean") == pytest.approx(
        tuple(stats.ttest_1samp([3, 7, 11], 0).confidence_interval())
    )
    assert card["null_bias"] == pytest.approx(7 / 10)
    assert card["spread_ratio"] == pytest.approx(7)


@pytest.mark.slow
def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    rng = np.random.default_rng(1)
    cards = [card_of(5 + rng.normal(size=(40, 2)) * [1, 7], [2, 8]) for _ in range(100)]
    for name, truth in (("null_bias", 0.5), ("spread_ratio", 7)):
        assert 88 <= sum(c[f"{name}_low"] < truth < c[f"{name}_high"] for c in cards) < 100


def test_tests_are_scored_at_five_percent_and_small_p_values_rank_first():
    p_values = [[0.01, 0.05, 0.9], [0.06, 0.5, 0.7]]
    card = card_of(p_values, relevant=[True, False, False], importance="refit")
    assert list(card[["false_alarms", "power", "first", "auc"]]) == [0.25, 0.5, 1, 1]
    assert np.isnan(card["null_bias"])


def test_variables_that_move_together_count_once_per_seed():
    hits = np.repeat([10, 0], [5, 45])
    assert share_interval(hits, np.full(50, 10))[1:] == wilson(5, 50)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[[1, 2]], np.full((5, 2), 0.1)])
def test_scores_without_a_meaning_are_empty(values):
    card = card_of(values, [2, 4], yardstick=np.nan)
    assert card[["null_bias", "spread_ratio", "first", "auc", "power"]].isna().all()


def test_measures_share_a_place_unless_one_clearly_leads():
    rng = np.random.default_rng(2)
    shifts = {"gini": 10, "air": 0, "ufi": 0}
    cells = [cell_rows(rng.normal(s, size=(50, 4)), 2, importance=n) for n, s in shifts.items()]
    ranked = rank_measures(scorecard(pd.concat(cells)))
    assert ranked[["importance", "place"]].values.tolist() == [["air", 1], ["ufi", 1], ["gini", 3]]


def test_a_noisier_forest_is_as_biased(folder):
    cards = scorecard(
        tabulate(TINY | {"trees": [5, 100], "seeds": 41, "rows": 300, "max_levels": 9})
    )
    few, many = cards["null_bias"]
    assert few == pytest.approx(many, rel=0.15) and many > 0.1


def test_a_lead_is_a_paired_difference_over_the_shared_seeds():
    rng = np.random.default_rng(3)
    luck = rng.normal(0, 5, (30, 1))
    gini, ufi = 21 + luck + rng.normal(size=(30, 1)), 20 + luck
    cards = scorecard(pd.concat([cell_rows(ufi, 2, importance="ufi"), cell_rows(gini, 2)]))
    assert cards["null_bias_high"][0] > cards["null_bias"][1], "unpaired, they overlap"
    (row,) = compare(cards).to_dict("records")
    paired = stats.ttest_rel(gini.ravel() / 10, ufi.ravel() / 10).confidence_interval(0.99)
    assert (row["lead_low"], row["lead_high"]) == pytest.approx(tuple(paired))
    assert rank_measures(cards)["place"].tolist() == [1, 2]


def test_a_score_that_cannot_be_computed_is_not_free():
    values = np.random.default_rng(4).normal(5, 1, (20, 3))
    cells = [cell_rows(values * np.nan, 2, importance="conditional"), cell_rows(values, 2)]
    ranked = rank_measures(scorecard(pd.concat(cells)))
    assert ranked[["importance", "place"]].values.tolist() == [["gini", 1], ["conditional", 2]]


def test_a_borrower_is_not_noise():
    card = card_of([[8, 9, 1], [4, 0, 3]], 2, [True, False, False], borrows=[False, True, False])
    assert list(card[["null_mean", "first", "auc", "borrowed"]]) == [2, 1, 1, 0.75]


def test_each_true_variable_is_scored_on_its_own():
    values = [[9, 2, 1], [9, 0, 1], [9, 0, 1], [9, 0, 1]]
    found = true_variables(cell_rows(values, 2, [True, True, False], names=["age", "dose", "n"]))
    assert found.set_index("variable")["above_noise"].to_dict() == {"age": 1, "dose": 0.25}


@pytest.mark.parametrize("alpha", [0.01, 0.2])
def test_error_rates_match_statsmodels_with_gaps_and_failed_seeds(alpha, monkeypatch):
    monkeypatch.setattr("gc.collect", lambda: 0)  # statsmodels calls it for every row
    rng = np.random.default_rng(5)
    relevant = rng.random((80, 7)) < 0.3
    p_values = rng.random(relevant.shape) ** np.where(relevant, 8, 1.5)
    p_values[rng.random(relevant.shape) < 0.1] = p_values[::9] = np.nan
    card = scorecard(cell_rows(p_values, 2, relevant, importance="adds"), alpha=alpha).iloc[0]
    is_scored = np.arange(80) % 9 > 0
    p_values, true = np.nan_to_num(p_values[is_scored], nan=1), relevant[is_scored]
    found, holm = (
        np.array([multipletests(row, alpha, method)[0] for row in p_values])
        for method in ("fdr_bh", "holm")
    )
    expected = {
        "seeds": 71,
        "failed": 9,
        "false_alarms": (p_values[~true] <= alpha).mean(),
        "power": (p_values[true] <= alpha).mean(),
        "fdr": np.mean((found & ~true).sum(axis=1) / found.sum(axis=1).clip(1)),
        "fdr_power": found[true].mean(),
        "familywise": (holm & ~true).any(axis=1).mean(),
    }
    assert card[list(expected)].to_dict() == pytest.approx(expected)


def test_estimates_have_the_scores_and_monte_carlo_errors_of_morris_white_and_crowther():
    estimates = np.random.default_rng(6).normal(2.3, 1, (400, 1))
    estimates[:100] = np.nan
    card = card_of(estimates, relevant=True, truth=2, low=estimates - 1, high=estimates + 1)
    errors = estimates[100:, 0] - 2
    assert card["bias"] == pytest.approx(errors.mean())
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert interval(card, "bias") == pytest.approx(tuple(expected))
    assert card["rmse"] ** 2 == pytest.approx((errors**2).mean())
    # By the delta method, from the error of the MSE.
    reach = 1.96 * stats.sem(errors**2) / (2 * card["rmse"])
    assert card["rmse_high"] - card["rmse"] == pytest.approx(reach, rel=0.02)
    assert interval(card, "coverage") == pytest.approx(
        wilson((abs(errors) <= 1).sum(), 300).expected, abs=0.001
    )


def test_one_null_that_is_often_rejected_shows_among_those_that_are_not():
    p_values = np.where(np.arange(50)[:, None] < 27, [0, 0, 1, 1], [0, 1, 1, 1])
    rows = cell_rows(
        p_values,
        2,
        np.arange(4) == 0,
        borrows=[False, True, True, False],
        importance="adds",
        asks_adding=True,
    )
    assert variables.null_variables(rows, 0.05)["false_alarms"].tolist() == [0.54, 0, 0]
    assert scorecard(rows)["false_alarms"].tolist() == [0.18]


def test_a_test_with_too_many_false_alarms_comes_last_whatever_its_power():
    rng = np.random.default_rng(7)
    relevant, chance = np.arange(6) < 2, rng.random((200, 6))
    powers = {"pimp": np.where(relevant, 200, 2), "refit": np.where(relevant, 2, 1)}
    cells = [cell_rows(chance**power, 2, relevant, importance=n) for n, power in powers.items()]
    assert rank_measures(scorecard(pd.concat(cells)))["importance"].tolist() == ["refit", "pimp"]


def test_an_excess_is_an_exact_binomial_test_with_bonferronis_correction():
    rows = [
        share_interval(1.0 * (np.arange(20) < k), np.ones(20)).as_columns("fdr") for k in range(21)
    ]
    expected = stats.binom.sf(np.arange(21) - 1, 20, 0.06) < 0.05 / 21
    assert (
        in_excess(pd.DataFrame(rows).assign(importance="adds"), ("fdr",), 0.05)["fdr"].tolist()
        == expected.tolist()
    )
