"""Order a factor's levels within a node, so that the best subset is a cut like any other."""

from rfbias.forest.arrays import Indices, Words
from rfbias.forest.criterion import Totals, class_gain, clear, move_left, sum_of_squares
from rfbias.forest.machine.bits import lowest_bit, random_below, random_word, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.sorting import SHORT_KEY_BITS
from rfbias.forest.target import Classes, mean_of
from rfbias.forest.workspace import Workspace

EXACT_LEVELS = 10
POWER_STEPS = 8


@inline
def key_levels(
    count: int, totals: Totals, salt: int, work: Workspace, classes: Classes | None
) -> None:
    """Give each entry the sort key of its level."""
    if classes is None:
        for entry in range(count):
            work.scores[entry] = mean_of(work.sums[entry + 1] - work.sums[entry], totals.shift)
    else:
        levels = _find_levels(work.cells, count, classes.bits, work.spare)
        if levels <= EXACT_LEVELS:
            _score_by_best_subset(levels, totals, salt, work, classes)
        else:
            _score_by_first_component(levels, totals, salt, work, classes)
    lowest = highest = work.scores[0]
    for entry in range(count):
        lowest, highest = min(lowest, work.scores[entry]), max(highest, work.scores[entry])
    scale = ((1 << SHORT_KEY_BITS) - 1) / max(highest - lowest, 1e-300)
    for entry in range(count):
        work.keys[entry] = (work.scores[entry] - lowest) * scale


@inline
def reorder(count: int, cells: Indices, sums: Words, order: Indices, spare: Words) -> None:
    for entry in range(count):
        spare[2 * entry] = cells[entry]
        spare[2 * entry + 1] = sums[entry + 1] - sums[entry]
    running = 0
    for entry in range(count):
        cells[entry] = spare[unsigned(2 * order[entry])]
        running += spare[unsigned(2 * order[entry] + 1)]
        sums[entry + 1] = running


@inline
def _find_levels(cells: Indices, count: int, bits: int, starts: Words) -> int:
    """With many classes, the i-th level present owns entries starts[i] .. starts[i + 1] - 1."""
    starts[0], levels = 0, 1
    for entry in range(1, count):
        starts[levels] = entry
        levels += (cells[entry] ^ cells[entry - 1]) >> bits != 0
    starts[levels] = count
    return levels


@inline
def _score_by_best_subset(
    levels: int, totals: Totals, salt: int, work: Workspace, classes: Classes
) -> None:
    """Try every subset in Gray-code order, which moves one level a step. Ties go at random."""
    starts, sums = work.spare, work.sums
    clear(classes.on_left)
    squares = sum_of_squares(classes.in_node)
    subset = best_subset = left = left_squares = products = ties = 0
    best_gain = 0.0
    for step in range(1, 1 << levels - 1):
        level = lowest_bit(step)
        subset ^= 1 << level
        sign = 2 * (subset >> level & 1) - 1
        for entry in range(starts[level], starts[level + 1]):
            moved = sign * (sums[unsigned(entry + 1)] - sums[unsigned(entry)])
            left += moved
            left_squares, products = move_left(
                work.cells[unsigned(entry)], moved, left_squares, products, classes
            )
        gain, allowed = class_gain(left_squares, products, squares, left, totals)
        if gain >= best_gain and allowed:
            best_gain, ties = gain, ties * (gain == best_gain) + 1
            if random_below(salt, step, ties) == 0:
                best_subset = subset
    for level in range(levels):
        # Other cuts of this order can tie with the best, so each side is shuffled.
        score = (best_subset >> level & 1) << 20 | random_below(~salt, level, 1 << 19)
        for entry in range(starts[level], starts[level + 1]):
            work.scores[entry] = score


@inline
def _score_by_first_component(
    levels: int, totals: Totals, salt: int, work: Workspace, classes: Classes
) -> None:
    """Project each level's class shares on their first principal axis, by power iteration."""
    starts, sums, axis, next_axis = work.spare, work.sums, classes.axis, classes.next_axis
    label_mask = (1 << classes.bits) - 1
    for label in range(len(axis)):
        next_axis[label] = random_word(salt, label)
    for _ in range(POWER_STEPS):
        size = centre = 0.0
        for label in range(len(axis)):
            size += abs(next_axis[label])
        for label in range(len(axis)):
            axis[label], next_axis[label] = next_axis[label] / max(size, 1e-300), 0.0
            centre += axis[label] * classes.in_node[label] / totals.weight
        for level in range(levels):
            start, stop = unsigned(starts[level]), unsigned(starts[level + 1])
            score = 0.0
            for entry in range(start, stop):
                label = unsigned(work.cells[entry] & label_mask)
                score += axis[label] * (sums[unsigned(entry + 1)] - sums[entry])
            score = score / (sums[stop] - sums[start]) - centre
            for entry in range(start, stop):
                label = unsigned(work.cells[entry] & label_mask)
                next_axis[label] += score * (sums[unsigned(entry + 1)] - sums[entry])
                work.scores[entry] = score
