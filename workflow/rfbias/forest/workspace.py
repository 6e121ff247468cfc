"""The memory that growing a tree needs, allocated once for a forest and thread."""

from typing import NamedTuple

import numpy as np

from rfbias.forest.columns import Columns
from rfbias.forest.machine.vectors import WIDTH
from rfbias.forest.rare import Rare, list_rare
from rfbias.tables.dataset import MAX_CLASSES

CELLS_PER_ROW = 4
"""A node fills a histogram unless it would have more cells a row than this; then it ranks."""
SPARE_CELLS = 16
WORDS_PER_ROW = 4
"""The most words of a bit map that are worth scanning."""
RADIX_BITS = 11
SLOTS = WIDTH
NARROW_CODES, SMALL_ROWS = 32, 32
_LINE_BYTES = 64


class Narrow(NamedTuple):
    """A slot for each narrow column that is filled in one pass."""

    variables: np.ndarray
    histograms: np.ndarray
    """End to end, and all zero between uses."""
    lefts: np.ndarray
    """The sum on the left of the cut after each code."""
    occupied: np.ndarray
    keys: np.ndarray


class Small(NamedTuple):
    """A lane for each of the columns that are drawn in one go."""

    codes: np.ndarray
    """The node's rows by lanes."""
    has_missing: np.ndarray
    cuts: np.ndarray


class Wide(NamedTuple):
    """For the other columns. Where there are none it is None, and their code compiles away.

    Entries are a node's occupied cells, in the order in which cuts are tried.

    entry        0       1       2
    cells     [ c0    | c1    | c2    ]
    sums    [ 0 | w0 | w0+w1 | w0+w1+w2 ]      sums[i] is everything before entry i
    """

    words: np.ndarray
    """Those of the node's rows, in their order."""
    cells: np.ndarray
    sums: np.ndarray
    histogram: np.ndarray
    """All zero between uses."""
    marks: np.ndarray
    """So are these."""
    keys: np.ndarray
    order: np.ndarray
    sorting: np.ndarray
    buckets: np.ndarray
    scores: np.ndarray
    spare: np.ndarray


class Workspace(NamedTuple):
    words: np.ndarray
    """Each row's packed word, times its weight in this tree."""
    deck: np.ndarray
    pending: np.ndarray
    slots: np.ndarray
    """The slot of each column that is drawn in one go."""
    narrow: Narrow
    small: Small
    rare: Rare


def allocate(columns: Columns) -> Workspace:
    rows = columns.codes.shape[1]
    histograms, lefts, single = _aligned(3 * SLOTS * NARROW_CODES).reshape(3, SLOTS, NARROW_CODES)
    lanes = _aligned((SMALL_ROWS + 2) * SLOTS).reshape(-1, SLOTS)
    variables, slots = np.zeros((2, SLOTS), np.uint32)
    return Workspace(
        words=np.empty(rows, np.int64),
        deck=np.empty(max(rows, len(columns.info)), np.uint32),
        pending=np.empty(rows + 1, np.uint32),
        slots=slots,
        narrow=Narrow(
            variables, histograms.ravel(), lefts.ravel(), single[0], single[1].view(float)
        ),
        small=Small(lanes[2:], lanes[0], lanes[1]),
        rare=list_rare(columns, NARROW_CODES),
    )


def allocate_wide(rows: int) -> Wide:
    entries = rows + SPARE_CELLS + WIDTH
    return Wide(
        words=_aligned(entries),
        cells=np.empty(entries, np.uint32),
        sums=np.zeros(entries, np.int64),
        histogram=_aligned(CELLS_PER_ROW * rows + 2 * MAX_CLASSES),
        marks=np.zeros(WORDS_PER_ROW * entries, np.int64),
        keys=np.empty(entries, np.uint32),
        order=np.empty(entries, np.uint32),
        sorting=_aligned(WORDS_PER_ROW * entries),
        buckets=np.empty(1 << RADIX_BITS, np.uint32),
        scores=np.empty(entries),
        spare=_aligned(2 * entries),
    )


def _aligned(size: int) -> np.ndarray:
    """A vector that straddles two cache lines loads at half the speed."""
    memory = np.zeros(size + _LINE_BYTES // 8, np.int64)
    return memory[-memory.ctypes.data % _LINE_BYTES // 8 :][:size]
