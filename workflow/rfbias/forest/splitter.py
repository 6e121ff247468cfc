"""Draw a node's candidate columns, and keep the best split among them."""

from typing import NamedTuple

from rfbias.forest.arrays import Codes, Floats, Node, Rows, Words
from rfbias.forest.classes import Classes
from rfbias.forest.columns import Columns
from rfbias.forest.criterion import NO_CUT, Totals, as_cut, beats, gain_of
from rfbias.forest.machine.bits import choose, draw_card, prefetch, signed, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.narrow import best_narrow_cut, fill_histograms, is_narrow, write_narrow_rule
from rfbias.forest.rare import is_rare, mark_node, sum_inside, unmark_node
from rfbias.forest.small import fill_lane, find_small_cuts, is_small, write_small_rule
from rfbias.forest.tally import gather_node
from rfbias.forest.wide import best_wide_cut, write_wide_rule
from rfbias.forest.workspace import NARROW_CODES, SLOTS, Wide, Workspace

_SHORT_COLUMN, _CODES_PER_LINE = 1024, 16
_IN_LANE, _NO_SLOT = SLOTS, SLOTS + 1
"""In place of a slot: for a column of a small node, and for a wide one."""


class Growth(NamedTuple):
    mtry: int
    leaf_rows: int
    """A node of at most this many distinct rows is a leaf."""
    leaf_weight: int
    """So is a node of at most this weight."""
    min_leaf: int
    max_depth: int
    """0 for no limit."""
    midpoints: bool
    """Only out-of-bag rows can tell where between two in-bag values a cut lies."""


@inline
def split_node(
    node: Node, rows: Rows, totals: Totals, ceiling: float, key: int, columns: Columns,
    growth: Growth, tables: Words, work: Workspace, wide: Wide | None, classes: Classes | None,
) -> int:  # fmt: skip
    """Write the rule and gain. Returns the left child's total, or 0 if nothing drawn can split."""
    salt = key  # as random as any word drawn from it
    best, sides, is_gathered, is_marked = NO_CUT, (0, 0), False, False
    for first in range(0, growth.mtry, SLOTS):
        drawn = min(SLOTS, growth.mtry - first)
        small, narrow, rare = _draw_columns(first, drawn, key, rows, columns, work, wide, classes)
        if small:
            find_small_cuts(rows, work.words, totals, salt, work.small, classes)
        if narrow:
            fill_histograms(columns.codes, narrow, rows, work.words, work.narrow)
        if rare and not is_marked:
            mark_node(rows, work.words, work.rare)
            is_marked = True
        for slot in range(SLOTS - rare, SLOTS):
            index = work.narrow.variables[slot]
            inside = sum_inside(index, totals.total, work.rare)
            cell = unsigned(slot * NARROW_CODES + columns.info[index].level)
            work.narrow.histograms[cell] = inside
        if wide is not None and small + narrow + rare < drawn and not is_gathered:
            gather_node(rows, work.words, wide)
            is_gathered = True
        winner = -1
        for draw in range(drawn):
            column, slot = columns.info[work.deck[unsigned(first + draw)]], work.slots[draw]
            cut = NO_CUT
            if slot == _IN_LANE:
                cut = work.small.cuts[draw]
            elif slot != _NO_SLOT:
                cut = best_narrow_cut(column, slot, totals, salt, work.narrow, classes)
            elif wide is not None and best < as_cut(ceiling, 0):
                codes = columns.codes[column.variable]
                found = best_wide_cut(codes, column, rows, totals, salt, wide, classes)
                # The next wide column overwrites these entries, so the rule cannot wait.
                if beats(found[0], best):
                    best, winner = found[0], -1
                    sides = write_wide_rule(
                        node, column, found, totals, salt, tables, wide, classes
                    )
            wins = beats(cut, best)
            best, winner = choose(wins, cut, best), choose(wins, draw, winner)
        if winner >= 0:
            column, slot = columns.info[work.deck[unsigned(first + winner)]], work.slots[winner]
            if slot == _IN_LANE:
                sides = write_small_rule(
                    node, column, winner, rows, work.words, totals, salt, work.small
                )
            else:
                sides = write_narrow_rule(node, column, slot, best, totals, salt, work.narrow)
        if best >= as_cut(ceiling, 0):
            break
    if is_marked:
        unmark_node(rows, work.rare)
    left, next_code = sides
    if left:
        node.gain = gain_of(best) / totals.weight
        if growth.midpoints and next_code:
            _move_cut_to_midpoint(node, next_code, columns.values[node.variable])
    return left


@inline
def _draw_columns(
    first: int, count: int, key: int, rows: Rows, columns: Columns, work: Workspace,
    wide: Wide | None, classes: Classes | None,
) -> tuple[int, int, int]:  # fmt: skip
    """Deal deck[first:][:count]. Narrow columns take the first slots and rare ones the last."""
    small = narrow = rare = 0
    for draw in range(count):
        index = draw_card(work.deck, first + draw, len(columns.info), key)
        column = columns.info[index]
        if is_small(column, rows, count, classes):
            fill_lane(columns.codes[column.variable], column, rows, draw, work.small)
            small, work.slots[draw] = small + 1, _IN_LANE
        elif not is_narrow(column, wide, classes):
            work.slots[draw] = _NO_SLOT
            if columns.codes.shape[1] <= _SHORT_COLUMN:
                _fetch_ahead(columns.codes[column.variable])
        elif is_rare(index, rows, work.rare):
            rare += 1
            work.narrow.variables[unsigned(SLOTS - rare)], work.slots[draw] = index, SLOTS - rare
        else:
            work.narrow.variables[unsigned(narrow)], work.slots[draw] = column.variable, narrow
            narrow += 1
    return small, narrow, rare


@inline
def _fetch_ahead(codes: Codes) -> None:
    """Among thousands of columns, a drawn one is in no cache. Those of a node can come at once."""
    for row in range(0, len(codes), _CODES_PER_LINE):
        prefetch(codes, row)


@inline
def _move_cut_to_midpoint(node: Node, next_code: int, values: Floats) -> None:
    """Share out the values that lie between the node's two neighbours of the cut."""
    below, above = signed(node.low + node.span), next_code
    midpoint = values[below] / 2 + values[above] / 2
    while above - below > 1:
        middle = below + above >> 1
        within = values[unsigned(middle)] <= midpoint
        below, above = choose(within, middle, below), choose(within, above, middle)
    node.span = below - node.low
