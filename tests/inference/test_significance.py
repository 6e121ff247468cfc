"""Shuffles, sequential p-values and the tests built on them."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from oracles import make_dataset
from rfbias.audits.config import AnalysisOptions
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.run import run_stages
from rfbias.forest.columns import make_columns
from rfbias.inference.catalogue import TESTS
from rfbias.inference.quick_statistic import QuickStatistic
from rfbias.inference.sequential import sequential_p_values
from rfbias.inference.trial import Trial
from rfbias.measures.shuffling import Shuffler
from rfbias.storage.keys import load
from rfbias.studies.designs.catalogue import simulate

NOISE = {f"noise_{k}": {"levels": k} for k in (2, 10, 1000)} | {"noise_x": {"kind": "numeric"}}
STRONG = {"strong": {"effect": 3}}


def custom(seed, variables, **settings):
    return simulate({"design": "custom", "variables": variables, **settings}, seed).dataset


def p_values(dataset, prefix, seed=0, test="refit", refits=39, threads=1):
    trial = Trial(dataset, make_columns(dataset, "factor"), 20, refits, seed, threads)
    units = [np.array([i]) for i, name in enumerate(dataset.names) if name.startswith(prefix)]
    return load(TESTS[test].function).p_values(trial, units)


@pytest.mark.parametrize("batch", [1, 7, 500])
def test_sequential_p_values_follow_besag_and_clifford_in_any_batches(batch):
    null = np.random.default_rng(0).random((500, 30))
    observed = 1 - np.geomspace(1e-4, 1, 30)
    found = sequential_p_values(
        observed, lambda step, open_: null[step * batch : (step + 1) * batch, open_], 200, 5
    )
    for p_value, column, bar in zip(found, null[:200].T, observed, strict=True):
        hits = np.flatnonzero(column >= bar)
        assert p_value == (5 / (hits[4] + 1) if len(hits) >= 5 else (len(hits) + 1) / 201)


def quick_statistic(values, kind, target, classes):
    dataset = make_dataset([values], [kind], target, classes)
    statistic = QuickStatistic(dataset, make_columns(dataset, "factor"), np.array([0]))
    return statistic(np.array([0]), np.arange(dataset.rows)[None]).item()


def test_quick_statistic_of_a_factor_is_proportional_to_kruskal_wallis():
    rng = np.random.default_rng(2)
    y, tables = rng.normal(size=90), [rng.integers(5, size=90) for _ in range(4)]
    ratios = [
        quick_statistic(x, "categorical", y, 0)
        / stats.kruskal(*(y[x == level] for level in range(5))).statistic
        for x in tables
    ]
    assert ratios == pytest.approx([ratios[0]] * 4)


def test_quick_statistic_of_a_number_is_the_mean_gain_over_its_cuts():
    rng = np.random.default_rng(3)
    x, y = rng.permutation(40), rng.integers(3, size=40)

    def impurity(labels):
        return len(labels) - (np.bincount(labels) ** 2).sum() / len(labels)

    gains = [impurity(y) - impurity(y[x < cut]) - impurity(y[x >= cut]) for cut in range(1, 40)]
    assert quick_statistic(x, "numeric", y, 3) == pytest.approx(sum(gains) / 40)


def test_quick_p_value_is_near_the_exact_one():
    x, y = np.array([0, 0, 0, 1, 1, 2, 2]), np.array([0.0, 1, 3, 2, 5, 4, 6])

    def between(target):
        return (np.bincount(x, target) ** 2 / np.bincount(x)).sum()

    exact = np.mean([between(order) >= between(y) - 1e-9 for order in permutations(y)])
    dataset = make_dataset([x], ["categorical"], y, 0)
    found = [p_values(dataset, "", seed, "quick")[0] for seed in range(60)]
    assert np.median(found) == pytest.approx(exact, rel=0.15)


def test_swapping_moves_whole_subjects_in_their_order():
    groups = np.random.default_rng(4).permutation(np.repeat(np.arange(30), 4))
    for order in Shuffler(120, groups).swap_groups(np.random.default_rng(5), 5):
        assert sorted(order) == list(range(120))
        for group in range(30):
            donors = order[groups == group]
            assert np.array_equal(donors, np.flatnonzero(groups == groups[donors[0]]))


def test_uneven_subjects_each_take_rows_of_one_donor_and_each_give_once():
    groups = np.repeat(np.arange(25), np.random.default_rng(6).integers(1, 40, 25))
    for order in Shuffler(len(groups), groups).swap_groups(np.random.default_rng(7), 5):
        pairs = np.unique([groups, groups[order]], axis=1)
        assert sorted(pairs[1]) == list(range(25))


def test_a_visit_number_shared_by_all_subjects_can_be_confirmed():
    rng = np.random.default_rng(8)
    groups, visit = np.repeat(np.arange(40), 5), np.tile(np.arange(5), 40)
    y = (visit == 2) + rng.normal(size=40)[groups] + rng.normal(size=200) / 2
    dataset = make_dataset([visit], ["categorical"], y, 0)
    dataset = type(dataset)(**vars(dataset) | {"groups": groups})
    assert p_values(dataset, "", refits=99)[0] == pytest.approx(0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"variables": NOISE | STRONG},
        {"variables": NOISE | STRONG, "target": "regression"},
        {"variables": NOISE, "positives": 0.03, "rows": 300},
        {
            "variables": {name: {**spec, "per_subject": True} for name, spec in NOISE.items()},
            "subjects": 40,
            "subject_effect": 2,
        },
    ],
    ids=["beside signal", "regression", "rare class", "subjects"],
)
@pytest.mark.parametrize(("test", "stage"), [("audit", "questions"), ("refit", "permutations")])
def test_noise_raises_no_more_false_alarms_than_the_level(settings, test, stage):
    """Through the audit's own stages. With 800 p-values, a rate of 7.4% fails."""
    found = []
    for seed in range(200):
        inquiry = Inquiry.of(custom(seed, **{"rows": 160} | settings), seed)
        stages = run_stages(inquiry, AnalysisOptions(test=test, refits=39), ["sets", stage])
        p = stages["related_p"] if test == "audit" else stages["p_of_leader"][stages["leader"]]
        found += p[np.char.startswith(inquiry.dataset.names, "noise")].tolist()
    assert min(found) > 0
    for level in (0.05, 0.25):
        assert np.less_equal(found, level).sum() <= stats.binom.isf(0.002, len(found), level)


def test_a_pure_interaction_is_found_by_refits_and_not_by_the_quick_test():
    variables = {"x_a": {}, "x_b": {}, "noise": {"kind": "numeric", "copies": 10}}
    dataset = custom(0, variables, rows=400, interactions={"x_a*x_b": 10})
    assert p_values(dataset, "x_", refits=299).max() < 0.05 / 12
    assert p_values(dataset, "x_", test="quick").min() > 0.05 / 12


@pytest.mark.parametrize("test", ["refit", "quick", "pimp"])
def test_a_p_value_depends_on_neither_threads_nor_the_other_units_tested(test):
    dataset = custom(1, NOISE | STRONG, rows=100)
    together = p_values(dataset, "", test=test, threads=2)
    assert together.tolist() == [p_values(dataset, name, test=test)[0] for name in dataset.names]
    assert together[dataset.names.index("strong")] <= 0.05
