"""Our importances beside R's stored answers (see fixtures/make_r_answers.R) and scikit-learn's."""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from oracles import TASKS, make_dataset, measure, standard_errors_from_zero
from rfbias.forest.columns import make_columns
from rfbias.forest.settings import ForestSettings
from rfbias.measures.sklearn_forest import gini as sklearn_gini
from rfbias.studies.designs.catalogue import simulate
from running import ROOT

FIXTURES = ROOT / "tests/fixtures"
KINDS = {
    **dict.fromkeys(["normal", "count", "noise"], "numeric"),
    "grade": "ordered",
    **dict.fromkeys(["flag", "four", "eight", "twenty"], "categorical"),
}
SEEDS = 100


@cache
def levels_runs(encoding):
    names = ["gini", "permutation", "permutation_scaled"]
    tables = (simulate({"design": "levels"}, seed).dataset for seed in range(SEEDS))
    runs = [measure(table, encoding, names, seed, trees=100) for seed, table in enumerate(tables)]
    return {name: np.array([run[name] for run in runs]) for name in names}


def levels_answers(encoding, name):
    table = pd.read_csv(files("rfbias.studies.designs") / "randomforest_levels.csv")
    return table[(table.encoding == encoding) & (table.importance == name)].sort_values("levels")


def mixed_answers(task, name):
    table = pd.read_csv(FIXTURES / "r_answers.csv")
    return table[(table.task == task) & (table.measure == name)]


def mixed_table(task, variables):
    table = pd.read_csv(FIXTURES / "mixed.csv")
    kinds = [KINDS[variable] for variable in variables]
    return make_dataset(table[list(variables)].T, kinds, table[task], TASKS[task])


def error_of_difference(runs, answers, count):
    return np.sqrt(runs.var(axis=0, ddof=1) / len(runs) + (answers.sd**2 / count).to_numpy())


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["integer", "factor"])
def test_levels_gini_matches_randomforest_at_every_level(encoding):
    runs, answers = levels_runs(encoding)["gini"], levels_answers(encoding, "gini")
    allowed = np.maximum(
        0.03 * answers["mean"], 4 * error_of_difference(runs, answers, answers.seeds)
    )
    assert (np.abs(runs.mean(axis=0) - answers["mean"]) <= allowed).all()


@pytest.mark.parametrize("encoding", ["integer", "factor"])
@pytest.mark.parametrize("name", ["permutation", "permutation_scaled"])
def test_levels_permutation_is_centred_on_zero_with_randomforests_spread(encoding, name):
    runs = levels_runs(encoding)[name]
    assert np.abs(standard_errors_from_zero(runs)).max() < 4
    # One level's ratio has a standard error of 9%, so neighbouring levels are pooled.
    ratios = runs.std(axis=0, ddof=1) / levels_answers(encoding, name).sd.to_numpy()
    assert [part.mean() for part in np.array_split(ratios, 5)] == pytest.approx([1] * 5, abs=0.15)


@pytest.mark.parametrize("task", TASKS)
def test_mixed_table_gini_is_within_five_percent_of_randomforest(task):
    answers = mixed_answers(task, "gini")
    ours = measure(mixed_table(task, answers.variable), "factor", ["gini"], trees=5000)["gini"]
    assert ours == pytest.approx(answers["mean"].to_numpy(), rel=0.05)


def test_many_levels_with_many_classes_gain_more_than_from_randomforests_random_subsets():
    answers = mixed_answers("three_class", "gini_many_levels")
    ours = measure(mixed_table("three_class", answers.variable), "factor", ["gini"], trees=5000)
    *others, twenty = ours["gini"] / answers["mean"].to_numpy()
    assert 1.1 < twenty < 1.25
    assert all(0.9 < ratio < 1.02 for ratio in others)
    assert ours["gini"].sum() == pytest.approx(answers["mean"].sum(), rel=0.01)


def permutation_gaps(task, encoding, answers):
    """Our distance from R's mean for each variable, and its standard error."""
    dataset = mixed_table(task, answers.variable)
    runs = [measure(dataset, encoding, ["permutation"], seed, trees=250) for seed in range(40)]
    runs = np.array([run["permutation"] for run in runs])
    gaps = np.abs(runs.mean(axis=0) - answers["mean"])
    return gaps, error_of_difference(runs, answers, answers.forests)


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_mixed_table_permutation_is_within_noise_of_randomforest_without_factors(task):
    gaps, errors = permutation_gaps(task, "integer", mixed_answers(task, "permutation_integer"))
    assert (gaps < 4 * errors).all()


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_mixed_table_permutation_is_within_noise_of_randomforest_with_factors(task):
    gaps, errors = permutation_gaps(task, "factor", mixed_answers(task, "permutation"))
    assert (gaps < 4 * errors).all()


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_air_has_the_mean_and_spread_of_rangers_corrected_impurity(task):
    answers = mixed_answers(task, "air")
    dataset = mixed_table(task, answers.variable)
    runs = [measure(dataset, "integer", ["air"], seed, trees=25, mtry=2) for seed in range(300)]
    runs = np.array([run["air"] for run in runs])
    errors = (runs.mean(axis=0) - answers["mean"]) / error_of_difference(
        runs, answers, answers.forests
    )
    assert np.abs(errors).max() < 4
    ratios = runs.std(axis=0, ddof=1) / answers.sd.to_numpy()
    assert ratios == pytest.approx(1, abs=0.26)  # four standard errors
    assert ratios.mean() == pytest.approx(1, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("encoding", ["integer", "onehot"])
def test_sklearn_gini_is_in_our_units(task, encoding):
    dataset = mixed_table(task, KINDS)
    columns = make_columns(dataset, encoding)
    # Two rules differ: scikit-learn draws again after constant columns, and its node size counts
    # distinct rows. Neither matters with every column drawn and trees grown in full.
    settings = {"mtry": len(columns.info), "node_size": 1}
    theirs = sklearn_gini(dataset, columns, ForestSettings(trees=300, **settings), 0, 1)
    runs = [measure(dataset, encoding, ["gini"], seed, trees=30, **settings) for seed in range(60)]
    runs = np.array([run["gini"] for run in runs])
    error = runs.std(axis=0, ddof=1) * np.sqrt(30 / 300 + 1 / 60)
    assert (np.abs(theirs - runs.mean(axis=0)) < 4 * error).all()
    assert theirs.sum() == pytest.approx(runs.mean(axis=0).sum(), rel=0.02)
