"""Rows in the order of time: one series, or one for each group."""

from dataclasses import dataclass

import numpy as np

FEWEST_BLOCKS = 60
FEW_GROUPS = 20
_LARGE_GROUP = 100


def are_few(groups: np.ndarray) -> bool:
    """Too few to be the only evidence, also where a few large ones hold most rows."""
    typical_size = float((np.bincount(groups) ** 2).sum()) / len(groups)
    return int(groups.max()) + 1 < FEW_GROUPS or typical_size > max(
        len(groups) / FEW_GROUPS, _LARGE_GROUP
    )


@dataclass(frozen=True)
class Series:
    order: np.ndarray
    """The rows, group by group and from first to last."""
    place: np.ndarray
    """For each row in that order, how many of its group come before it."""

    @classmethod
    def of(cls, time: np.ndarray, groups: np.ndarray | None = None) -> Series:
        groups = np.zeros(len(time), np.intp) if groups is None else groups
        order = np.lexsort((time, groups))
        return cls(order, np.arange(len(order)) - groups[order].searchsorted(groups[order]))

    def lagged(self, columns: np.ndarray, steps: int) -> np.ndarray:
        """Each row's values so many steps earlier, as far as its series goes back.

        The first row takes the second's, since its own would explain it away.
        """
        is_first = (self.place == 0) & (np.roll(self.place, -1) == 1)
        earlier = np.empty_like(self.order)
        at = np.arange(len(earlier)) - np.minimum(self.place, steps) + is_first
        earlier[self.order] = self.order[at]
        return columns[earlier]

    def past(self, columns: np.ndarray) -> list[np.ndarray]:
        lags = int(np.clip(round(len(self.order) ** (1 / 3) / 2.5), 2, 6))
        return [self.lagged(columns, steps) for steps in range(1, lags + 1)]

    def blocks(self, length: int = 0) -> np.ndarray:
        """A code for each row, shared by runs of neighbours."""
        rows = len(self.order)
        length = length or max(min(rows // FEWEST_BLOCKS, int(1.5 * rows ** (1 / 3))), 1)
        codes = np.empty(rows, np.int64)
        codes[self.order] = np.cumsum(self.place % length == 0) - 1
        return codes
