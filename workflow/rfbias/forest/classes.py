"""Three classes or more, packed so that rows sum like those of two.

Each class of a node but the last gets a field of the word, just wide enough for its weight. The
node's descendants keep those fields. Near the root they may not fit: there words hold weights
alone, and rows are tallied by code and class.
"""

from typing import NamedTuple

import numpy as np

from rfbias.forest.arrays import Column, Rows, Words
from rfbias.forest.columns import SUBSET
from rfbias.forest.machine.bits import bit_length, choose, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH
from rfbias.forest.target import weight_of
from rfbias.tables.target import Target

_WORD_BITS = 63

FIELD = np.dtype([(name, np.int64) for name in ("label", "start", "mask", "weight")])
COUNTS = np.dtype([(name, np.int64) for name in ("laid_out", "present", "squares", "is_packed")])
"""The lengths of `layout` and `present`, and the sum of the node's squared class weights."""


class Classes(NamedTuple):
    """With fewer than three it is None, and its branches compile away."""

    labels: np.ndarray
    bits: int
    """Of a label."""
    layout: np.ndarray
    """A FIELD for each class of the node that was laid out last."""
    present: np.ndarray
    """Those of them that the present node holds, with their weights in it."""
    counts: np.ndarray
    in_node: np.ndarray
    """The same weights by label."""
    units: np.ndarray
    """By label, the word of a row of weight 1."""
    on_left: np.ndarray
    axis: np.ndarray
    next_axis: np.ndarray
    lefts: np.ndarray
    """A vector for each class, all zero between uses."""


def class_workspace(target: Target) -> Classes | None:
    if (count := target.classes) <= 2:
        return None
    return Classes._make((
        target.values.astype(np.uint32), (count - 1).bit_length(), *np.empty((2, count), FIELD),
        np.zeros(1, COUNTS), *np.zeros((3, count), np.int64), *np.empty((2, count)),
        np.zeros((count, WIDTH)),
    ))  # fmt: skip


@inline
def lay_out(rows: Rows, shift: int, words: Words, classes: Classes) -> int:
    """Pack words that are weights alone, if the fields fit. Returns their sum."""
    counts, in_node, total = classes.counts[0], classes.in_node, 0
    for label in range(len(in_node)):
        in_node[label] = 0
    for row in rows:
        in_node[classes.labels[row]] += words[row]
    start = end = shift
    counts.laid_out = 0
    for label in range(len(in_node)):
        field, width = classes.layout[counts.laid_out], bit_length(in_node[label])
        if width:
            start, end = end, end + width
            field.label, field.start, field.mask = label, start, (1 << width) - 1
            classes.units[label] = 1 << (start & 63) | 1
            counts.laid_out, total = counts.laid_out + 1, total + in_node[label]
    final = classes.layout[counts.laid_out - 1]
    final.start, final.mask, classes.units[final.label] = 0, 0, 1
    counts.is_packed = start <= _WORD_BITS
    if counts.is_packed:
        total = 0
        for row in rows:
            words[row] *= classes.units[classes.labels[row]]
            total += words[row]
    return total


@inline
def find_present(total: int, shift: int, classes: Classes) -> None:
    """In the node that was laid out or, if that was packed, in any of its descendants."""
    counts, rest, present, squares = classes.counts[0], weight_of(total, shift), 0, 0
    for index in range(counts.laid_out):
        field, own = classes.layout[index], classes.present[unsigned(present)]
        weight = classes.in_node[unsigned(field.label)]
        if counts.is_packed:
            weight = choose(field.mask != 0, total >> field.start & field.mask, rest)
        own.label, own.start, own.mask, own.weight = field.label, field.start, field.mask, weight
        classes.in_node[unsigned(field.label)] = weight
        rest, present, squares = rest - weight, present + (weight > 0), squares + weight * weight
    counts.present, counts.squares = present, squares


@inline
def is_packed(column: Column, classes: Classes | None) -> bool:
    """Whether sums of words say all that a cut needs. Levels are ordered by each class's share."""
    if classes is None:
        return True
    return (classes.counts[0].is_packed != 0) & (column.kind != SUBSET)


@inline
def class_bits(column: Column, classes: Classes | None) -> int:
    """Rows are tallied by cell: their code, above so many bits of their label."""
    if classes is None:
        return 0
    return choose(is_packed(column, classes), 0, classes.bits)
