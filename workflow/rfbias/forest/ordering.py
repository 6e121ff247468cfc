"""Order a factor's levels within a node, so that the best subset is a cut like any other."""

from rfbias.forest.arrays import Indices, Words
from rfbias.forest.classes import Classes
from rfbias.forest.criterion import NO_CUT, Totals, score_class_cuts
from rfbias.forest.machine.bits import (
    as_float,
    choose,
    lowest_bit,
    random_below,
    random_word,
    scrambled,
    signed,
    unsigned,
)
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH, lane_numbers, largest, load, store
from rfbias.forest.sorting import SHORT_KEY_BITS
from rfbias.forest.target import mean_of, weight_of
from rfbias.forest.workspace import Wide

EXACT_LEVELS = 10
POWER_STEPS = 8
_LANE_BITS = WIDTH.bit_length() - 1


@inline
def key_levels(count: int, totals: Totals, salt: int, wide: Wide, classes: Classes | None) -> None:
    """Give each entry the sort key of its level."""
    if classes is None:
        for entry in range(count):
            wide.scores[entry] = mean_of(wide.sums[entry + 1] - wide.sums[entry], totals.shift)
    else:
        levels = _find_levels(wide.cells, count, classes.bits, wide.spare)
        if levels <= EXACT_LEVELS:
            _score_by_best_subset(levels, totals, salt, wide, classes)
        else:
            _score_by_first_component(levels, totals, salt, wide, classes)
    lowest = highest = wide.scores[0]
    for entry in range(count):
        lowest, highest = min(lowest, wide.scores[entry]), max(highest, wide.scores[entry])
    scale = ((1 << SHORT_KEY_BITS) - 1) / max(highest - lowest, 1e-300)
    for entry in range(count):
        wide.keys[entry] = (wide.scores[entry] - lowest) * scale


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
def _weight(start: int, stop: int, totals: Totals, wide: Wide) -> float:
    """Of these entries."""
    return float(weight_of(wide.sums[unsigned(stop)] - wide.sums[unsigned(start)], totals.shift))


@inline
def _score_by_best_subset(
    levels: int, totals: Totals, salt: int, wide: Wide, classes: Classes
) -> None:
    """Try every subset without the last level. A lane stands for each choice of the first three."""
    starts, lefts, every = wide.spare, classes.lefts, 1 << levels - 1
    label_mask, lanes = (1 << classes.bits) - 1, lane_numbers()
    weights = products = squares = as_float(lanes & 0)
    best = lanes | NO_CUT
    for block in range(every + WIDTH - 1 >> _LANE_BITS):
        # In Gray-code order, each block of subsets after the first moves one further level.
        subsets = lanes + ((block ^ block >> 1) << _LANE_BITS)
        first, stop = 0, min(levels - 1, _LANE_BITS)
        if block:
            first = _LANE_BITS + signed(lowest_bit(block))
            stop = first + 1
        for level in range(first, stop):
            signs = as_float(choose(subsets >> level & 1 != 0, 1, -min(block, 1)))
            for entry in range(unsigned(starts[level]), unsigned(starts[level + 1])):
                label = wide.cells[entry] & label_mask
                moved = signs * _weight(entry, entry + 1, totals, wide)
                before = load(lefts, label * WIDTH)
                store(lefts, label * WIDTH, before + moved)
                weights, squares = weights + moved, squares + moved * (before + before + moved)
                products = products + moved * float(classes.in_node[unsigned(label)])
        # Ties go at random.
        salted = scrambled(subsets + salt) << EXACT_LEVELS | subsets
        cuts = score_class_cuts(squares, products, weights, salted, totals, classes)
        best = choose((subsets < every) & (cuts >= best), cuts, best)
    best_subset = largest(best)
    for level in range(levels):
        # Other cuts of this order can tie with the best, so each side is shuffled.
        score = (best_subset >> level & 1) << 20 | random_below(~salt, level, 1 << 19)
        for entry in range(starts[level], starts[level + 1]):
            wide.scores[entry] = score
            store(lefts, (wide.cells[entry] & label_mask) * WIDTH, 0.0)


@inline
def _score_by_first_component(
    levels: int, totals: Totals, salt: int, wide: Wide, classes: Classes
) -> None:
    """Project each level's class shares on their first principal axis, by power iteration."""
    starts, axis, next_axis = wide.spare, classes.axis, classes.next_axis
    label_mask = (1 << classes.bits) - 1
    present = classes.present[: classes.counts[0].present]
    for field in present:
        next_axis[unsigned(field.label)] = random_word(salt, field.label)
    for _ in range(POWER_STEPS):
        size = centre = 0.0
        for field in present:
            size += abs(next_axis[unsigned(field.label)])
        for field in present:
            label = unsigned(field.label)
            axis[label], next_axis[label] = next_axis[label] / max(size, 1e-300), 0.0
            centre += axis[label] * field.weight
        centre /= totals.weight
        for level in range(levels):
            start, stop = unsigned(starts[level]), unsigned(starts[level + 1])
            score = 0.0
            for entry in range(start, stop):
                label = unsigned(wide.cells[entry] & label_mask)
                score += axis[label] * _weight(entry, entry + 1, totals, wide)
            score = score / _weight(start, stop, totals, wide) - centre
            for entry in range(start, stop):
                label = unsigned(wide.cells[entry] & label_mask)
                next_axis[label] += score * _weight(entry, entry + 1, totals, wide)
                wide.scores[entry] = score
