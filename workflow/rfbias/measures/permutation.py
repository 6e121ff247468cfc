"""The rise in each tree's out-of-bag error when a variable's values change rows."""

from typing import NamedTuple

import numpy as np

from rfbias.forest.arrays import Codes, Floats, Indices, Rows, Words
from rfbias.forest.forest import Batch
from rfbias.forest.grower import Grown
from rfbias.forest.machine.bits import draw_card, random_below, random_word, signed, unsigned
from rfbias.forest.machine.compiled import inline, kernel
from rfbias.forest.nodes import goes_left
from rfbias.forest.routing import WALKER, WALKERS_AT_ONCE, descend, in_bag_count
from rfbias.measures.compute import TreeMeasure


class Walks(NamedTuple):
    walkers: np.ndarray
    moving: np.ndarray
    row_of: np.ndarray
    """For each variable, 1 + the latest row that it led astray. All zero between uses."""


def leaf_predictions(batch: Batch) -> np.ndarray:
    """Each leaf's mean, or its most frequent class with ties at random."""
    dataset, predictions = batch.forest.dataset, np.empty(len(batch.grown.nodes))
    votes = np.zeros(dataset.target.classes, np.int64)
    key = ~batch.forest.measure_key
    _predict(key, batch.first_tree, batch.grown, dataset.target.values, votes, predictions)
    return predictions


def error_rises(
    batch: Batch,
    trees: range,
    predictions: np.ndarray,
    donors: np.ndarray,
    offsets: np.ndarray,
    truth: np.ndarray | None = None,
) -> np.ndarray:
    """Trees by variables. Out-of-bag row i takes variable v from donors[offsets[tree, v] + i]."""
    dataset, variables = batch.forest.dataset, len(batch.columns.codes)
    room = WALKERS_AT_ONCE + dataset.rows
    walks = Walks(np.empty(room, WALKER), np.empty(room, np.uint32), np.zeros(variables, np.uint32))
    rises = np.zeros((len(trees), variables))
    truth = dataset.target.values if truth is None else truth
    _error_rises(
        trees.start, batch.columns.codes, batch.grown, batch.leaves, batch.out_of_bag, truth,
        dataset.target.has_classes, predictions, donors, offsets, walks, rises,
    )  # fmt: skip
    return rises


