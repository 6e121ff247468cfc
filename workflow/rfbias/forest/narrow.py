"""Columns of at most 32 codes, for two classes and regression: a lane of a vector for each code.

Cuts are scored without a branch, so the CPU works on several columns at once. One pass over a
node's rows fills a histogram for each of up to eight columns.
"""

from rfbias.forest.arrays import Codes, Column, Floats, Lanes, Node, Rows, Words
from rfbias.forest.columns import INDICATOR, SUBSET
from rfbias.forest.criterion import NO_CUT, Totals, absent_go_upper, position_of, score_cuts
from rfbias.forest.machine.bits import as_float, choose, lowest_bit, signed, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import (
    WIDTH,
    as_mask,
    lane_numbers,
    largest,
    load,
    running_sums,
    store,
)
from rfbias.forest.nodes import set_cut, set_indicator, set_mask
from rfbias.forest.target import Classes, weight_of
from rfbias.forest.workspace import SLOTS, Narrow, Wide

_TIE_STEP = 2.0**-48
"""Parts equal means, yet stays below the least difference between two shares."""


@inline
def is_narrow(column: Column, wide: Wide | None, classes: Classes | None) -> bool:
    if wide is None:
        return True
    if classes is None:
        return column.levels <= WIDTH
    return False


@inline
def fill_histograms(codes: Codes, slots: int, rows: Rows, words: Words, narrow: Narrow) -> None:
    # Read once: in the loop, each load would wait for the histogram stores before it.
    of = narrow.variables
    variables = of[0], of[1], of[2], of[3], of[4], of[5], of[6], of[7]
    for row in rows:
        word = words[row]
        # A constant bound lets the compiler unroll this loop.
        for slot in range(SLOTS):
            if slot == slots:
                break
            narrow.histograms[unsigned(slot * WIDTH + codes[variables[slot], row])] += word


@inline
def best_narrow_cut(column: Column, slot: int, totals: Totals, salt: int, narrow: Narrow) -> int:
    """Empties the histogram. Position i cuts after code i; WIDTH + i, less missing values."""
    histogram, lefts = narrow.histograms[unsigned(slot * WIDTH) :], narrow.lefts[unsigned(slot)]
    if column.kind == INDICATOR:
        lefts[0] = inside = histogram[column.level]
        store(histogram, 0)
        return score_cuts(inside, salt, totals)

    words, codes = load(histogram), lane_numbers()
    narrow.occupied[unsigned(slot)] = occupied = as_mask(words != 0)
    if column.kind == SUBSET:
        means = as_float(words >> totals.shift) / as_float(weight_of(words, totals.shift))
        keys = means + as_float((codes ^ salt) & WIDTH - 1) * _TIE_STEP
        left = sums_up_to(keys, histogram, occupied, narrow.keys)
    else:
        left = running_sums(words)
    store(histogram, 0)
    store(lefts, left)
    cut = largest(choose(words != 0, score_cuts(left, codes ^ salt, totals), NO_CUT))
    if column.has_missing and column.kind != SUBSET and occupied & 1:
        cuts = score_cuts(left - lefts[0], (codes + WIDTH) ^ salt, totals)
        cut = max(cut, largest(choose((words != 0) & (left != totals.total), cuts, NO_CUT)))
    return cut


@inline
def sums_up_to(keys: Lanes, words: Words, occupied: int, spilled: Floats | Words) -> Lanes:
    """For each lane, the sum over those whose key is no greater: running sums, without a sort."""
    store(spilled, keys)
    sums = lane_numbers() & 0
    while occupied:
        lane = lowest_bit(occupied)
        occupied &= occupied - 1
        sums = sums + choose(keys >= spilled[lane], words[lane], 0)
    return sums


@inline
def write_narrow_rule(
    node: Node, column: Column, slot: int, cut: int, totals: Totals, salt: int, narrow: Narrow
) -> tuple[int, int]:
    """Returns the left child's total, and the first code to the right of a cut (else 0)."""
    lefts, occupied = narrow.lefts[unsigned(slot)], narrow.occupied[unsigned(slot)]
    if column.kind == INDICATOR:
        set_indicator(node, column)
        return lefts[0], 0
    position = position_of(cut, salt)
    code, missing_right = position % WIDTH, position >= WIDTH
    left = lefts[unsigned(code)] - missing_right * lefts[0]
    if column.kind == SUBSET:
        members = as_mask(weight_of(left, totals.shift) >= weight_of(load(lefts), totals.shift))
        list_lower = absent_go_upper(left, totals, salt)
        set_mask(node, column, occupied & choose(list_lower, members, ~members))
        return choose(list_lower, left, totals.total - left), 0
    set_cut(node, column, code, occupied & 1 != 0, missing_right, left, totals, salt)
    return left, signed(lowest_bit(occupied & -2 << code))
