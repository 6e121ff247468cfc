"""The gain of a cut, times the node's weight.

A cut is one integer, the bits of its gain above its salted position, so that a plain maximum
finds the best cut and breaks ties at random.
"""

from typing import NamedTuple

import numpy as np

from rfbias.forest.arrays import Lanes, Rows
from rfbias.forest.classes import Classes
from rfbias.forest.machine.bits import as_float, bits_to_float, choose, float_to_bits, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH, as_mask, lane_numbers, largest, load
from rfbias.forest.target import PackedTarget, mean_of, weight_of
from rfbias.forest.workspace import Wide

POSITION = (1 << 22) - 1
MISSING_RIGHT = 1 << 21
"""Above every code. It marks the position of a cut that sends missing values right."""
NO_CUT = -1
_ALL_BUT_SIGN = (1 << 63) - 1


class Totals(NamedTuple):
    total: int
    shift: int
    weight: float
    value: float
    balance: float
    """The least product of the children's weights that leaves both large enough."""
    prior: float
    """The mean value at the root for regression, else NaN."""


@inline
def totals_of(total: int, shift: int, min_leaf: int, prior: float) -> Totals:
    weight = float(weight_of(total, shift))
    balance = min_leaf * (weight - min_leaf)
    return Totals(total, shift, weight, float(total >> shift), balance, prior)


@inline
def absent_go_upper(lower: int, totals: Totals, salt: int) -> bool:
    """Where levels that a node never saw go, blind to their name and position.

    In regression they join the child whose mean is nearer the tree's. With classes, a coin decides.
    """
    if np.isnan(totals.prior):
        return salt < 0
    upper = totals.total - lower
    return mean_of(lower, totals.shift) + mean_of(upper, totals.shift) < 2 * totals.prior


@inline
def as_cut(gain: float | Lanes, salted_position: int | Lanes) -> int | Lanes:
    return float_to_bits(gain) & ~POSITION | salted_position & POSITION


@inline
def gain_of(cut: int) -> float:
    return bits_to_float(cut & ~POSITION)


@inline
def position_of(cut: int, salt: int) -> int:
    return (cut ^ salt) & POSITION


@inline
def beats(cut: int, best: int) -> bool:
    """Columns come in random order, so keeping the first of equal gains is a fair tie-break."""
    return cut > best | POSITION


@inline
def highest_gain(
    rows: Rows, totals: Totals, target: PackedTarget, classes: Classes | None
) -> float:
    """What no split of this node can beat; 0 if it is pure."""
    if classes is not None:
        return totals.weight * totals.weight - classes.counts[0].squares
    if not target.is_regression:
        return totals.value * (totals.weight - totals.value)
    for row in rows:
        if target.values[row] != target.values[rows[0]]:
            return np.inf
    return 0.0


@inline
def score_cuts(
    left: int | Lanes, salted_position: int | Lanes, totals: Totals, classes: Classes | None
) -> int | Lanes:
    """For one packed sum on the left, or a vector of them."""
    left_weight = as_float(weight_of(left, totals.shift))
    if classes is None:
        contrast = as_float(left >> totals.shift) * totals.weight - totals.value * left_weight
        squares = contrast * contrast
    else:
        # The classes' contrasts sum to 0, which gives that of the last.
        squares = contrasts = left_weight * 0.0
        for index in range(classes.counts[0].present - 1):
            field = classes.present[index]
            own = as_float(left >> field.start & field.mask)
            contrast = own * totals.weight - float(field.weight) * left_weight
            squares, contrasts = squares + contrast * contrast, contrasts + contrast
        squares = squares + contrasts * contrasts
    sizes = left_weight * (totals.weight - left_weight)
    return choose(sizes >= totals.balance, as_cut(squares / sizes, salted_position), NO_CUT)


@inline
def better_cuts(
    best: Lanes, codes: Lanes, is_held: Lanes, left: Lanes, missing: Lanes, totals: Totals,
    salt: int, classes: Classes | None,
) -> Lanes:  # fmt: skip
    """Try the cut after each code that `is_held`, with the sum of the `missing` on either side."""
    for _ in range(1 + (as_mask(missing != 0) != 0)):
        cuts = score_cuts(left, codes ^ salt, totals, classes)
        best = choose(is_held & (cuts >= best), cuts, best)
        # To cut after the highest code would only mirror the cut after the missing values.
        is_held = is_held & (missing != 0) & (left != totals.total)
        left, codes = left - missing, codes + MISSING_RIGHT
    return best


@inline
def best_cut(
    first: int, count: int, class_bits: int, totals: Totals, salt: int, wide: Wide,
    classes: Classes | None,
) -> int:  # fmt: skip
    """The best way to send entries first .. position - 1 left and all others right."""
    if classes is not None and class_bits:
        _move_all_left(first, count, totals.shift, wide, classes)
    best, skipped = lane_numbers() | NO_CUT, wide.sums[unsigned(first)]
    for start in range(first + 1, count, WIDTH):
        positions, left = lane_numbers() + start, load(wide.sums, start) - skipped
        if classes is not None and class_bits:
            squares, products = load(wide.sorting, start), as_float(load(wide.spare, start))
            left = choose(squares >= 0, weight_of(left, totals.shift), 0)
            cuts = score_class_cuts(
                as_float(squares), products, as_float(left), positions ^ salt, totals, classes
            )
        else:
            cuts = score_cuts(left, positions ^ salt, totals, classes)
        best = choose((positions < count) & (cuts >= best), cuts, best)
    return largest(best)


@inline
def _move_all_left(first: int, count: int, shift: int, wide: Wide, classes: Classes) -> None:
    """At each position, the sums over classes of left**2 (-1 inside a level) and left * in_node."""
    cells, sums = wide.cells, wide.sums
    for index in range(classes.counts[0].present):
        classes.on_left[unsigned(classes.present[index].label)] = 0
    squares = products = 0
    for position in range(first + 1, count):
        entry, following = unsigned(position - 1), unsigned(position)
        label = unsigned(cells[entry] & (1 << classes.bits) - 1)
        moved, before = weight_of(sums[following] - sums[entry], shift), classes.on_left[label]
        classes.on_left[label] = before + moved
        squares += moved * (2 * before + moved)
        products += moved * classes.in_node[label]
        between_levels = (cells[entry] ^ cells[following]) >> classes.bits != 0
        wide.sorting[following] = choose(between_levels, squares, -1)
        wide.spare[following] = products


@inline
def score_class_cuts(
    squares: Lanes, products: Lanes, left_size: Lanes, salted_position: Lanes, totals: Totals,
    classes: Classes,
) -> Lanes:  # fmt: skip
    """The same from the sums over classes, and the weight on the left."""
    size = totals.weight
    contrasts = (squares * size - 2.0 * products * left_size) * size
    contrasts = contrasts + float(classes.counts[0].squares) * left_size * left_size
    sizes = left_size * (size - left_size)
    # Rounding can leave a contrast of 0 just below it.
    cut = as_cut(contrasts / sizes, salted_position) & _ALL_BUT_SIGN
    return choose(sizes >= totals.balance, cut, NO_CUT)


@inline
def clear(array: np.ndarray) -> None:
    for index in range(len(array)):
        array[index] = 0
