"""The gain of a cut, times the node's weight.

A cut is one integer, the bits of its gain above its salted position, so that a plain maximum
finds the best cut and breaks ties at random.
"""

from typing import NamedTuple

import numpy as np

from rfbias.forest.arrays import Lanes, Rows, Words
from rfbias.forest.machine.bits import as_float, bits_to_float, choose, float_to_bits, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH, lane_numbers, largest, load
from rfbias.forest.target import Classes, PackedTarget, mean_of, weight_of
from rfbias.forest.workspace import Wide

POSITION = (1 << 22) - 1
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
    rows: Rows, totals: Totals, target: PackedTarget, wide: Wide, classes: Classes | None
) -> float:
    """What no split of this node can beat; 0 if it is pure. Many classes get counted on the way."""
    if classes is not None:
        clear(classes.in_node)
        for position in range(len(rows)):
            classes.in_node[unsigned(wide.labels[position])] += wide.words[position]
        classes.squares[0] = sum_of_squares(classes.in_node)
        return totals.weight * totals.weight - classes.squares[0]
    if not target.is_regression:
        return totals.value * (totals.weight - totals.value)
    for row in rows:
        if target.values[row] != target.values[rows[0]]:
            return np.inf
    return 0.0


@inline
def score_cuts(left: int | Lanes, salted_position: int | Lanes, totals: Totals) -> int | Lanes:
    """Two classes and regression, for one packed sum on the left or a vector of them."""
    left_weight = as_float(weight_of(left, totals.shift))
    contrast = as_float(left >> totals.shift) * totals.weight - totals.value * left_weight
    sizes = left_weight * (totals.weight - left_weight)
    cut = as_cut(contrast * contrast / sizes, salted_position)
    return choose(sizes >= totals.balance, cut, NO_CUT)


@inline
def best_cut(
    first: int, count: int, totals: Totals, salt: int, wide: Wide, classes: Classes | None
) -> int:
    """The best way to send entries first .. position - 1 left and all others right."""
    if classes is not None:
        _move_all_left(first, count, wide, classes)
    best, skipped = lane_numbers() | NO_CUT, wide.sums[unsigned(first)]
    for start in range(first + 1, count, WIDTH):
        at, positions = unsigned(start), lane_numbers() + start
        left = load(wide.sums[at:]) - skipped
        if classes is None:
            cuts = score_cuts(left, positions ^ salt, totals)
        else:
            squares, products = load(wide.sorting[at:]), load(wide.spare[at:])
            left = choose(squares >= 0, left, 0)
            cuts = score_class_cuts(squares, products, left, positions ^ salt, totals, classes)
        best = choose((positions < count) & (cuts >= best), cuts, best)
    return largest(best)


@inline
def _move_all_left(first: int, count: int, wide: Wide, classes: Classes) -> None:
    """The squares and products at each position. Squares are -1 inside a level."""
    cells, sums = wide.cells, wide.sums
    clear(classes.on_left)
    squares = products = 0
    for position in range(first + 1, count):
        entry, following = unsigned(position - 1), unsigned(position)
        moved = sums[following] - sums[entry]
        squares, products = move_left(cells[entry], moved, squares, products, classes)
        between_levels = (cells[entry] ^ cells[following]) >> classes.bits != 0
        wide.sorting[following], wide.spare[following] = (
            choose(between_levels, squares, -1),
            products,
        )


@inline
def move_left(
    cell: int, weight: int, squares: int, products: int, classes: Classes
) -> tuple[int, int]:
    """Update the sums over classes of left**2 and left * in_node. A negative weight moves back."""
    label = unsigned(cell & (1 << classes.bits) - 1)
    before = classes.on_left[label]
    classes.on_left[label] = before + weight
    return squares + weight * (2 * before + weight), products + weight * classes.in_node[label]


@inline
def score_class_cuts(
    squares: Lanes, products: Lanes, left: Lanes, salted_position: Lanes, totals: Totals,
    classes: Classes,
) -> Lanes:  # fmt: skip
    """The two-class contrast, squared and summed over the classes."""
    size, left_size = totals.weight, as_float(left)
    contrasts = (as_float(squares) * size - 2.0 * as_float(products) * left_size) * size
    contrasts = contrasts + float(classes.squares[0]) * left_size * left_size
    sizes = left_size * (size - left_size)
    # Rounding can leave a contrast of 0 just below it.
    cut = as_cut(contrasts / sizes, salted_position) & _ALL_BUT_SIGN
    return choose(sizes >= totals.balance, cut, NO_CUT)


@inline
def clear(array: np.ndarray) -> None:
    for index in range(len(array)):
        array[index] = 0


@inline
def sum_of_squares(counts: Words) -> int:
    total = 0
    for count in counts:
        total += count * count
    return total
