"""Measures that judge each in-bag split by the out-of-bag rows that reach it.

Gini impurity is the variance of the class indicators, so one formula serves every task.
"""

from collections.abc import Callable

import numpy as np

from rfbias.forest.arrays import Floats, Indices, Node, Records
from rfbias.forest.forest import Batch
from rfbias.forest.grower import Grown
from rfbias.forest.machine.bits import unsigned
from rfbias.forest.machine.compiled import inline, kernel
from rfbias.measures.compute import TreeMeasure

MOMENTS = np.dtype(
    [(field, np.float64) for field in ("weight", "sum", "oob_count", "oob_sum", "oob_squares")]
)


def node_moments(batch: Batch, output: np.ndarray) -> np.ndarray:
    moments = np.zeros(len(batch.grown.nodes), MOMENTS)
    _sum_moments(batch.grown, batch.leaves, batch.out_of_bag, output, moments)
    return moments


def _judge_splits(batch: Batch, judge: Callable[..., None]) -> np.ndarray:
    per_node = np.zeros(len(batch.grown.nodes))
    for output in batch.forest.dataset.target.outputs():
        judge(batch.grown.nodes, node_moments(batch, output), per_node)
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
    unseen, sums = ~batch.is_drawn, []
    for output in batch.forest.dataset.target.outputs():
        moments = node_moments(batch, output)
        sums.append(((moments["sum"] / moments["weight"])[batch.leaves] * unseen).sum(axis=0))
    return [np.array(sums), unseen.sum(axis=0)]


ufi = TreeMeasure(unbiased_gains)


@kernel
def _sum_moments(
    grown: Grown, leaves: Indices, out_of_bag: Floats, output: Floats, moments: Records
) -> None:
    for tree in range(len(leaves)):
        for row in range(len(output)):
            leaf, weight = moments[leaves[tree, row]], grown.weights[tree, row]
            unseen = out_of_bag[tree, row]
            leaf.weight += weight
            leaf.sum += weight * output[row]
            leaf.oob_count += unseen
            leaf.oob_sum += unseen * output[row]
            leaf.oob_squares += unseen * output[row] ** 2
        for index in range(grown.roots[tree + 1] - 1, grown.roots[tree], -1):
            child, parent = moments[unsigned(index)], moments[grown.nodes[unsigned(index)].parent]
            parent.weight += child.weight
            parent.sum += child.sum
            parent.oob_count += child.oob_count
            parent.oob_sum += child.oob_sum
            parent.oob_squares += child.oob_squares


@inline
def _can_be_judged(node: Node, moments: Records) -> bool:
    return node.left != 0 and moments[node.left].oob_count * moments[node.left + 1].oob_count > 0


@inline
def _mixed_impurity(own: np.record) -> float:
    """Weight x half of (in-bag variance + out-of-bag error), less in-bag squares that cancel."""
    return (own.weight * own.oob_squares / 2 - own.sum * own.oob_sum) / own.oob_count


@kernel
def _add_unbiased_gains(nodes: Records, moments: Records, per_node: Floats) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        if _can_be_judged(node, moments):
            after = _mixed_impurity(moments[node.left]) + _mixed_impurity(moments[node.left + 1])
            per_node[index] += _mixed_impurity(moments[index]) - after


@kernel
def _add_confirmed_gains(nodes: Records, moments: Records, per_node: Floats) -> None:
    """The in-bag difference between the children, times the out-of-bag rows' own contrast."""
    for index in range(len(nodes)):
        node = nodes[index]
        if _can_be_judged(node, moments):
            left, right = moments[node.left], moments[node.left + 1]
            claimed = left.sum / left.weight - right.sum / right.weight
            seen = left.oob_sum * right.oob_count - right.oob_sum * left.oob_count
            per_node[index] += claimed * seen / moments[index].oob_count
