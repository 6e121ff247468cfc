"""Turn a node's rows into entries (see Workspace) for one column, in the cheapest of three ways."""

from rfbias.forest.arrays import Codes, Column, Indices, Rows, Words
from rfbias.forest.columns import INDICATOR
from rfbias.forest.machine.bits import bit_length, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.sorting import sort_keys
from rfbias.forest.target import Classes, cell_of, class_bits
from rfbias.forest.workspace import CELLS_PER_ROW, SPARE_CELLS, Workspace


@inline
def tally(
    codes: Codes, column: Column, rows: Rows, total: int, work: Workspace, classes: Classes | None
) -> int:
    """Returns the number of entries. An indicator's own level comes first, as code 0."""
    if column.kind == INDICATOR:
        return _tally_indicator(codes, column.level, rows, total, work, classes)
    size = column.levels << class_bits(classes)
    if size > CELLS_PER_ROW * len(rows) + SPARE_CELLS:
        return _tally_by_sorting(codes, bit_length(size - 1), rows, work, classes)
    histogram, words = work.histogram, work.words
    for row in rows:
        histogram[cell_of(codes[row], row, classes)] += words[row]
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
def _tally_indicator(
    codes: Codes, level: int, rows: Rows, total: int, work: Workspace, classes: Classes | None
) -> int:
    if classes is not None:
        for row in rows:
            work.histogram[cell_of(codes[row] != level, row, classes)] += work.words[row]
        return _drain(2 << classes.bits, work.histogram, work.cells, work.sums)
    inside = 0
    for row in rows:
        inside += work.words[row] * (codes[row] == level)
    work.cells[0], work.cells[1] = 0, 1
    work.sums[1], work.sums[2] = inside, total
    return 1 + ((inside != 0) & (inside != total))


@inline
def _tally_by_sorting(
    codes: Codes, bits: int, rows: Rows, work: Workspace, classes: Classes | None
) -> int:
    for position in range(len(rows)):
        work.keys[position] = cell_of(codes[rows[position]], rows[position], classes)
    sort_keys(work.keys, len(rows), bits, work.order, work.sorting, work.buckets)
    repeats = running = 0
    previous = unsigned(-1)
    for position in range(len(rows)):
        row = rows[work.order[position]]
        cell = cell_of(codes[row], row, classes)
        repeats, previous = repeats + (cell == previous), cell
        running += work.words[row]
        work.cells[position], work.sums[position + 1] = cell, running
    return _merge_repeats(len(rows), work.cells, work.sums) if repeats else len(rows)


@inline
def _merge_repeats(count: int, cells: Indices, sums: Words) -> int:
    """A pass of its own: stores to places that hang on slow loads would stall the one above."""
    last, previous = 0, cells[0]
    for entry in range(1, count):
        cell = cells[entry]
        last, previous = last + (cell != previous), cell
        cells[unsigned(last)], sums[unsigned(last + 1)] = cell, sums[entry + 1]
    return last + 1
