"""Columns of any number of codes, for any target: tally the node's entries, order them, cut."""

from rfbias.forest.arrays import Codes, Column, Node, Rows, Words
from rfbias.forest.classes import Classes, class_bits
from rfbias.forest.columns import INDICATOR, SUBSET
from rfbias.forest.criterion import NO_CUT, Totals, absent_go_upper, best_cut, position_of
from rfbias.forest.machine.bits import choose, signed
from rfbias.forest.machine.compiled import inline
from rfbias.forest.nodes import set_cut, set_indicator, set_subset
from rfbias.forest.ordering import key_levels, reorder
from rfbias.forest.sorting import sort_keys
from rfbias.forest.tally import tally
from rfbias.forest.workspace import Wide


@inline
def best_wide_cut(
    codes: Codes, column: Column, rows: Rows, totals: Totals, salt: int, wide: Wide,
    classes: Classes | None,
) -> tuple[int, int, int]:  # fmt: skip
    """Returns the cut, and the range of the entries that it was chosen among."""
    bits = class_bits(column, classes)
    count = tally(codes, column, rows, bits, wide, classes)
    if count < 2:
        return NO_CUT, 0, count
    missing = 0
    if column.kind == SUBSET:
        key_levels(count, totals, salt, wide, classes)
        sort_keys(wide.keys, count, wide.order, wide.sorting, wide.buckets)
        reorder(count, wide.cells, wide.sums, wide.order, wide.spare)
    elif column.has_missing and column.kind != INDICATOR:
        while missing < count and wide.cells[missing] >> bits == 0:
            missing += 1

    # Missing values sort first, so they go left. A second pass skips them, to the right.
    best, best_first = NO_CUT, 0
    for attempt in range(1 + (missing > 0)):
        cut = best_cut(attempt * missing, count, bits, totals, salt, wide, classes)
        # On an equal gain at the same position, a bit of the salt decides.
        if cut > best or (cut == best and salt >> 32 & 1):
            best, best_first = cut, attempt * missing
    return best, best_first, count


@inline
def write_wide_rule(
    node: Node, column: Column, found: tuple[int, int, int], totals: Totals, salt: int,
    tables: Words, wide: Wide, classes: Classes | None,
) -> tuple[int, int]:  # fmt: skip
    """Returns the left child's total, and the first code to the right of a cut (else 0)."""
    cut, first, count = found
    position, bits = position_of(cut, salt), class_bits(column, classes)
    left = wide.sums[position] - wide.sums[first]
    if column.kind == INDICATOR:
        set_indicator(node, column)
        return left, 0
    if column.kind == SUBSET:
        list_lower = absent_go_upper(left, totals, salt)
        start, stop = choose(list_lower, 0, position), choose(list_lower, position, count)
        set_subset(node, column, wide.cells[start:stop], bits, tables)
        return wide.sums[stop] - wide.sums[start], 0
    last_code, has_lowest = signed(wide.cells[position - 1] >> bits), wide.cells[0] >> bits == 0
    set_cut(node, column, last_code, has_lowest, first > 0, left, totals, salt)
    return left, signed(wide.cells[position] >> bits)
