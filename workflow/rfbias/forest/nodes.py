"""A tree node, and the one rule that sends a row left or right.

A code goes left when it is within low .. low + span, its bit (code mod 64) is set in `mask`, and
it is in the node's table, if there is one. A cut or an indicator narrows the range; a subset of up
to 64 levels narrows the mask; a larger subset has a table. Levels that the node never saw
are not in its subset, so they go right.
"""

from typing import NamedTuple

import numpy as np

from rfbias.forest.arrays import Column, Indices, Node, Words
from rfbias.forest.criterion import Totals
from rfbias.forest.machine.bits import bit_length, choose, signed, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.target import weight_of

EVERY_CODE = 2**31

NODE = np.dtype(
    [
        ("mask", np.int64),
        ("low", np.uint32),
        ("span", np.uint32),
        ("variable", np.uint32),
        ("left", np.uint32),  # 0 in a leaf; the right child is next after the left
        ("table_start", np.uint32),
        ("table_size", np.uint32),
        ("parent", np.uint32),
        ("start", np.uint32),  # the in-bag rows are rows[start:stop] of the node's tree
        ("stop", np.uint32),
        ("total", np.int64),  # their packed words, summed
        ("gain", np.float64),
    ],
    align=True,
)


class Rule(NamedTuple):
    """A copy of a node's rule, which a loop can keep in registers."""

    mask: int
    low: int
    span: int
    table_start: int
    table_size: int


@inline
def rule_of(node: Node) -> Rule:
    return Rule(node.mask, node.low, node.span, node.table_start, node.table_size)


@inline
def goes_left(node: Node | Rule, code: int, tables: Words) -> int:
    if node.table_size:
        return tables[table_slot(node, code, tables)] >> (code & 31) & 1
    return (unsigned(signed(code) - node.low) <= node.span) & node.mask >> (code & 63)


@inline
def table_slot(node: Node | Rule, code: int, tables: Words) -> int:
    """Open addressing over blocks of 32 levels: a slot holds (block + 1) << 32 | their bits."""
    block = probe = signed(code >> 5)
    while True:
        slot = unsigned(node.table_start + (probe & node.table_size - 1))
        owner = tables[slot] >> 32
        if owner * (owner - block - 1) == 0:
            return slot
        probe += 1


@inline
def _set(node: Node, column: Column, low: int, span: int, mask: int) -> None:
    node.variable, node.low, node.span, node.mask = column.variable, low, span, mask
    node.table_size = 0


@inline
def set_indicator(node: Node, column: Column) -> None:
    _set(node, column, column.level, 0, -1)


@inline
def set_mask(node: Node, column: Column, mask: int) -> None:
    _set(node, column, 0, EVERY_CODE, mask)


@inline
def set_cut(
    node: Node, column: Column, last_code: int, has_lowest: bool, missing_right: bool, left: int,
    totals: Totals, salt: int,
) -> None:  # fmt: skip
    """If the node holds no missing value (code 0), any that come later follow the majority."""
    lighter_left = 2 * weight_of(left, totals.shift) + (salt < 0) <= totals.weight
    low = column.has_missing & choose(has_lowest, missing_right, lighter_left)
    _set(node, column, low, last_code - low, -1)


@inline
def set_subset(node: Node, column: Column, cells: Indices, class_bits: int, tables: Words) -> None:
    mask = 0
    for cell in cells:
        mask |= 1 << (cell >> class_bits & 63)
    set_mask(node, column, mask)
    if column.levels > 64:
        node.table_size = 1 << bit_length(min(column.levels >> 5, 2 * len(cells) - 1))
        for slot in range(node.table_size):
            tables[unsigned(node.table_start + slot)] = 0
        for cell in cells:
            code = signed(cell >> class_bits)
            tables[table_slot(node, code, tables)] |= (code >> 5) + 1 << 32 | 1 << (code & 31)
