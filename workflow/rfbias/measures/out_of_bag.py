"""Measures that judge each in-bag split by the out-of-bag rows that reach it.

Gini impurity is the variance of the class indicators, so one formula serves every task. No measure
here changes when an output is shifted, so indicators are not centred, and a row counts in only one.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from rfbias.forest.arrays import Floats, Indices, Records, Words
from rfbias.forest.forest import Batch
from rfbias.forest.grower import Grown
from rfbias.forest.machine.bits import signed, unsigned
from rfbias.forest.machine.compiled import inline, kernel
from rfbias.measures.compute import TreeMeasure

SIZES = np.dtype([(field, np.float64) for field in ("weight", "oob_count", "oob_squares")])
SUMS = np.dtype([(field, np.float64) for field in ("in_bag", "oob")])
_SUMS_AT_ONCE = 1_000_000


class Moments(NamedTuple):
    sizes: np.ndarray
    """By node. The squares are summed over the outputs."""
    sums: np.ndarray
    """Nodes by outputs."""


def node_moments(batch: Batch) -> Iterator[Moments]:
    """For the target's outputs in order, a few at a time."""
    target, nodes = batch.forest.dataset.target, len(batch.grown.nodes)

    def moments(output: np.ndarray, values: np.ndarray, width: int) -> Moments:
        found = Moments(np.zeros(nodes, SIZES), np.zeros((nodes, width), SUMS))
        _sum_moments(batch.grown, batch.leaves, batch.out_of_bag, output, values, *found)
        return found

    ones, step = np.ones(len(target.values)), _SUMS_AT_ONCE // nodes + 1
    for first in range(0, target.indicators, step):
        yield moments(target.labels - first, ones, min(step, target.indicators - first))
    for values in target.further_outputs():
        yield moments(np.zeros(len(values), np.intp), values, 1)


def _judge_splits(batch: Batch, judge: Callable[..., None]) -> np.ndarray:
    per_node = np.zeros(len(batch.grown.nodes))
    for moments in node_moments(batch):
        judge(batch.grown.nodes, *moments, per_node)
    return per_node


def unbiased_gains(batch: Batch) -> np.ndarray:
    return batch.per_variable(_judge_splits(batch, _add_unbiased_gains))


def confirmed_gains(batch: Batch) -> np.ndarray:
    return batch.per_variable(_judge_splits(batch, _add_confirmed_gains))


def confirmed_best_gains(batch: Batch) -> np.ndarray:
    """Weighted towards the strongest splits: an interaction shows in only a few nodes."""
    emphasis = batch.grown.nodes["gain"] ** 2
    return batch.per_variable(emphasis * _judge_splits(batch, _add_confirmed_gains))


def out_of_bag_predictions(batch: Batch) -> list[np.ndarray]:
    """Each row's leaf means summed over the trees that did not draw it, and how many those are."""
    target, unseen = batch.forest.dataset.target, ~batch.is_drawn
    means = np.hstack(
        [sums["in_bag"] / sizes["weight"][:, None] for sizes, sums in node_moments(batch)]
    )
    means[:, : target.indicators] -= target.class_shares()
    votes = unseen.sum(axis=0)
    leaves, ends = batch.leaves.T[unseen.T], np.r_[0, votes.cumsum()]
    reached = sparse.csr_array((np.ones(len(leaves)), leaves, ends), (len(votes), len(means)))
    return [(reached @ means).T, votes]


ufi = TreeMeasure(unbiased_gains)


@kernel
def _sum_moments(
    grown: Grown, leaves: Indices, out_of_bag: Floats, output: Words, values: Floats,
    sizes: Records, sums: Records,
) -> None:  # fmt: skip
    """A row's value counts in its own `output`, if that is among those of `sums`."""
    width = sums.shape[1]
    for tree in range(len(leaves)):
        for row in range(len(values)):
            leaf, weight, unseen = (
                leaves[tree, row],
                grown.weights[tree, row],
                out_of_bag[tree, row],
            )
            sizes[leaf].weight += weight
            sizes[leaf].oob_count += unseen
            if 0 <= output[row] < width:
                own, value = sums[leaf, unsigned(output[row])], values[row]
                own.in_bag += weight * value
                own.oob += unseen * value
                sizes[leaf].oob_squares += unseen * value**2
        for index in range(grown.roots[tree + 1] - 1, grown.roots[tree], -1):
            child, parent = unsigned(index), grown.nodes[unsigned(index)].parent
            sizes[parent].weight += sizes[child].weight
            sizes[parent].oob_count += sizes[child].oob_count
            sizes[parent].oob_squares += sizes[child].oob_squares
            for at in range(width):
                sums[parent, at].in_bag += sums[child, at].in_bag
                sums[parent, at].oob += sums[child, at].oob


@inline
def _can_be_judged(left: int, sizes: Records) -> bool:
    return left != 0 and sizes[left].oob_count * sizes[left + 1].oob_count > 0


@inline
def _mixed_impurity(node: int, sizes: Records, sums: Records) -> float:
    """Weight x half of (in-bag variance + out-of-bag error), less in-bag squares that cancel."""
    total = sizes[node].weight * sizes[node].oob_squares / 2
    for at in range(sums.shape[1]):
        total -= sums[node, at].in_bag * sums[node, at].oob
    return total / sizes[node].oob_count


@kernel
def _add_unbiased_gains(nodes: Records, sizes: Records, sums: Records, per_node: Floats) -> None:
    for index in range(len(nodes)):
        left = signed(nodes[index].left)
        if _can_be_judged(left, sizes):
            after = _mixed_impurity(left, sizes, sums) + _mixed_impurity(left + 1, sizes, sums)
            per_node[index] += _mixed_impurity(index, sizes, sums) - after


@kernel
def _add_confirmed_gains(nodes: Records, sizes: Records, sums: Records, per_node: Floats) -> None:
    """The in-bag difference between the children, times the out-of-bag rows' own contrast."""
    for index in range(len(nodes)):
        first = signed(nodes[index].left)
        if _can_be_judged(first, sizes):
            left, right = sizes[first], sizes[first + 1]
            for at in range(sums.shape[1]):
                on_left, on_right = sums[first, at], sums[first + 1, at]
                claimed = on_left.in_bag / left.weight - on_right.in_bag / right.weight
                seen = on_left.oob * right.oob_count - on_right.oob * left.oob_count
                per_node[index] += claimed * seen / sizes[index].oob_count
