"""Each measure against its definition, on noise, on degenerate data, and across threads."""

from dataclasses import replace

import numpy as np
import pytest

from oracles import (
    ENCODINGS,
    MIXED,
    TASKS,
    error_rise,
    grow,
    make_dataset,
    measure,
    out_of_bag_rows,
    partition_gain,
    random_table,
    read_trees,
    splits,
    standard_errors_from_zero,
    target_columns,
)
from rfbias.measures.out_of_bag import confirmed_gains
from rfbias.measures.permutation import free_donors, leaf_predictions
from rfbias.studies.designs.catalogue import simulate
from rfbias.tables.target import Target

each_task = pytest.mark.parametrize("classes", TASKS.values(), ids=TASKS)
each_encoding = pytest.mark.parametrize("encoding", ENCODINGS)
NAMES = ["gini", "frequency", "permutation", "permutation_scaled", "conditional", "air", "ufi"]
TREES = 4


def table(classes):
    return random_table(0, 200, [*MIXED, ("categorical", 120)], classes, 0.1)


def sum_over_splits(batch, judge):
    totals = np.zeros(len(batch.forest.dataset.names))
    for weights, nodes in read_trees(batch):
        for node in splits(nodes):
            totals[node.variable] += judge(node, weights)
    return totals


def both_children_have_unseen_rows(node, weights):
    return all((weights[child.rows] == 0).any() for child in node.children)


@each_task
@each_encoding
def test_gini_and_frequency_are_gain_and_splits_per_tree(classes, encoding):
    dataset = table(classes)
    batch, outputs = grow(dataset, encoding, TREES), target_columns(dataset)
    ours = measure(dataset, encoding, ["gini", "frequency"], trees=TREES)

    def gain(node, weights):
        return partition_gain(outputs[node.rows], weights[node.rows], node.goes_left[node.rows])

    assert ours["gini"] == pytest.approx(sum_over_splits(batch, gain) / TREES)
    assert ours["frequency"] == pytest.approx(sum_over_splits(batch, lambda *_: 1) / TREES)


@each_task
@each_encoding
def test_ufi_follows_zhou_and_hooker(classes, encoding):
    dataset = table(classes)
    outputs = target_columns(dataset)

    def impurity(node, weights):
        y, w = outputs[node.rows], weights[node.rows]
        mean = w @ y / w.sum()
        if classes:
            return w.sum() * (1 - mean @ y[w == 0].mean(axis=0))
        squares = (y[:, 0] - mean) ** 2
        return (w @ squares + w.sum() * squares[w == 0].mean()) / 2

    def gain(node, weights):
        if not both_children_have_unseen_rows(node, weights):
            return 0
        return impurity(node, weights) - sum(impurity(child, weights) for child in node.children)

    expected = sum_over_splits(grow(dataset, encoding, TREES), gain) / TREES
    assert measure(dataset, encoding, ["ufi"], trees=TREES)["ufi"] == pytest.approx(expected)


@each_task
@each_encoding
def test_confirmed_gain_is_the_in_bag_difference_times_the_out_of_bag_one(classes, encoding):
    dataset = table(classes)
    batch, outputs = grow(dataset, encoding, TREES), target_columns(dataset)

    def gain(node, weights):
        if not both_children_have_unseen_rows(node, weights):
            return 0
        sides = [child.rows for child in node.children]
        claimed = np.subtract(*(np.average(outputs[rows], 0, weights[rows]) for rows in sides))
        left, right = (outputs[rows[weights[rows] == 0]] for rows in sides)
        seen = left.mean(axis=0) - right.mean(axis=0)
        return claimed @ seen / (1 / len(left) + 1 / len(right))

    assert confirmed_gains(batch) == pytest.approx(sum_over_splits(batch, gain))


@each_task
def test_leaves_predict_their_mean_or_a_most_frequent_class(classes):
    dataset = table(classes)
    batch, outputs = grow(dataset, trees=TREES, min_leaf=4), target_columns(dataset)
    predictions = leaf_predictions(batch)
    for weights, nodes in read_trees(batch):
        for leaf in (node for node in nodes if not node.children):
            sums = weights[leaf.rows] @ outputs[leaf.rows]
            if classes:
                assert sums[int(predictions[leaf.index])] == sums.max()
            else:
                assert predictions[leaf.index] == pytest.approx(sums[0] / weights[leaf.rows].sum())


def test_tied_leaves_vote_for_each_class_equally_often():
    dataset = make_dataset([[0, 0, 0]], "numeric", [0, 1, 2], 3)
    votes = leaf_predictions(grow(dataset, trees=900, replace=False, sample_fraction=1.0))
    assert np.bincount(votes.astype(int)) == pytest.approx([300] * 3, abs=4 * 200**0.5)


