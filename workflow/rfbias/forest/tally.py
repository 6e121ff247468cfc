"""Turn a node's rows into entries (see Workspace) for one column."""

from rfbias.forest.arrays import Codes, Column, Indices, Rows, Words
from rfbias.forest.columns import INDICATOR
from rfbias.forest.criterion import clear
from rfbias.forest.machine.bits import choose, count_bits, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import WIDTH, last, load, running_sums, store
from rfbias.forest.target import Classes, cell_of, class_bits
from rfbias.forest.workspace import CELLS_PER_ROW, SPARE_CELLS, WORDS_PER_ROW, Workspace


@inline
def gather_node(rows: Rows, work: Workspace, classes: Classes | None) -> None:
    """Once a node, so that each column has only its own codes to look up."""
    for position in range(len(rows)):
        work.node_words[position] = work.words[rows[position]]
        if classes is not None:
            work.node_labels[position] = classes.labels[rows[position]]


@inline
def tally(
    codes: Codes, column: Column, rows: Rows, work: Workspace, classes: Classes | None
) -> int:
    """Returns the number of entries. An indicator's own level comes first, as code 0."""
    is_indicator = column.kind == INDICATOR
    size = choose(is_indicator, 2, column.levels) << class_bits(classes)
    histogram, words, labels = work.histogram, work.node_words, work.node_labels
    if is_indicator:
        for position in range(len(rows)):
            code = codes[rows[position]] != column.level
            histogram[cell_of(code, labels[position], classes)] += words[position]
    elif size <= CELLS_PER_ROW * len(rows) + SPARE_CELLS:
        for position in range(len(rows)):
            histogram[cell_of(codes[rows[position]], labels[position], classes)] += words[position]
    else:
        for position in range(len(rows)):
            work.keys[position] = cell_of(codes[rows[position]], labels[position], classes)
        return _tally_by_ranks(len(rows), size, work)
    return _drain(size, histogram, work.cells, work.sums)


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
def _tally_by_ranks(rows: int, size: int, work: Workspace) -> int:
    """Rank keys below `size` without sorting them, six more bits a round.

    A key marks its bit in the word of its rank so far. Its next rank is the marks before that one.
    """
    keys, ranks, histogram = work.keys, work.order, work.histogram
    shift = 6
    while size >> shift > WORDS_PER_ROW * rows:
        shift += 6
    count = (size >> shift) + 1
    for position in range(rows):
        ranks[position] = keys[position] >> shift
    while shift:
        shift, words = shift - 6, count
        count = _mark(rows, shift, words, work)
        if shift:
            for position in range(rows):
                ranks[position] = _marks_before(ranks[position], keys[position] >> shift, work)
        else:
            for position in range(rows):
                rank = _marks_before(ranks[position], keys[position], work)
                work.cells[rank] = keys[position]
                histogram[rank] += work.node_words[position]
        clear(work.marks[:words])
    running = 0
    for start in range(0, count, WIDTH):
        sums = running_sums(load(histogram[unsigned(start) :])) + running
        store(histogram[unsigned(start) :], 0)
        store(work.sums[unsigned(start + 1) :], sums)
        running = last(sums)
    return count


@inline
def _mark(rows: int, shift: int, words: int, work: Workspace) -> int:
    for position in range(rows):
        work.marks[work.order[position]] |= 1 << (work.keys[position] >> shift & 63)
    count = 0
    for word in range(words):
        work.sorting[word] = count
        count += count_bits(work.marks[word])
    return count


@inline
def _marks_before(word: int, bit: int, work: Workspace) -> int:
    return unsigned(work.sorting[word] + count_bits(work.marks[word] & (1 << (bit & 63)) - 1))
