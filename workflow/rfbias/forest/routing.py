"""Send rows down grown trees."""

import numpy as np

from rfbias.forest.arrays import Codes, Indices, Records, Words
from rfbias.forest.grower import Grown
from rfbias.forest.machine.bits import choose, unsigned
from rfbias.forest.machine.compiled import inline, kernel
from rfbias.forest.nodes import goes_left

WALKER = np.dtype([(field, np.uint32) for field in ("node", "row", "variable", "donor")])
"""A row on its way down, which takes its value of `variable` from the row `donor`."""


def find_leaves(codes: np.ndarray, grown: Grown) -> np.ndarray:
    leaves = np.empty_like(grown.rows)
    rows = leaves.shape[1]
    _find_leaves(codes, grown, np.empty(rows, WALKER), np.empty(rows, np.uint32), leaves)
    return leaves


@inline
def in_bag_count(grown: Grown, tree: int) -> int:
    return grown.nodes[grown.roots[tree]].stop


@inline
def descend(
    walkers: Records, count: int, moving: Indices, nodes: Records, codes: Codes, tables: Words
) -> None:
    """Take walkers[:count] to their leaves in step, so that no one waits on its own loads."""
    still = 0
    for index in range(count):
        moving[unsigned(still)] = index
        still += nodes[walkers[index].node].left != 0
    while still:
        count, still = still, 0
        for position in range(count):
            index = moving[position]
            walker = walkers[index]
            node = nodes[walker.node]
            row = unsigned(choose(node.variable == walker.variable, walker.donor, walker.row))
            child = unsigned(node.left + 1 - goes_left(node, codes[node.variable, row], tables))
            walker.node = child
            moving[unsigned(still)] = index
            still += nodes[child].left != 0


@kernel
def _find_leaves(
    codes: Codes, grown: Grown, walkers: Records, moving: Indices, leaves: Indices
) -> None:
    for tree in range(len(leaves)):
        root, unseen = grown.roots[tree], grown.rows[tree, in_bag_count(grown, tree) :]
        for index in range(root, grown.roots[tree + 1]):
            node = grown.nodes[index]
            for position in range(node.start, choose(node.left == 0, node.stop, node.start)):
                leaves[tree, grown.rows[tree, unsigned(position)]] = index
        for position in range(len(unseen)):
            walker = walkers[position]
            walker.node, walker.variable = root, 0
            walker.row = walker.donor = unseen[position]
        descend(walkers, len(unseen), moving, grown.nodes, codes, grown.tables)
        for position in range(len(unseen)):
            leaves[tree, unseen[position]] = walkers[position].node
