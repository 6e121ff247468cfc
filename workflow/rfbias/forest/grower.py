"""Grow trees: draw a sample, then split nodes depth first."""

from typing import NamedTuple

import numpy as np

from rfbias.forest.arrays import Codes, Indices, Node, Records, Rows, Words
from rfbias.forest.classes import Classes, find_present, lay_out
from rfbias.forest.columns import Columns
from rfbias.forest.criterion import clear, highest_gain, totals_of
from rfbias.forest.machine.bits import draw_card, random_below, random_word, unsigned
from rfbias.forest.machine.compiled import inline, kernel
from rfbias.forest.nodes import goes_left, rule_of
from rfbias.forest.splitter import Growth, split_node
from rfbias.forest.target import PackedTarget, mean_of, pack_rows
from rfbias.forest.workspace import Wide, Workspace


class Sampling(NamedTuple):
    unit_of_row: np.ndarray
    units: int
    draws: int
    replace: bool


class Grown(NamedTuple):
    """A batch of trees. Tree t owns nodes[roots[t] : roots[t + 1]]; children follow parents."""

    nodes: np.ndarray
    roots: np.ndarray
    tables: np.ndarray
    weights: np.ndarray
    """Trees by rows: how often the row was drawn."""
    rows: np.ndarray
    """Trees by positions: the in-bag rows, node by node, then the out-of-bag rows."""


@kernel
def draw_samples(
    key: int, first_tree: int, sampling: Sampling, deck: Indices, weights: Indices
) -> None:
    for tree in range(len(weights)):
        tree_key, counts = random_word(key, first_tree + tree), weights[tree]
        clear(counts)
        if sampling.replace:
            for draw in range(sampling.draws):
                counts[unsigned(random_below(tree_key, draw, sampling.units))] += 1
        else:
            _new_deck(deck, sampling.units)
            for draw in range(sampling.draws):
                counts[draw_card(deck, draw, sampling.units, tree_key)] = 1
        if len(sampling.unit_of_row):
            for unit in range(sampling.units):
                deck[unit] = counts[unit]
            for row in range(len(counts)):
                counts[row] = deck[sampling.unit_of_row[row]]


@kernel
def grow_trees(
    key: int, first_tree: int, columns: Columns, target: PackedTarget, growth: Growth, grown: Grown,
    work: Workspace, wide: Wide | None, classes: Classes | None,
) -> bool:  # fmt: skip
    """Fill `grown` for its weights. Returns False if its tables ran out of room."""
    nodes, tables, pending = grown.nodes, grown.tables, work.pending
    used = table_end = 0
    for tree in range(len(grown.weights)):
        tree_key, rows = random_word(key, first_tree + tree), grown.rows[tree]
        total, step = pack_rows(target, grown.weights[tree], work.words)
        prior = mean_of(total, target.shift) if target.is_regression else np.nan
        grown.roots[tree] = pending[0] = root = used
        _start_leaf(nodes[root], root, 0, _in_bag_first(grown.weights[tree], rows), total)
        _new_deck(work.deck, len(columns.info))
        # Nodes are split from left to right, so those before this position have packed classes.
        used, waiting, packed_until = used + 1, 1, 0
        while waiting:
            waiting -= 1
            index = pending[unsigned(waiting)]
            node = nodes[index]
            own = rows[node.start : node.stop]
            if table_end + 4 * len(own) > len(tables):
                return False
            node.table_start, node_key = table_end, random_word(tree_key, index - root)
            totals = totals_of(node.total, target.shift, growth.min_leaf, prior)
            if len(own) <= growth.leaf_rows or totals.weight <= growth.leaf_weight:
                continue
            if growth.max_depth and _depth(nodes, index) >= growth.max_depth:
                continue
            if classes is not None:
                if node.start >= packed_until:
                    node.total = lay_out(own, target.shift, work.words, classes)
                    packed_until = node.stop * classes.counts[0].is_packed
                find_present(node.total, target.shift, classes)
                totals = totals_of(node.total, target.shift, growth.min_leaf, prior)
            ceiling = highest_gain(own, totals, target, classes)
            if ceiling == 0:
                continue
            left = split_node(
                node, own, totals, ceiling, node_key, columns, growth, tables, work, wide, classes
            )
            if left:
                node.gain *= target.gain_unit * step * step
                rows_left = partition(own, columns.codes, node, tables)
                _add_children(nodes, index, used, rows_left, left)
                pending[unsigned(waiting)], pending[unsigned(waiting + 1)] = used + 1, used
                waiting, used, table_end = waiting + 2, used + 2, table_end + node.table_size
    grown.roots[len(grown.weights)] = used
    return True


@inline
def _depth(nodes: Records, index: int) -> int:
    depth = 0
    while nodes[index].parent != index:
        index, depth = nodes[index].parent, depth + 1
    return depth


@inline
def _add_children(nodes: Records, parent: int, first: int, rows_left: int, left: int) -> None:
    node = nodes[parent]
    node.left, middle = first, node.start + rows_left
    _start_leaf(nodes[unsigned(first)], parent, node.start, middle, left)
    _start_leaf(nodes[unsigned(first + 1)], parent, middle, node.stop, node.total - left)


@inline
def _in_bag_first(weights: Indices, rows: Rows) -> int:
    in_bag = 0
    for row in range(len(rows)):
        # Written at both ends; the end that does not advance is overwritten later.
        rows[unsigned(in_bag)] = rows[unsigned(len(rows) - 1 - row + in_bag)] = row
        in_bag += weights[row] > 0
    return in_bag


@inline
def _start_leaf(node: Node, parent: int, start: int, stop: int, total: int) -> None:
    node.parent, node.start, node.stop, node.total = parent, start, stop, total
    node.mask = node.low = node.span = node.variable = node.left = node.table_size = 0
    node.gain = 0.0


@inline
def partition(rows: Rows, all_codes: Codes, node: Node, tables: Words) -> int:
    """Swap the rows that go left to the front, without a branch, and count them."""
    on_left, rule, codes = 0, rule_of(node), all_codes[node.variable]
    for position in range(len(rows)):
        row = rows[position]
        rows[position] = rows[unsigned(on_left)]
        rows[unsigned(on_left)] = row
        on_left += goes_left(rule, codes[row], tables)
    return on_left


@inline
def _new_deck(deck: Indices, size: int) -> None:
    for card in range(size):
        deck[card] = card
