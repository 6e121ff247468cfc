"""Conditional permutation importance against its definition and Strobl et al. 2008."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab

import rfbias
from oracles import (
    ENCODINGS,
    MIXED,
    TASKS,
    error_rise,
    grow,
    measure,
    out_of_bag_rows,
    random_table,
    read_trees,
    splits,
)
from rfbias.measures.conditional import conditional_donors
from rfbias.measures.contingency import chi_squares
from rfbias.measures.permutation import leaf_predictions
from rfbias.studies.designs.catalogue import simulate


def related_table(classes):
    dataset = random_table(0, 300, [*MIXED, ("categorical", 150)], classes, 0.05)
    dataset.values[2] = np.floor(np.sqrt(8 * dataset.values[0]) * 6e-6)
    dataset.values[4] = dataset.values[5] // 3
    return dataset


def number_alike(features):
    """Features by rows, to a number that rows share when all their features agree."""
    return np.unique(features, axis=1, return_inverse=True)[1].ravel()


def expected_cells(nodes, unseen):
    turns = {}
    for node in splits(nodes):
        turns.setdefault(node.variable, []).append(node.goes_left[unseen])
    bins = {variable: number_alike(turns[variable]) for variable in sorted(turns)}
    given = {variable: [np.zeros(len(unseen))] for variable in bins}
    for one, other in combinations(bins, 2):
        if chi2_contingency(crosstab(bins[one], bins[other]).count, correction=False).pvalue < 0.05:
            given[one].append(bins[other])
            given[other].append(bins[one])
    return {variable: number_alike(features) for variable, features in given.items()}


def test_chi_squares_match_scipy():
    rng = np.random.default_rng(0)
    codes = np.array([rng.permutation(200) % levels for levels in (2, 3, 7, 60, 200)], np.uint32)
    ours = chi_squares(codes, len(codes))
    for one, other in combinations(range(len(codes)), 2):
        counts = crosstab(codes[one], codes[other]).count
        assert ours[one, other] == pytest.approx(
            chi2_contingency(counts, correction=False).statistic
        )


@pytest.mark.slow
@pytest.mark.parametrize("classes", TASKS.values(), ids=TASKS)
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("min_leaf", [1, 12])
def test_conditional_permutes_within_the_cells_of_related_variables(classes, encoding, min_leaf):
    dataset, settings = related_table(classes), {"trees": 3, "min_leaf": min_leaf}
    batch = grow(dataset, encoding, **settings)
    predictions, rises = leaf_predictions(batch), np.zeros(len(dataset.names))
    for tree, (_, nodes) in enumerate(read_trees(batch)):
        unseen = out_of_bag_rows(batch, tree)
        expected = expected_cells(nodes, unseen)
        used, cells, donors = conditional_donors(batch, tree)
        assert used.tolist() == list(expected)
        for variable, own_cells, own_donors in zip(used, cells, donors, strict=True):
            cell = expected[variable]
            assert np.array_equal(own_cells[:, None] == own_cells, cell[:, None] == cell)
            for number in np.unique(cell):
                assert sorted(own_donors[cell == number]) == sorted(unseen[cell == number])
            rises[variable] += error_rise(dataset, nodes, predictions, unseen, variable, own_donors)
    ours = measure(dataset, encoding, ["conditional"], **settings)["conditional"]
    assert ours == pytest.approx(rises / 3)


def test_rows_keep_their_own_value_as_often_as_in_a_uniform_shuffle():
    batch = grow(related_table(2), trees=100, min_leaf=12)
    kept = shuffles = 0
    for tree in range(100):
        _, cells, donors = conditional_donors(batch, tree)
        kept += (donors == out_of_bag_rows(batch, tree)).sum()
        shuffles += sum(len(np.unique(own)) for own in cells)
    # A uniform shuffle has one fixed point on average, with a variance of at most one.
    assert abs(kept - shuffles) < 4 * np.sqrt(shuffles)


def test_conditioning_at_least_halves_the_importance_of_strobls_x4():
    names = ["permutation", "conditional"]
    tables = (simulate({"design": "strobl2008"}, seed).dataset for seed in range(30))
    runs = [
        measure(one, "integer", names, seed, trees=50, mtry=3) for seed, one in enumerate(tables)
    ]
    free, conditional = (np.mean([run[name] for run in runs], axis=0) for name in names)
    assert 0 < conditional[3] < free[3] / 2
    assert conditional[:2].min() > conditional[3]


def test_what_no_row_could_measure_is_nan_and_a_stricter_threshold_measures_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 20)) + rng.normal(size=(600, 1))
    y = X[:, 0] + rng.normal(size=600)
    with pytest.warns(UserWarning, match="NaN for 20 columns.*conditional_threshold"):
        assert rfbias.importance(X, y, "conditional", trees=20).isna().all(axis=None)
    found = rfbias.importance(X, y, "conditional", trees=20, conditional_threshold=1e-6)
    assert found["conditional"].idxmax() == "x0" and found.notna().all(axis=None)