@each_task
@pytest.mark.parametrize(
    ("encoding", "rows"), [*((name, 200) for name in ENCODINGS), ("factor", 2000)]
)
def test_permutation_is_the_mean_rise_in_out_of_bag_error(classes, encoding, rows):
    dataset = random_table(1, rows, [*MIXED, ("categorical", 120)], classes, 0.1)
    settings = {"trees": TREES, "min_leaf": rows // 200}
    batch = grow(dataset, encoding, **settings)
    predictions, (donors, offsets) = leaf_predictions(batch), free_donors(batch)
    rises = np.zeros(offsets.shape)
    for tree, (_, nodes) in enumerate(read_trees(batch)):
        unseen = out_of_bag_rows(batch, tree)
        for variable, offset in enumerate(offsets[tree]):
            own = donors[offset:][: len(unseen)]
            assert np.array_equal(np.sort(own), np.sort(unseen))
            rises[tree, variable] = error_rise(dataset, nodes, predictions, unseen, variable, own)
    ours = measure(dataset, encoding, ["permutation", "permutation_scaled"], **settings)
    error = np.where(rises.std(axis=0) > 1e-12, rises.std(axis=0) / TREES**0.5, 1)
    assert ours["permutation"] == pytest.approx(rises.mean(axis=0))
    assert ours["permutation_scaled"] == pytest.approx(rises.mean(axis=0) / error)


@pytest.mark.slow
@each_encoding
@pytest.mark.parametrize("target", ["binary", "regression"])
def test_air_and_ufi_are_centred_on_zero_at_every_level_count(encoding, target):
    design = {"design": "levels", "rows": 300, "target": target}
    tables = (simulate(design, seed).dataset for seed in range(150))
    runs = [
        measure(one, encoding, ["air", "ufi"], seed, trees=5) for seed, one in enumerate(tables)
    ]
    for name in ("air", "ufi"):
        assert np.abs(standard_errors_from_zero([run[name] for run in runs])).max() < 4, name


@pytest.mark.slow
@each_task
@each_encoding
def test_air_and_ufi_give_nothing_to_500_noise_levels_beside_real_signal(classes, encoding):
    runs = []
    for seed in range(100):
        variables = [("numeric", 100), ("categorical", 4), ("categorical", 500)]
        dataset = random_table(seed, 600, variables, classes)
        np.random.default_rng([seed, 1]).shuffle(dataset.values[2])
        runs.append(measure(dataset, encoding, ["air", "ufi"], seed, trees=4))
    for name in ("air", "ufi"):
        *signal, noise = standard_errors_from_zero([run[name] for run in runs])
        assert abs(noise) < 4 < min(signal), name


@each_task
@each_encoding
@pytest.mark.parametrize("fault", ["constant columns", "empty columns", "constant target"])
def test_every_measure_is_zero_when_nothing_can_be_split(classes, encoding, fault):
    dataset = random_table(2, 30, MIXED, classes)
    if fault == "constant target":
        dataset.target.values[:] = 1
    else:
        dataset.values[:] = 0 if fault == "constant columns" else np.nan
    for name, values in measure(dataset, encoding, NAMES, trees=3).items():
        assert values.tolist() == [0] * len(MIXED), name


@each_task
@each_encoding
def test_two_rows_give_finite_values(classes, encoding):
    dataset = make_dataset([[0, 1], [np.nan, 0]], ["numeric", "categorical"], [0, 1], classes)
    values = measure(dataset, encoding, NAMES, trees=20, node_size=1)
    assert np.isfinite(list(values.values())).all()
    assert values["gini"].sum() > 0


@each_task
def test_out_of_bag_measures_are_zero_without_out_of_bag_rows(classes):
    names = ["permutation", "permutation_scaled", "conditional", "ufi"]
    values = measure(table(classes), "factor", names, trees=3, replace=False, sample_fraction=1.0)
    assert not np.any(list(values.values()))


def test_regression_measures_ignore_an_offset_of_the_target():
    dataset = table(0)
    dataset.target.values[:] = np.round(dataset.target.values * 64) / 64
    moved = measure(
        replace(dataset, target=Target.of(dataset.target.values + 2.0**30)),
        "factor",
        NAMES,
        trees=5,
    )
    for name, values in measure(dataset, "factor", NAMES, trees=5).items():
        assert moved[name] == pytest.approx(values, rel=1e-4, abs=1e-6), name


@each_task
def test_values_are_identical_for_any_thread_count(classes):
    one, *others = (
        measure(table(classes), "factor", NAMES, threads=n, trees=160) for n in (1, 2, 5)
    )
    for other in others:
        assert all(np.array_equal(one[name], other[name]) for name in NAMES)


@each_task
@each_encoding
def test_a_measure_is_identical_alone_and_beside_the_others(classes, encoding):
    dataset = table(classes)
    for name, values in measure(dataset, encoding, NAMES, trees=10).items():
        assert np.array_equal(measure(dataset, encoding, [name], trees=10)[name], values), name
