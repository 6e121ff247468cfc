"""Nodes of at most 32 rows, where most nodes are: a lane of a vector for each row.

Each lane sums the rows whose code is no greater than its own, so nothing is sorted. A cut's
position is that code, plus MISSING_RIGHT if missing values go right.
"""

from rfbias.forest.arrays import Codes, Column, Lanes, Node, Rows, Words
from rfbias.forest.columns import INDICATOR, SUBSET
from rfbias.forest.criterion import NO_CUT, Totals, position_of, score_class_cuts, score_cuts
from rfbias.forest.machine.bits import choose, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH, as_mask, lane_numbers, largest, load, store, total
from rfbias.forest.narrow import sums_up_to
from rfbias.forest.nodes import set_cut, set_indicator
from rfbias.forest.target import Classes
from rfbias.forest.workspace import Wide

MISSING_RIGHT = 1 << 21
"""Above every code."""
_PRODUCTS, _SQUARES = 12, 36
"""Where they start in a word of many classes, above the weight. 32 rows weigh at most 1024."""


@inline
def is_small(column: Column, rows: Rows) -> bool:
    return (len(rows) <= WIDTH) & (column.kind != SUBSET)


@inline
def fill_lanes(codes: Codes, column: Column, rows: Rows, keys: Words) -> None:
    """An indicator's own level becomes code 0."""
    for position in range(len(rows)):
        keys[position] = codes[rows[position]]
    if column.kind == INDICATOR:
        store(keys, choose(load(keys) != column.level, 1, 0))


@inline
def best_small_cut(
    column: Column, slot: int, count: int, totals: Totals, salt: int, wide: Wide,
    classes: Classes | None,
) -> int:  # fmt: skip
    codes, lanes = load(wide.lanes[unsigned(slot)]), (1 << count) - 1
    present = choose(lane_numbers() >= count, -1, codes)
    best = NO_CUT
    has_missing = column.has_missing and column.kind != INDICATOR
    for attempt in range(1 + (has_missing and ~as_mask(codes != 0) & lanes != 0)):
        if attempt:
            # To cut after the highest code would only mirror the cut after the missing values.
            present = choose((present >= 1) & (present != largest(present)), present, -1)
            codes = choose(codes != 0, codes, MISSING_RIGHT)
        positions = (codes + attempt * MISSING_RIGHT) ^ salt
        cuts = _score_lanes(codes, lanes, positions, totals, wide, classes)
        best = max(best, largest(choose(present >= 0, cuts, NO_CUT)))
    return best


@inline
def _score_lanes(
    codes: Lanes, lanes: int, positions: Lanes, totals: Totals, wide: Wide,
    classes: Classes | None,
) -> Lanes:  # fmt: skip
    spilled = wide.sorting
    if classes is None:
        return score_cuts(sums_up_to(codes, wide.words, lanes, spilled), positions, totals)
    # As a row moves left, the squares grow by what its own class has there, before and after.
    weights = load(wide.words)
    order = load(wide.labels) << 32 | codes << 5 | lane_numbers()
    own_class = sums_up_to(order, wide.words, lanes, spilled) - load(classes.before_row)
    squares, products = weights * (2 * own_class - weights), weights * load(classes.like_row)
    store(wide.spare, squares << _SQUARES | products << _PRODUCTS | weights)
    left = sums_up_to(codes, wide.spare, lanes, spilled)
    products, weights = (left & (1 << _SQUARES) - 1) >> _PRODUCTS, left & (1 << _PRODUCTS) - 1
    return score_class_cuts(left >> _SQUARES, products, weights, positions, totals, classes)


@inline
def weigh_classes(count: int, wide: Wide, classes: Classes) -> None:
    """For each row, the weight in the node of its own class and of all those before it."""
    for position in range(count):
        classes.like_row[position] = classes.in_node[unsigned(wide.labels[position])]
    up_to = sums_up_to(load(wide.labels), wide.words, (1 << count) - 1, wide.sorting)
    store(classes.before_row, up_to - load(classes.like_row))


@inline
def write_small_rule(
    node: Node, column: Column, slot: int, count: int, cut: int, totals: Totals, salt: int,
    wide: Wide,
) -> tuple[int, int]:  # fmt: skip
    """Returns the left child's total, and the first code to the right of a cut (else 0)."""
    missing_right, code = divmod(position_of(cut, salt), MISSING_RIGHT)
    codes, is_row = load(wide.lanes[unsigned(slot)]), lane_numbers() < count
    left = total(choose(is_row & (codes >= missing_right) & (code >= codes), load(wide.words), 0))
    if column.kind == INDICATOR:
        set_indicator(node, column)
        return left, 0
    has_lowest = as_mask(is_row & (codes <= 0)) != 0
    set_cut(node, column, code, has_lowest, missing_right, left, totals, salt)
    return left, -largest(choose(is_row & (codes >= code + 1), 0 - codes, -MISSING_RIGHT))
