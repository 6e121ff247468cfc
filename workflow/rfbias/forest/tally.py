"""Turn a node's rows into entries (see Wide) for one column."""

from rfbias.forest.arrays import Codes, Column, Indices, Rows, Words
from rfbias.forest.classes import Classes
from rfbias.forest.columns import INDICATOR
from rfbias.forest.criterion import clear
from rfbias.forest.machine.bits import choose, count_bits, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH, last, load, running_sums, store
from rfbias.forest.workspace import CELLS_PER_ROW, SPARE_CELLS, WORDS_PER_ROW, Wide


@inline
def gather_node(rows: Rows, words: Words, wide: Wide) -> None:
    """Once a node, so that each column has only its own codes to look up."""
    for position in range(len(rows)):
        wide.words[position] = words[rows[position]]


@inline
def tally(
    codes: Codes, column: Column, rows: Rows, bits: int, wide: Wide, classes: Classes | None
) -> int:
    """Returns the number of entries. An indicator's own level comes first, as code 0."""
    keys, histogram, level = wide.keys, wide.histogram, column.level
    size = choose(column.kind == INDICATOR, 2, column.levels) << bits
    for position in range(len(rows)):
        keys[position] = codes[rows[position]]
    if column.kind == INDICATOR:
        for position in range(len(rows)):
            keys[position] = keys[position] != level
    if classes is not None and bits:
        for position in range(len(rows)):
            keys[position] = keys[position] << bits | classes.labels[rows[position]]
    if size > CELLS_PER_ROW * len(rows) + SPARE_CELLS:
        return _tally_by_ranks(len(rows), size, wide)
    for position in range(len(rows)):
        histogram[keys[position]] += wide.words[position]
    return _drain(size, histogram, wide.cells, wide.sums)


@inline
def _drain(size: int, histogram: Words, cells: Indices, sums: Words) -> int:
    count = running = 0
    for cell in range(size):
        word = histogram[cell]
        histogram[cell] = 0
        running += word
        cells[unsigned(count)] = cell
        sums[unsigned(count + 1)] = running
        count += word != 0
    return count


@inline
def _tally_by_ranks(rows: int, size: int, wide: Wide) -> int:
    """Rank keys below `size` without sorting them, six more bits a round.

    A key marks its bit in the word of its rank so far. Its next rank is the marks before that one.
    """
    keys, ranks, histogram = wide.keys, wide.order, wide.histogram
    shift = 6
    while size >> shift > WORDS_PER_ROW * rows:
        shift += 6
    count = (size >> shift) + 1
    for position in range(rows):
        ranks[position] = keys[position] >> shift
    while shift:
        shift, words = shift - 6, count
        count = _mark(rows, shift, words, wide)
        if shift:
            for position in range(rows):
                ranks[position] = _marks_before(ranks[position], keys[position] >> shift, wide)
        else:
            for position in range(rows):
                rank = _marks_before(ranks[position], keys[position], wide)
                wide.cells[rank] = keys[position]
                histogram[rank] += wide.words[position]
        clear(wide.marks[:words])
    running = 0
    for start in range(0, count, WIDTH):
        sums = running_sums(load(histogram, start)) + running
        store(histogram, start, 0)
        store(wide.sums, start + 1, sums)
        running = last(sums)
    return count


@inline
def _mark(rows: int, shift: int, words: int, wide: Wide) -> int:
    for position in range(rows):
        wide.marks[wide.order[position]] |= 1 << (wide.keys[position] >> shift & 63)
    count = 0
    for word in range(words):
        wide.sorting[word] = count
        count += count_bits(wide.marks[word])
    return count


@inline
def _marks_before(word: int, bit: int, wide: Wide) -> int:
    return unsigned(wide.sorting[word] + count_bits(wide.marks[word] & (1 << (bit & 63)) - 1))
