"""Which rows a tree is grown on."""

from dataclasses import replace

import numpy as np
import pytest

from oracles import MIXED, TASKS, grow, out_of_bag_rows, random_table, read_trees

TABLE = random_table(0, 100, MIXED, 2)


@pytest.mark.parametrize(
    ("replacement", "fraction", "drawn"),
    [
        (True, None, 100),
        (False, None, 64),
        (True, 0.305, 31),
        (False, 0.07, 7),
        (False, 1.0, 100),
        (True, 0.001, 1),
    ],
)
def test_sample_size_is_the_fraction_rounded_up(replacement, fraction, drawn):
    weights = grow(TABLE, trees=20, replace=replacement, sample_fraction=fraction).grown.weights
    assert (weights.sum(axis=1) == drawn).all()
    assert replacement or weights.max() == 1


@pytest.mark.parametrize(("replacement", "share"), [(True, 1 - 0.99**100), (False, 0.64)])
def test_every_row_is_in_bag_equally_often(replacement, share):
    in_bag = grow(TABLE, trees=2000, replace=replacement, node_size=100).grown.weights > 0
    assert np.abs(in_bag.mean(axis=0) - share).max() < 4 * np.sqrt(share * (1 - share) / 2000)


def test_out_of_bag_rows_are_those_never_drawn():
    batch = grow(TABLE, trees=10)
    for tree, weights in enumerate(batch.grown.weights):
        assert np.array_equal(np.sort(out_of_bag_rows(batch, tree)), np.flatnonzero(weights == 0))


@pytest.mark.parametrize("classes", TASKS.values(), ids=TASKS)
@pytest.mark.parametrize(("replacement", "drawn"), [(True, 12), (False, 8)])
def test_groups_are_drawn_whole(classes, replacement, drawn):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(12), [78] + [2] * 11))
    dataset = replace(random_table(0, 100, MIXED, classes), groups=groups)
    first_rows = np.unique(groups, return_index=True)[1]
    for weights, nodes in read_trees(grow(dataset, trees=30, replace=replacement)):
        assert np.array_equal(weights, weights[first_rows][groups])
        assert weights[first_rows].sum() == drawn
        assert all(node.stored_weight == weights[node.rows].sum() for node in nodes)


def test_a_tree_is_the_same_in_any_batch():
    batch = grow(TABLE, trees=6)
    later = batch.forest.grow(batch.columns, 4, 2, [])
    assert np.array_equal(later.grown.weights, batch.grown.weights[4:])
    gains = [[node.gain for node in nodes] for _, nodes in read_trees(batch)]
    assert [[node.gain for node in nodes] for _, nodes in read_trees(later)] == gains[4:]


def test_seeds_give_different_samples():
    assert not np.array_equal(grow(TABLE, seed=0).grown.weights, grow(TABLE, seed=1).grown.weights)
