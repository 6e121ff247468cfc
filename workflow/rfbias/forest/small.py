"""Nodes of at most 32 rows, where most nodes are: a lane of a vector for each row.

Each lane sums the rows whose code is no greater than its own, so nothing is sorted. A cut's
position is that code.
"""

from rfbias.forest.arrays import Codes, Column, Node, Rows, Words
from rfbias.forest.classes import Classes, is_packed
from rfbias.forest.columns import INDICATOR, SUBSET
from rfbias.forest.criterion import MISSING_RIGHT, NO_CUT, Totals, better_cuts, position_of
from rfbias.forest.machine.bits import choose, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH, lane_numbers, largest, load
from rfbias.forest.nodes import set_cut, set_indicator
from rfbias.forest.workspace import SMALL_ROWS, Wide


@inline
def is_small(column: Column, rows: Rows, classes: Classes | None) -> bool:
    return (len(rows) <= SMALL_ROWS) & (column.kind != SUBSET) & is_packed(column, classes)


@inline
def fill_lanes(codes: Codes, column: Column, rows: Rows, keys: Words) -> None:
    """An indicator's own level becomes code 0."""
    is_indicator, level = column.kind == INDICATOR, column.level
    for position in range(len(rows)):
        code = codes[rows[position]]
        keys[position] = choose(is_indicator, code != level, code)


@inline
def best_small_cut(
    column: Column, slot: int, count: int, totals: Totals, salt: int, wide: Wide,
    classes: Classes | None,
) -> int:  # fmt: skip
    keys, best, missing = wide.lanes[unsigned(slot)], lane_numbers() | NO_CUT, 0
    if column.has_missing and column.kind != INDICATOR:
        for position in range(count):
            missing += choose(keys[position] == 0, wide.words[position], 0)
    for start in range(0, count, WIDTH):
        codes, left = load(keys, start), lane_numbers() & 0
        for position in range(count):
            left = left + choose(codes >= keys[position], wide.words[position], 0)
        is_row = lane_numbers() < count - start
        best = better_cuts(best, codes, is_row, left, missing, totals, salt, classes)
    return largest(best)


@inline
def write_small_rule(
    node: Node, column: Column, slot: int, count: int, cut: int, totals: Totals, salt: int,
    wide: Wide,
) -> tuple[int, int]:  # fmt: skip
    """Returns the left child's total, and the first code to the right of a cut (else 0)."""
    missing_right, code = divmod(position_of(cut, salt), MISSING_RIGHT)
    keys, left, has_lowest, next_code = wide.lanes[unsigned(slot)], 0, False, MISSING_RIGHT
    for position in range(count):
        own = keys[position]
        left += choose((own >= missing_right) & (own <= code), wide.words[position], 0)
        has_lowest |= own == 0
        next_code = choose((own > code) & (own < next_code), own, next_code)
    if column.kind == INDICATOR:
        set_indicator(node, column)
        return left, 0
    set_cut(node, column, code, has_lowest, missing_right, left, totals, salt)
    return left, next_code
