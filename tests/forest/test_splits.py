"""Every node of grown trees against a brute-force search."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from oracles import (
    ENCODINGS,
    EVERY_COLUMN,
    MIXED,
    TASKS,
    best_gain,
    grow,
    impurity,
    leaves_of,
    make_dataset,
    partition_gain,
    random_table,
    read_trees,
    splits,
    target_columns,
)
from rfbias.tables.target import Target

each_task = pytest.mark.parametrize("classes", TASKS.values(), ids=TASKS)
RULES = {"integer": "cut", "factor": "subset", "onehot": "indicator"}


def check_trees(dataset, encoding="factor", trees=2, exact=True, slack=0.0, **settings):
    """With `exact` off, a split may beat the oracle's. `slack` is the target's rounding error."""
    batch = grow(dataset, encoding, trees, mtry=EVERY_COLUMN, **settings)
    outputs = target_columns(dataset)
    rules = [RULES[encoding] if kind == "categorical" else "cut" for kind in dataset.kinds]
    min_leaf = settings.get("min_leaf", 1)
    node_size = settings.get("node_size", 1 if dataset.target.classes else 5)
    for tree, (weights, nodes) in enumerate(read_trees(batch)):
        assert np.array_equal(batch.leaves[tree], leaves_of(nodes))
        for node in nodes:
            rows = node.rows[weights[node.rows] > 0]
            y, w = outputs[rows], weights[rows]
            assert np.array_equal(np.sort(node.stored_rows), rows)
            assert node.stored_weight == w.sum()
            assert dataset.target.classes != 2 or node.stored_ones == w @ y[:, 1]
            if (y == y[0]).all() or (len(rows) if dataset.target.classes else w.sum()) <= node_size:
                assert not node.children and node.gain == 0
                continue
            reach = 10 if exact else 0
            best = max(
                best_gain(values[rows], rule, y, w, min_leaf, reach)
                for values, rule in zip(dataset.values, rules, strict=True)
            )
            if not node.children:
                assert best == -np.inf and node.gain == 0
                continue
            left, before = node.goes_left[rows], impurity(y, w)
            tolerance = 1e-8 * before + slack * np.sqrt(before * w.sum())
            assert min(w[left].sum(), w[~left].sum()) >= min_leaf
            assert abs(node.gain - partition_gain(y, w, left)) <= tolerance
            assert node.gain >= best - tolerance
            assert not exact or node.gain <= best + tolerance
            check_rule(node, dataset.values[node.variable], rules[node.variable], rows, w)
            if not dataset.target.classes and rules[node.variable] == "subset":
                check_absent_levels(node, dataset, rows, weights, slack)


def check_rule(node, values, rule, rows, weights):
    """Where the rule sends every row of the table, also those whose value the node never saw."""
    left, missing = node.goes_left[rows], np.isnan(values)
    levels = np.where(missing, -1, values)
    excess = weights[left].sum() - weights[~left].sum()
    unseen = ~np.isin(levels, levels[rows])
    if rule == "indicator":
        assert len(np.unique(levels[node.goes_left])) == 1
        return
    if rule == "cut":
        unseen &= missing
        low, high = (values[rows[side & ~missing[rows]]] for side in (left, ~left))
        if len(low) and len(high):
            midpoint = (low.max() + high.min()) / 2
            assert np.array_equal(node.goes_left[~missing], values[~missing] <= midpoint)
        else:
            assert len(np.unique(node.goes_left[~missing])) == 1
        assert not excess or (node.goes_left[unseen] == (excess > 0)).all()
    assert len(np.unique(node.goes_left[unseen])) <= 1


def check_absent_levels(node, dataset, rows, weights, slack):
    """In regression they join the child whose mean is nearer that of the tree's sample."""
    levels, y = np.nan_to_num(dataset.values[node.variable], nan=-1), dataset.target.values
    y = y - np.median(y)
    left, right = (
        abs(np.average(y[side], weights=weights[side]) - np.average(y, weights=weights))
        for side in (rows[node.goes_left[rows]], rows[~node.goes_left[rows]])
    )
    if abs(left - right) > 1e-6 * y.std() + slack and node.gain > 1e-9 * y.var():
        assert (node.goes_left[~np.isin(levels, levels[rows])] == (left < right)).all()