def free_donors(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """One shuffle a tree, read from a random place for each variable: uniform for every one."""
    trees, rows = batch.grown.rows.shape
    donors = np.empty(2 * trees * rows, np.uint32)
    offsets = np.empty((trees, len(batch.columns.codes)), np.uint32)
    _shuffle(batch.forest.measure_key, batch.first_tree, batch.grown, donors, offsets)
    return donors, offsets


def rises_and_squares(batch: Batch) -> np.ndarray:
    trees = range(len(batch.grown.rows))
    rises = error_rises(batch, trees, leaf_predictions(batch), *free_donors(batch))
    return np.stack([rises.sum(axis=0), (rises**2).sum(axis=0)])


def mean_rise(totals: np.ndarray, trees: int) -> np.ndarray:
    return totals[0] / trees


def rise_in_standard_errors(totals: np.ndarray, trees: int) -> np.ndarray:
    mean, mean_square = totals / trees
    variance = mean_square - mean**2
    # What is left of equal rises after rounding is no spread.
    return mean / np.sqrt(np.where(variance > 1e-12 * mean_square, variance / trees, 1))


raw = TreeMeasure(rises_and_squares, mean_rise)
scaled = TreeMeasure(rises_and_squares, rise_in_standard_errors)


@kernel
def _shuffle(key: int, first_tree: int, grown: Grown, donors: Rows, offsets: Indices) -> None:
    start = 0
    for tree in range(len(offsets)):
        tree_key = random_word(key, first_tree + tree)
        unseen = grown.rows[tree, in_bag_count(grown, tree) :]
        count, deck = len(unseen), donors[start:]
        for position in range(count):
            deck[position] = unseen[position]
        for position in range(count):
            deck[unsigned(count + position)] = draw_card(deck, position, count, tree_key)
        for variable in range(offsets.shape[1]):
            offsets[tree, variable] = start + random_below(~tree_key, variable, count)
        start += 2 * count


@kernel
def _predict(
    key: int, first: int, grown: Grown, target: Floats, votes: Words, predictions: Floats
) -> None:
    for tree in range(len(grown.rows)):
        tree_key, weights = random_word(key, first + tree), grown.weights[tree]
        for index in range(grown.roots[tree], grown.roots[tree + 1]):
            node = grown.nodes[index]
            if node.left == 0:
                rows = grown.rows[tree, node.start : node.stop]
                if len(votes):
                    leaf_key = random_word(tree_key, index - grown.roots[tree])
                    predictions[index] = _majority(rows, weights, target, votes, leaf_key)
                else:
                    predictions[index] = _mean(rows, weights, target)


@inline
def _mean(rows: Rows, weights: Indices, target: Floats) -> float:
    total = weight = 0.0
    for row in rows:
        total += weights[row] * target[row]
        weight += weights[row]
    return total / weight


@inline
def _majority(rows: Rows, weights: Indices, target: Floats, votes: Words, key: int) -> int:
    for row in rows:
        votes[unsigned(target[row])] += weights[row]
    best = 0
    for row in rows:
        label = unsigned(target[row])
        vote = votes[label] << 32 | random_below(key, signed(label), 1 << 16) << 16 | signed(label)
        best, votes[label] = max(best, vote), 0
    return best & 0xFFFF


@kernel
def _error_rises(
    first: int, codes: Codes, grown: Grown, leaves: Indices, out_of_bag: Floats, target: Floats,
    classify: bool, predictions: Floats, donors: Rows, offsets: Indices, walks: Walks,
    rises: Floats,
) -> None:  # fmt: skip
    for index in range(len(rises)):
        tree, count, weight = first + index, 0, 0.0
        unseen = grown.rows[tree, in_bag_count(grown, tree) :]
        for position in range(len(unseen)):
            row = unseen[position]
            weight += out_of_bag[tree, row]
            leaf, ahead = leaves[tree, row], donors[position:]
            count = _branch_off(row, leaf, count, ahead, offsets[index], codes, grown, walks)
            if count >= WALKERS_AT_ONCE or position == len(unseen) - 1:
                kept = walks.walkers[_highest_turns_last(count, walks) : count]
                descend(kept, len(kept), walks.moving, grown.nodes, codes, grown.tables)
                for walker in kept:
                    walks.row_of[walker.variable] = 0
                    truth = target[walker.row]
                    after = _loss(predictions[walker.node], truth, classify)
                    before = _loss(predictions[leaves[tree, walker.row]], truth, classify)
                    rises[index, walker.variable] += out_of_bag[tree, walker.row] * (after - before)
                count = 0
        for variable in range(rises.shape[1]):
            rises[index, variable] /= weight or 1.0


@inline
def _branch_off(
    row: int, leaf: int, count: int, donors: Rows, offsets: Indices, codes: Codes, grown: Grown,
    walks: Walks,
) -> int:  # fmt: skip
    """Climb the row's path, and start a walker at each turn that the donor's value changes."""
    child = leaf
    while grown.nodes[child].parent != child:
        index = grown.nodes[child].parent
        node = grown.nodes[index]
        donor = donors[offsets[node.variable]]
        turn = node.left + 1 - goes_left(node, codes[node.variable, donor], grown.tables)
        walker = walks.walkers[unsigned(count)]
        walker.node, walker.row, walker.variable, walker.donor = turn, row, node.variable, donor
        count += turn != child
        child = index
    return count


@inline
def _highest_turns_last(count: int, walks: Walks) -> int:
    """A row leaves its path at the highest turn that a variable changes. Returns the first kept."""
    first = count
    for index in range(count - 1, -1, -1):
        walker = walks.walkers[unsigned(index)]
        walks.walkers[unsigned(first - 1)] = walker
        first -= walks.row_of[walker.variable] != walker.row + 1
        walks.row_of[walker.variable] = walker.row + 1
    return first


@inline
def _loss(prediction: float, truth: float, classify: bool) -> float:
    return 1.0 * (prediction != truth) if classify else (prediction - truth) ** 2
