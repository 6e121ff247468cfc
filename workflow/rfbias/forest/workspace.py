"""The memory that growing a tree needs, allocated once for a batch of trees."""

from typing import NamedTuple

import numpy as np

from rfbias.forest.machine.vectors import WIDTH
from rfbias.tables.dataset import MAX_CLASSES

CELLS_PER_ROW = 4
"""A node fills a histogram unless it would have more cells a row than this; then it ranks."""
SPARE_CELLS = 16
WORDS_PER_ROW = 4
"""The most words of a bit map that are worth scanning."""
RADIX_BITS = 11
SLOTS = 8
_LINE_BYTES = 64


class Vectors(NamedTuple):
    """Vectors kept in memory. A slot serves each of the columns that are drawn together."""

    variables: np.ndarray
    histograms: np.ndarray
    """End to end, and all zero between uses."""
    lefts: np.ndarray
    """The sum on the left of the cut after each code."""
    rows: np.ndarray
    """In a small node, each row's code."""
    occupied: np.ndarray
    means: np.ndarray
    codes: np.ndarray
    words: np.ndarray


class Workspace(NamedTuple):
    """Entries are a node's occupied cells, in the order in which cuts are tried.

    entry        0       1       2
    cells     [ c0    | c1    | c2    ]
    sums    [ 0 | w0 | w0+w1 | w0+w1+w2 ]      sums[i] is everything before entry i
    """

    cells: np.ndarray
    sums: np.ndarray
    words: np.ndarray
    """Each row's packed word, times its weight in this tree."""
    node_words: np.ndarray
    """Those of the node's rows, in their order."""
    node_labels: np.ndarray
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
    deck: np.ndarray
    pending: np.ndarray
    vectors: Vectors


def allocate(rows: int, columns: int) -> Workspace:
    entries = rows + SPARE_CELLS + WIDTH
    return Workspace(
        cells=np.empty(entries, np.uint32),
        sums=np.zeros(entries, np.int64),
        words=np.empty(rows, np.int64),
        node_words=_aligned(entries),
        node_labels=_aligned(entries),
        histogram=_aligned(CELLS_PER_ROW * rows + 2 * MAX_CLASSES),
        marks=np.zeros(WORDS_PER_ROW * entries, np.int64),
        keys=np.empty(entries, np.uint32),
        order=np.empty(entries, np.uint32),
        sorting=np.empty(WORDS_PER_ROW * entries, np.int64),
        buckets=np.empty(1 << RADIX_BITS, np.uint32),
        scores=np.empty(entries),
        spare=np.empty(2 * entries, np.int64),
        deck=np.empty(max(rows, columns), np.uint32),
        pending=np.empty(entries, np.uint32),
        vectors=_allocate_vectors(),
    )


def _allocate_vectors() -> Vectors:
    histograms, lefts, rows, single = _aligned(4 * SLOTS * WIDTH).reshape(4, SLOTS, WIDTH)
    occupied, means, codes, words = single[:4]
    variables = np.zeros(SLOTS, np.uint32)
    return Vectors(
        variables, histograms.ravel(), lefts, rows, occupied, means.view(float), codes, words
    )


def _aligned(size: int) -> np.ndarray:
    """A vector that straddles two cache lines loads at half the speed."""
    memory = np.zeros(size + _LINE_BYTES // 8, np.int64)
    return memory[-memory.ctypes.data % _LINE_BYTES // 8 :][:size]