@each_task
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("missing", [0, 0.2])
def test_splits_of_mixed_columns_are_the_best(classes, encoding, missing):
    check_trees(random_table(1, 150, MIXED, classes, missing), encoding)


@pytest.mark.parametrize("classes", [5, 40, 256])
def test_splits_with_many_classes_are_the_best(classes):
    check_trees(random_table(2, 300, MIXED, classes, 0.1), trees=1)


@each_task
@pytest.mark.parametrize("levels", [2, 16, 64, 65, 300, 10**6])
def test_cuts_are_the_best_for_few_and_for_thousands_of_values(classes, levels):
    dataset = random_table(3, 4000, [("numeric", levels)] * 2, classes, 0.02 * (levels > 65))
    check_trees(dataset, trees=1, node_size=100)


@pytest.mark.parametrize("classes", [2, 40, 0])
def test_cuts_are_the_best_where_a_node_has_few_of_a_columns_values(classes):
    dataset = random_table(12, 30_000, [("numeric", 10**6)] * 2, classes, 0.05)
    check_trees(dataset, trees=1, replace=False, sample_fraction=0.005, node_size=10)


@each_task
@pytest.mark.parametrize("common", [0.1, 0.95])
def test_indicators_are_the_best_whether_rare_or_nearly_universal(classes, common):
    dataset = random_table(13, 600, [("categorical", 30), ("categorical", 5)], classes)
    dataset.values[np.random.default_rng(0).random(dataset.values.shape) < common] = 2
    check_trees(dataset, "onehot", trees=1, node_size=20)


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 0])
@pytest.mark.parametrize("levels", [2, 3, 10, 11, 32, 63, 64, 65, 128, 129, 700, 5000])
def test_subsets_are_the_best_for_any_number_of_levels(classes, levels):
    rows = max(3 * levels, 200)
    dataset = random_table(4, rows, [("categorical", levels), ("numeric", 50)], classes)
    dataset.values[0, :levels] = np.arange(levels)
    check_trees(dataset, trees=1, node_size=max(rows // 200, 5))


@pytest.mark.parametrize("classes", [3, 7])
def test_subsets_with_many_classes_are_exact_at_ten_levels(classes):
    check_trees(random_table(5, 200, [("categorical", 10)] * 3, classes))


@pytest.mark.parametrize("levels", [11, 64, 65, 2000])
def test_large_subsets_with_many_classes_store_their_true_gain(levels):
    dataset = random_table(6, max(2 * levels, 200), [("categorical", levels)] * 2, 4, 0.05)
    outputs = target_columns(dataset)
    for weights, nodes in read_trees(grow(dataset, node_size=5)):
        assert nodes[0].children
        for node in splits(nodes):
            rows = node.rows[weights[node.rows] > 0]
            assert np.array_equal(np.sort(node.stored_rows), rows)
            gain = partition_gain(outputs[rows], weights[rows], node.goes_left[rows])
            assert node.gain == pytest.approx(gain, rel=1e-8, abs=1e-9)
            check_rule(node, dataset.values[node.variable], "subset", rows, weights[rows])


@pytest.mark.parametrize("classes", [3, 6])
def test_large_subsets_with_many_classes_are_near_the_best_on_average(classes):
    shares = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        values, target = rng.integers(13, size=300), rng.integers(classes, size=300)
        dataset = make_dataset([values], "categorical", target, classes)
        [(weights, nodes)] = read_trees(grow(dataset, trees=1, seed=seed))
        rows = weights > 0
        outputs = target_columns(dataset)[rows]
        shares.append(
            nodes[0].gain / best_gain(values[rows], "subset", outputs, weights[rows], 1, 13)
        )
    assert max(shares) <= 1 + 1e-9
    assert np.mean(shares) > 0.95


@pytest.mark.parametrize(("offset", "scale"), [(1e12, 1), (0, 1e-100), (-1e100, 1e98)])
def test_regression_splits_are_the_best_at_any_offset_and_scale(offset, scale):
    dataset = random_table(7, 150, MIXED, 0, 0.1)
    check_trees(replace(dataset, target=Target.of(offset + scale * dataset.target.values)))


def test_an_outlier_a_billion_times_the_spread_leaves_the_other_splits_five_digits():
    dataset = random_table(8, 150, MIXED, 0)
    dataset.target.values[0] = 1e9
    check_trees(dataset, trees=4, slack=1e-5)


@each_task
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("min_leaf", [2, 9])
def test_splits_are_the_best_that_leave_min_leaf_rows(classes, encoding, min_leaf):
    # For two classes and regression, only subsets in the order of their means are tried.
    exact = encoding != "factor" or classes > 2
    check_trees(random_table(9, 150, MIXED, classes, 0.1), encoding, exact=exact, min_leaf=min_leaf)


@each_task
@pytest.mark.parametrize("node_size", [1, 20])
@pytest.mark.parametrize("replacement", [True, False])
def test_nodes_are_split_until_node_size(classes, node_size, replacement):
    check_trees(random_table(10, 100, MIXED, classes), node_size=node_size, replace=replacement)


@each_task
@pytest.mark.parametrize("label", [0, 1])
def test_missing_values_join_the_side_that_they_resemble(classes, label):
    values = np.r_[np.arange(20.0), np.full(6, np.nan)]
    target = np.r_[np.arange(20) >= 10, np.full(6, label)]
    [(_, nodes)] = whole_table_trees([values], "numeric", target, classes, 1)
    assert np.array_equal(nodes[0].goes_left, target == 0)


def whole_table_trees(values, kind, target, classes, trees, mtry=EVERY_COLUMN):
    dataset = make_dataset(values, kind, target, classes)
    settings = {"replace": False, "sample_fraction": 1.0, "node_size": 1, "mtry": mtry}
    return read_trees(grow(dataset, trees=trees, **settings))


def assert_equally_often(outcomes, kinds):
    counts = np.array(list(Counter(outcomes).values()))
    expected = counts.sum() / kinds
    assert len(counts) == kinds
    assert np.abs(counts - expected).max() < 4 * np.sqrt(expected * (1 - 1 / kinds))


@each_task
@pytest.mark.parametrize("target", [[0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 1, 0]])
def test_ties_between_columns_are_fair(classes, target):
    trees = whole_table_trees([[0, 0, 1, 2, 2, 3]] * 4, "numeric", target, classes, 600)
    assert_equally_often((nodes[0].variable for _, nodes in trees), 4)


@each_task
def test_ties_between_two_cuts_are_fair(classes):
    trees = whole_table_trees([range(6)], "numeric", [0, 0, 1, 1, 0, 0], classes, 600)
    assert_equally_often((nodes[0].goes_left.sum() for _, nodes in trees), 2)


@each_task
def test_ties_between_the_sides_for_missing_values_are_fair(classes):
    values, target = [0, 0, 1, 1, np.nan, np.nan], [0, 0, 1, 1, 0, 1]
    trees = whole_table_trees([values], "numeric", target, classes, 600)
    assert_equally_often((nodes[0].goes_left[-1] for _, nodes in trees), 2)


def test_ties_between_subsets_are_fair():
    trees = whole_table_trees([[0, 1, 2]], "categorical", [0, 1, 2], 3, 600)
    # Three partitions, each either way round: a coin picks the side that absent levels join.
    assert_equally_often((tuple(nodes[0].goes_left) for _, nodes in trees), 6)


def test_a_constant_column_uses_up_its_draw():
    trees = whole_table_trees([[0, 1], [5, 5]], "numeric", [0, 1], 2, 600, mtry=1)
    assert_equally_often((len(nodes) for _, nodes in trees), 2)


@each_task
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_constant_and_empty_columns_are_never_split(classes, encoding):
    dataset = random_table(11, 60, MIXED, classes)
    dataset.values[[0, 4]], dataset.values[[1, 5]] = 1, np.nan
    check_trees(dataset, encoding)
