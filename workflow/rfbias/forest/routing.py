"""Send rows down grown trees."""

import numpy as np

from rfbias.forest.arrays import Codes, Indices, Records, Words
from rfbias.forest.grower import Grown, partition
from rfbias.forest.machine.bits import choose, signed, unsigned
from rfbias.forest.machine.compiled import inline, kernel
from rfbias.forest.nodes import goes_left

WALKER = np.dtype([(field, np.uint32) for field in ("node", "row", "variable", "donor")])
"""A row on its way down, which takes its value of `variable` from the row `donor`."""
WALKERS_AT_ONCE = 1024
_FEW_ROWS = 48


def find_leaves(codes: np.ndarray, grown: Grown) -> np.ndarray:
    """Also brings together the out-of-bag rows of each branch, which later walks gain from."""
    leaves, room = np.empty_like(grown.rows), WALKERS_AT_ONCE + _FEW_ROWS
    walkers, moving = np.empty(room, WALKER), np.empty(room, np.uint32)
    pending = np.empty((leaves.shape[1] + 1, 2), np.uint32)
    _find_leaves(codes, grown, walkers, moving, pending, leaves)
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
    codes: Codes, grown: Grown, walkers: Records, moving: Indices, pending: Indices, leaves: Indices
) -> None:
    for tree in range(len(leaves)):
        root, rows = grown.roots[tree], grown.rows[tree]
        for index in range(root, grown.roots[tree + 1]):
            node = grown.nodes[index]
            for position in range(node.start, choose(node.left == 0, node.stop, node.start)):
                leaves[tree, rows[unsigned(position)]] = index
        # Many rows are quickest parted node by node, and a few each on its own.
        pending[0, 0], pending[0, 1] = root, len(rows)
        start, waiting, count = signed(in_bag_count(grown, tree)), 1, 0
        while waiting:
            waiting -= 1
            index, stop = pending[waiting, 0], signed(pending[waiting, 1])
            node, unseen = grown.nodes[index], rows[start:stop]
            if node.left == 0:
                for row in unseen:
                    leaves[tree, row] = index
            elif len(unseen) > _FEW_ROWS:
                middle = start + partition(unseen, codes, node, grown.tables)
                pending[waiting, 0] = node.left + 1
                pending[waiting + 1, 0], pending[waiting + 1, 1] = node.left, middle
                waiting += 2
                continue
            else:
                for row in unseen:
                    walker, count = walkers[unsigned(count)], count + 1
                    walker.node, walker.variable, walker.row, walker.donor = index, 0, row, row
            start = stop
            if count >= WALKERS_AT_ONCE or not waiting:
                descend(walkers, count, moving, grown.nodes, codes, grown.tables)
                for finished in range(count):
                    leaves[tree, walkers[finished].row] = walkers[finished].node
                count = 0
