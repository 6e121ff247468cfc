"""The memory that growing a tree needs, allocated once for a batch of trees."""

from typing import NamedTuple

import numpy as np

from rfbias.forest.machine.bits import LANES
from rfbias.forest.machine.vectors import WIDTH
from rfbias.tables.dataset import MAX_CLASSES

CELLS_PER_ROW = 4
"""A node fills a histogram unless it would have more cells a row than this; then it sorts."""
SPARE_CELLS = 16
RADIX_BITS = 11
SLOTS = 8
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
    histogram: np.ndarray
    """All zero between uses."""
    keys: np.ndarray
    order: np.ndarray
    sorting: np.ndarray
    buckets: np.ndarray
    scores: np.ndarray
    spare: np.ndarray
    deck: np.ndarray
    pending: np.ndarray
    narrow: Narrow


def allocate(rows: int, columns: int) -> Workspace:
    entries = rows + SPARE_CELLS + LANES
    return Workspace(
        cells=np.empty(entries, np.uint32),
        sums=np.zeros(entries, np.int64),
        words=np.empty(rows, np.int64),
        histogram=np.zeros(CELLS_PER_ROW * rows + 2 * MAX_CLASSES, np.int64),
        keys=np.empty(entries, np.uint32),
        order=np.empty(entries, np.uint32),
        sorting=np.empty(2 * entries, np.int64),
        buckets=np.empty(1 << RADIX_BITS, np.uint32),
        scores=np.empty(entries),
        spare=np.empty(2 * entries, np.int64),
        deck=np.empty(max(rows, columns), np.uint32),
        pending=np.empty(entries, np.uint32),
        narrow=_allocate_narrow(),
    )


def _allocate_narrow() -> Narrow:
    # A vector that straddles two cache lines loads at half the speed.
    memory = np.zeros((2 * SLOTS + 4) * WIDTH, np.int64)
    aligned = memory[-memory.ctypes.data % _LINE_BYTES // 8 :]
    vectors = aligned[: (2 * SLOTS + 2) * WIDTH].reshape(-1, WIDTH)
    histograms, lefts, occupied, keys = vectors[:SLOTS], vectors[SLOTS:-2], *vectors[-2:]
    return Narrow(np.zeros(SLOTS, np.uint32), histograms.ravel(), lefts, occupied, keys.view(float))
