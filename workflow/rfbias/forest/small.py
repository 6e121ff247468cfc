"""Nodes of a few rows, where most nodes are: a lane of a vector for each column.

Each row's cut sums the rows whose code is no greater than its own, so nothing is sorted. A cut's
position is that code.
"""

from rfbias.forest.arrays import Codes, Column, Node, Rows, Words
from rfbias.forest.classes import Classes, is_packed
from rfbias.forest.columns import INDICATOR, ORDERED, SUBSET
from rfbias.forest.criterion import MISSING_RIGHT, NO_CUT, Totals, better_cuts, position_of
from rfbias.forest.machine.bits import choose, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH, as_mask, lane_numbers, load, store
from rfbias.forest.nodes import set_cut, set_indicator
from rfbias.forest.workspace import NARROW_CODES, SMALL_ROWS, Small

_ROWS_IF_NARROW, _FEW_LEVELS = 12, 3
"""With more rows than that, or no more levels, a histogram is quicker."""


@inline
def is_small(column: Column, rows: Rows, drawn: int, classes: Classes | None) -> bool:
    """The work grows as the rows squared, and is shared by the `drawn` columns."""
    has_many_cuts = (column.kind == ORDERED) & (column.levels > _FEW_LEVELS)
    most = choose(column.levels > NARROW_CODES, SMALL_ROWS, has_many_cuts * _ROWS_IF_NARROW)
    is_few = (len(rows) <= most) & (len(rows) * WIDTH <= SMALL_ROWS * drawn)
    return is_few & (column.kind != SUBSET) & is_packed(column, classes)


@inline
def fill_lane(codes: Codes, column: Column, rows: Rows, lane: int, small: Small) -> None:
    """An indicator's own level becomes code 0."""
    is_indicator, level = column.kind == INDICATOR, column.level
    small.has_missing[lane] = column.has_missing & (column.kind == ORDERED)
    for position in range(len(rows)):
        code = codes[rows[position]]
        small.codes[position, lane] = choose(is_indicator, code != level, code)


@inline
def find_small_cuts(
    rows: Rows, words: Words, totals: Totals, salt: int, small: Small, classes: Classes | None
) -> None:
    """The best in each lane."""
    has_missing, best, missing = (
        load(small.has_missing, 0) != 0,
        lane_numbers() | NO_CUT,
        lane_numbers() & 0,
    )
    for other in range(len(rows) * (as_mask(has_missing) != 0)):
        is_missing = has_missing & (load(small.codes, other * WIDTH) < 1)
        missing = missing + choose(is_missing, words[rows[other]], 0)
    for position in range(len(rows)):
        codes, left = load(small.codes, position * WIDTH), lane_numbers() & 0
        for other in range(len(rows)):
            left = left + choose(codes < load(small.codes, other * WIDTH), 0, words[rows[other]])
        best = better_cuts(best, codes, codes >= 0, left, missing, totals, salt, classes)
    store(small.cuts, 0, best)


@inline
def write_small_rule(
    node: Node, column: Column, lane: int, rows: Rows, words: Words, totals: Totals, salt: int,
    small: Small,
) -> tuple[int, int]:  # fmt: skip
    """Returns the left child's total, and the first code to the right of a cut (else 0)."""
    missing_right, code = divmod(position_of(small.cuts[unsigned(lane)], salt), MISSING_RIGHT)
    left, has_lowest, next_code = 0, False, MISSING_RIGHT
    for position in range(len(rows)):
        own = small.codes[position, unsigned(lane)]
        left += choose((own >= missing_right) & (own <= code), words[rows[position]], 0)
        has_lowest |= own == 0
        next_code = choose((own > code) & (own < next_code), own, next_code)
    if column.kind == INDICATOR:
        set_indicator(node, column)
        return left, 0
    set_cut(node, column, code, has_lowest, missing_right, left, totals, salt)
    return left, next_code
