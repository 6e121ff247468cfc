"""Reorder rows so that a column loses its link to the target and keeps its own structure."""

from collections.abc import Callable

import numpy as np

from rfbias.tables.blocks import FEW_GROUPS
from rfbias.tables.ranks import dense, mid_ranks

Shuffle = Callable[[np.random.Generator, int], np.ndarray]
"""Gives that many orders, each a row of donors: row i takes its value from row donors[i]."""

GROUPS_PER_STRATUM = 8
SAME_PATTERN = 0.5
_PATTERN_SWAPS = 5


class Shuffler:
    """Without groups, any order will do. With them, values move as whole subjects or within one."""

    def __init__(self, rows: int, groups: np.ndarray | None) -> None:
        self.rows, self.is_grouped = rows, groups is not None
        if groups is None:
            return
        self.groups = groups
        self.sizes = np.bincount(groups)
        self.starts = self.sizes.cumsum() - self.sizes
        self.by_group = np.argsort(groups, kind="stable")
        self.place = np.argsort(self.by_group) - self.starts[groups]
        self.strata = _size_strata(self.sizes)

    def scheme_for(self, values: np.ndarray) -> Shuffle:
        """The shuffle that suits these variables (by rows), which move together."""
        if not self.is_grouped:
            return self.freely
        if (values == values[:, self.by_group[self.starts[self.groups]]]).all():
            return self.swap_groups
        # Swapping offers few orders with few groups, and changes little if all run alike.
        if len(self.sizes) < FEW_GROUPS or self._common_pattern(values) > SAME_PATTERN:
            return self.rotate_groups
        return self.swap_groups

    def freely(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return rng.permuted(np.tile(np.arange(self.rows), (count, 1)), axis=1)

    def swap_groups(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Each group takes the rows of one of like size, in their order, stretched to fit.

        Neighbours stay neighbours, so values that drift within a subject raise no false alarm.
        """
        shuffled = np.argsort(self.strata + rng.random((count, len(self.sizes))), axis=1)
        partner = shuffled[:, np.argsort(np.argsort(self.strata, kind="stable"))][:, self.groups]
        size = self.sizes[partner]
        place = ((self.place + 0.5) * size / self.sizes[self.groups]).astype(np.int64)
        return self.by_group[self.starts[partner] + place]

    def rotate_groups(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Each group keeps its own values, starting from a random one of its rows."""
        turn = rng.integers(self.sizes, size=(count, len(self.sizes)))[:, self.groups]
        place = (self.place + turn) % self.sizes[self.groups]
        return self.by_group[self.starts[self.groups] + place]

    def _common_pattern(self, values: np.ndarray) -> float:
        """How well one group's course correlates with another's; near 1 for a visit number."""
        within = np.array([mid_ranks(dense(variable)) for variable in values])
        means = np.array([np.bincount(self.groups, x) / self.sizes for x in within])
        within -= means[:, self.groups]
        swapped = within[:, self.swap_groups(np.random.default_rng(0), _PATTERN_SWAPS)]
        return (within * swapped.mean(axis=1)).sum() / (within**2).sum()


def _size_strata(sizes: np.ndarray) -> np.ndarray:
    """Number the groups' size classes. Equal sizes share one, and none holds only a few groups."""
    distinct, counts = np.unique(sizes, return_counts=True)
    strata, stratum, filled, remaining = [], 0, 0, len(sizes)
    for count in counts:
        if min(filled, remaining) >= GROUPS_PER_STRATUM:
            stratum, filled = stratum + 1, 0
        strata.append(stratum)
        filled, remaining = filled + count, remaining - count
    return np.array(strata)[distinct.searchsorted(sizes)]
