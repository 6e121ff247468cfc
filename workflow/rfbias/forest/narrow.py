"""Columns of at most 32 codes: a histogram of them, and a lane of a vector for each code.

One pass over a node's rows fills a histogram for each of up to eight columns.
"""

from rfbias.forest.arrays import Codes, Column, Node, Rows, Words
from rfbias.forest.classes import Classes, is_packed
from rfbias.forest.columns import INDICATOR, SUBSET
from rfbias.forest.criterion import (
    MISSING_RIGHT,
    NO_CUT,
    Totals,
    absent_go_upper,
    better_cuts,
    position_of,
    score_cuts,
)
from rfbias.forest.machine.bits import as_float, choose, lowest_bit, signed, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import (
    WIDTH,
    as_mask,
    lane_numbers,
    largest,
    last,
    load,
    running_sums,
    store,
)
from rfbias.forest.nodes import set_cut, set_indicator, set_mask
from rfbias.forest.target import weight_of
from rfbias.forest.workspace import NARROW_CODES, SLOTS, Narrow, Wide

_TIE_STEP = 2.0**-48
"""Parts equal means, yet stays below the least difference between two shares."""


@inline
def is_narrow(column: Column, wide: Wide | None, classes: Classes | None) -> bool:
    if wide is None:
        return True
    return (column.levels <= NARROW_CODES) & is_packed(column, classes)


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
            narrow.histograms[unsigned(slot * NARROW_CODES + codes[variables[slot], row])] += word


@inline
def best_narrow_cut(
    column: Column, slot: int, totals: Totals, salt: int, narrow: Narrow, classes: Classes | None
) -> int:
    """Empties the histogram. A cut's position is the code that it comes after."""
    histograms, first = narrow.histograms, slot * NARROW_CODES
    if column.kind == INDICATOR:
        narrow.lefts[unsigned(first)] = inside = histograms[unsigned(first + column.level)]
        for start in range(0, NARROW_CODES, WIDTH):
            store(histograms, first + start, 0)
        return score_cuts(inside, salt, totals, classes)

    best, occupied, before, missing = lane_numbers() | NO_CUT, 0, 0, lane_numbers() & 0
    if column.kind == SUBSET:
        occupied = _sum_by_means(column, first, totals, salt, narrow)
    elif column.has_missing:
        missing = missing + histograms[unsigned(first)]
    for start in range(0, column.levels, WIDTH):
        words = load(histograms, first + start)
        store(histograms, first + start, 0)
        if column.kind == SUBSET:
            left = load(narrow.lefts, first + start)
        else:
            left = running_sums(words) + before
            store(narrow.lefts, first + start, left)
            occupied, before = occupied | as_mask(words != 0) << start, last(left)
        codes = lane_numbers() + start
        best = better_cuts(best, codes, words != 0, left, missing, totals, salt, classes)
    narrow.occupied[unsigned(slot)] = occupied
    return largest(best)


@inline
def _sum_by_means(column: Column, first: int, totals: Totals, salt: int, narrow: Narrow) -> int:
    """Give each level the sum over those whose mean is no greater. Returns the occupied ones."""
    occupied = 0
    for start in range(0, column.levels, WIDTH):
        words = load(narrow.histograms, first + start)
        means = as_float(words >> totals.shift) / as_float(weight_of(words, totals.shift))
        ties = as_float((lane_numbers() + start ^ salt) & NARROW_CODES - 1)
        store(narrow.keys, start, means + ties * _TIE_STEP)
        occupied |= as_mask(words != 0) << start
    for start in range(0, column.levels, WIDTH):
        keys, sums, waiting = load(narrow.keys, start), lane_numbers() & 0, occupied
        while waiting:
            level = lowest_bit(waiting)
            waiting &= waiting - 1
            word = narrow.histograms[unsigned(first) + level]
            sums = sums + choose(keys >= narrow.keys[level], word, 0)
        store(narrow.lefts, first + start, sums)
    return occupied


@inline
def write_narrow_rule(
    node: Node, column: Column, slot: int, cut: int, totals: Totals, salt: int, narrow: Narrow
) -> tuple[int, int]:
    """Returns the left child's total, and the first code to the right of a cut (else 0)."""
    first, occupied = slot * NARROW_CODES, narrow.occupied[unsigned(slot)]
    if column.kind == INDICATOR:
        set_indicator(node, column)
        return narrow.lefts[unsigned(first)], 0
    missing_right, code = divmod(position_of(cut, salt), MISSING_RIGHT)
    left = narrow.lefts[unsigned(first + code)] - missing_right * narrow.lefts[unsigned(first)]
    if column.kind == SUBSET:
        members = 0
        for start in range(0, NARROW_CODES, WIDTH):
            weights = weight_of(load(narrow.lefts, first + start), totals.shift)
            members |= as_mask(weight_of(left, totals.shift) >= weights) << start
        list_lower = absent_go_upper(left, totals, salt)
        set_mask(node, column, occupied & choose(list_lower, members, ~members))
        return choose(list_lower, left, totals.total - left), 0
    set_cut(node, column, code, occupied & 1 != 0, missing_right, left, totals, salt)
    return left, signed(lowest_bit(occupied & -2 << code))
