"""The target as integers, so that one addition counts a row and sums its value.

    bit 63 ............. shift | shift - 1 ..... 0
      weight x value           |  weight               two classes (value 0 or 1), regression
      a field for each class   |  weight               more classes: see classes.py

Integer sums do not depend on their order, and equal gains come out exactly equal.
"""

import math
from typing import NamedTuple

import numpy as np

from rfbias.forest.arrays import Indices, Words
from rfbias.forest.machine.bits import signed
from rfbias.forest.machine.compiled import inline
from rfbias.tables.target import Target

MOST_COPIES = 32
"""No bootstrap draws one unit this often: the chance is below 1e-35."""
LEAST_SHIFT = 12
"""Keeps the value below 2**51."""


class PackedTarget(NamedTuple):
    values: np.ndarray
    shift: int
    is_regression: bool
    gain_unit: float
    """Turns a gain on the values into R's units."""


def prepare_target(target: Target, most_weight: int) -> PackedTarget:
    shift = max(most_weight.bit_length(), LEAST_SHIFT)
    if not target.has_classes:
        return PackedTarget(target.values - np.median(target.values), shift, True, 1.0)
    if target.classes == 2:
        return PackedTarget(np.array(target.values, np.float64), shift, False, 2.0)
    return PackedTarget(np.zeros(len(target.values)), shift, False, 1.0)


@inline
def pack_rows(target: PackedTarget, weights: Indices, words: Words) -> tuple[int, float]:
    """Fill one tree's words. Returns their total, and the step that its values are rounded to."""
    step = 1.0
    if target.is_regression:
        size = 0.0
        for row in range(len(words)):
            size += weights[row] * abs(target.values[row])
        # The finest that cannot overflow. A power of two keeps whole-number targets exact.
        step = math.ldexp(1.0, math.frexp(1.01 * size)[1] + target.shift - 63)
    total, steps_per_unit = 0, 1 / step
    for row in range(len(words)):
        value = signed(np.rint((weights[row] > 0) * target.values[row] * steps_per_unit))
        words[row] = (value << target.shift | 1) * weights[row]
        total += words[row]
    return total, step


@inline
def weight_of(word: int, shift: int) -> int:
    return word & (1 << shift) - 1


@inline
def mean_of(word: int, shift: int) -> float:
    return (word >> shift) / weight_of(word, shift)
