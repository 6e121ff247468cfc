"""Draw a node's candidate columns, and keep the best split among them."""

from typing import NamedTuple

from rfbias.forest.arrays import Floats, Node, Rows, Words
from rfbias.forest.columns import Columns
from rfbias.forest.criterion import NO_CUT, Totals, as_cut, beats, gain_of
from rfbias.forest.machine.bits import choose, draw_card, signed, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH
from rfbias.forest.narrow import best_narrow_cut, fill_histograms, is_narrow, write_narrow_rule
from rfbias.forest.small import (
    best_small_cut,
    fill_lanes,
    is_small,
    weigh_classes,
    write_small_rule,
)
from rfbias.forest.tally import gather_node
from rfbias.forest.target import Classes
from rfbias.forest.wide import best_wide_cut, write_wide_rule
from rfbias.forest.workspace import SLOTS, Workspace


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
    growth: Growth, tables: Words, work: Workspace, classes: Classes | None,
) -> int:  # fmt: skip
    """Write the rule and gain. Returns the left child's total, or 0 if nothing drawn can split."""
    salt = key  # as random as any word drawn from it
    best, left, next_code, is_gathered = NO_CUT, 0, 0, False
    vectors, count = work.vectors, len(rows)
    for first in range(0, growth.mtry, SLOTS):
        last = min(first + SLOTS, growth.mtry)
        slots = _draw_columns(first, last, key, rows, columns, work, classes)
        if slots:
            fill_histograms(columns.codes, slots, rows, work.words, vectors)
        if slots < last - first and not is_gathered:
            if classes is None:
                gather_node(rows, work, classes)
            elif count <= WIDTH:
                weigh_classes(count, work, classes)
            is_gathered = True
        slot, best_draw, best_slot = 0, -1, 0
        for draw in range(first, last):
            column = columns.info[work.deck[unsigned(draw)]]
            if is_narrow(column, classes):
                cut = best_narrow_cut(column, slot, totals, salt, vectors)
                best_slot, slot = choose(beats(cut, best), slot, best_slot), slot + 1
            elif is_small(column, rows):
                keys = vectors.rows[unsigned(draw - first)]
                cut = best_small_cut(column, keys, count, totals, salt, work, classes)
            else:
                if best < as_cut(ceiling, 0):
                    codes = columns.codes[column.variable]
                    found = best_wide_cut(codes, column, rows, totals, salt, work, classes)
                    # The next wide column overwrites these entries, so the rule cannot wait.
                    if beats(found[0], best):
                        best, best_draw = found[0], -1
                        left, next_code = write_wide_rule(
                            node, column, found, totals, salt, tables, work, classes
                        )
                continue
            wins = beats(cut, best)
            best, best_draw = choose(wins, cut, best), choose(wins, draw, best_draw)
        if best_draw >= 0:
            column = columns.info[work.deck[unsigned(best_draw)]]
            if is_narrow(column, classes):
                left, next_code = write_narrow_rule(
                    node, column, best_slot, best, totals, salt, vectors
                )
            else:
                keys = vectors.rows[unsigned(best_draw - first)]
                left, next_code = write_small_rule(
                    node, column, keys, count, best, totals, salt, work.node_words
                )
        if best >= as_cut(ceiling, 0):
            break
    if left:
        node.gain = gain_of(best) / totals.weight
        if growth.midpoints and next_code:
            _move_cut_to_midpoint(node, next_code, columns.values[node.variable])
    return left


@inline
def _draw_columns(
    first: int, last: int, key: int, rows: Rows, columns: Columns, work: Workspace,
    classes: Classes | None,
) -> int:  # fmt: skip
    """Deal deck[first:last], give each narrow column a slot, and count those."""
    slots = 0
    for draw in range(first, last):
        column = columns.info[draw_card(work.deck, draw, len(columns.info), key)]
        work.vectors.variables[unsigned(slots)] = column.variable
        slots += is_narrow(column, classes)
        if not is_narrow(column, classes) and is_small(column, rows):
            keys = work.vectors.rows[unsigned(draw - first)]
            fill_lanes(columns.codes[column.variable], column, rows, keys)
    return slots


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
