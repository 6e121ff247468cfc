import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from rfbias.studies.report.theory import expected_root_gain
from rfbias.studies.scoring.summary import summarise
from study_results import cell_rows

LEVELS = np.array([2, 4, 8, 16, 32])


def noise(seeds, seed=0):
    return np.random.default_rng(seed).normal(size=(seeds, len(LEVELS)))


def summary_of(values, levels=LEVELS, relevant=False, **options):
    return summarise(cell_rows(values, levels, relevant, **options)).iloc[0]


def test_slope_and_interval_are_those_of_a_t_test_on_per_seed_regressions():
    values = noise(12) + 2 * np.log2(LEVELS)
    slopes = [stats.linregress(np.log2(LEVELS), row).slope for row in values]
    row = summary_of(values)
    assert row["slope"] == pytest.approx(np.mean(slopes))
    interval = stats.ttest_1samp(slopes, 0).confidence_interval(0.999)
    assert (row["slope_low"], row["slope_high"]) == pytest.approx(tuple(interval))
    assert (row["verdict"], row["favours"], row["biased"]) == ("biased", "many levels", True)
    assert row["mean_at_most"] == pytest.approx(values[:, -1].mean())


def test_a_grid_of_unbiased_cells_raises_no_alarm_though_its_variables_are_dependent():
    cells = [
        cell_rows(noise(30, i) + noise(30, 100 + i)[:, :1] * LEVELS, LEVELS, setting=f"mtry={i}")
        for i in range(50)
    ]
    assert set(summarise(pd.concat(cells))["verdict"]) == {"no bias found"}


def test_a_trend_too_small_to_matter_is_not_bias_however_many_seeds_detect_it():
    row = summary_of(noise(10_000) + 0.03 * np.log2(LEVELS))
    assert row["slope_low"] > 0
    assert (row["verdict"], row["biased"]) == ("negligible trend", False)


def test_one_seed_gives_a_slope_but_no_judgement():
    row = summary_of([[1, 2, 3, 4, 5]])
    assert row["slope"] == pytest.approx(1)
    assert np.isnan(row["slope_low"])
    assert row["verdict"] == "too few seeds"


def test_equal_values_are_not_a_trend():
    assert summary_of(np.full((20, 3), 0.1), [3, 7, 11])["verdict"] == "no bias found"


@pytest.mark.parametrize(("levels", "relevant"), [(4, False), (LEVELS, True), (LEVELS, LEVELS > 2)])
def test_a_trend_needs_noise_at_two_level_counts(levels, relevant):
    assert summary_of(noise(20), levels, relevant)["verdict"] == "not measurable"


def test_true_variables_are_left_out_seed_by_seed():
    relevant = np.eye(5, dtype=bool)
    assert summary_of(np.log2(LEVELS) + 100 * relevant, LEVELS, relevant)["slope"] == pytest.approx(
        1
    )


def test_continuous_variables_count_only_when_the_others_give_no_trend():
    row = summary_of([[1, 2, -50]], [2, 4, 128], continuous=[False, False, True])
    assert (row["slope"], row["most_levels"]) == (pytest.approx(1), 4)
    row = summary_of([[1, 13]], [2, 128], continuous=[False, True])
    assert row["slope"] == pytest.approx(2)


def test_a_test_favours_the_variables_with_small_p_values():
    p_values = 1 / LEVELS + 0.001 * noise(20)
    assert summary_of(p_values, importance="pimp")["favours"] == "many levels"


def test_rows_keep_their_axes_and_depend_on_their_own_cell_only():
    cells = [cell_rows(noise(5, m), LEVELS, setting=f"mtry={m}", mtry=m) for m in (3, 1)]
    together = summarise(pd.concat(cells))
    assert list(together["mtry"]) == [3, 1]
    pd.testing.assert_frame_equal(together, pd.concat(map(summarise, cells), ignore_index=True))


def test_theory_agrees_with_independently_simulated_gains():
    ordered = expected_root_gain("integer", LEVELS.tolist())
    assert ordered == pytest.approx([1.0, 1.9, 2.7, 3.3, 3.9], abs=0.1)
    assert expected_root_gain("factor", [16, 32]) == pytest.approx([10.5, 20.6], rel=0.01)


def test_many_single_levels_behave_as_independent_chi_squares():
    largest, _ = integrate.quad(lambda x: 1 - stats.chi2.cdf(x, 1) ** 50, 0, 60)
    assert expected_root_gain("onehot", [2, 50]) == pytest.approx([1, largest], rel=0.04)


@pytest.mark.parametrize("means", [[0, 1, 2, 1, 0], [2, 0, 0, 0, 2], [0, 0, 1.5, 0, 0]])
def test_a_hump_or_a_dip_without_a_slope_is_bias(means):
    row = summary_of(noise(60) + means)
    assert row["slope_low"] < 0 < row["slope_high"]
    assert (row["verdict"], row["favours"]) == ("biased", "some level counts")
    assert means[list(LEVELS).index(row["highest_levels"])] == max(means)


def test_what_a_correlated_variable_borrows_is_no_trend():
    row = summary_of(noise(30) + 9 * (LEVELS == 32), borrows=LEVELS == 32)
    assert (row["verdict"], row["most_levels"]) == ("no bias found", 16)


@pytest.mark.parametrize(("kind", "levels"), [("numeric", [300, 380]), ("ordered", [45, 90])])
def test_levels_are_not_blamed_for_a_difference_between_two_measurements(kind, levels):
    values = np.random.default_rng(0).normal([1, 9], 1, (30, 2))
    assert summarise(cell_rows(values, levels).assign(kind=kind))["verdict"][0] == "not measurable"
