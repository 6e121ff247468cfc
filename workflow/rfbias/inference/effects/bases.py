"""A variable as columns of a regression, with the points at which its effect is reported."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from rfbias.inference.residual.terms import DEGREE_POWER

GRID = np.linspace(0.025, 0.975, 21)
"""The quantiles at which a curve is reported."""
FEW_KNOTS = 4
"""Enough for a column that is not known to curve (Harrell 2015, section 2.4.6)."""
KNOT_FACTOR, MOST_KNOTS = 1.8, 12
"""More than the best fit needs, or a band would miss the bias of smoothing."""


def many_knots(events: float) -> int:
    return min(round(KNOT_FACTOR * events**DEGREE_POWER) + 1, MOST_KNOTS)


class Basis(Protocol):
    @property
    def values(self) -> np.ndarray: ...

    @property
    def reference(self) -> float: ...

    @property
    def points(self) -> np.ndarray:
        """The reference is among them. NaN stands for being missing."""

    @property
    def bends(self) -> int:
        """How many columns after the first, which is then a line, let it curve."""

    @property
    def width(self) -> int: ...

    def at(self, values: np.ndarray) -> np.ndarray:
        """Values by columns. All are 0 at the reference."""


@dataclass(frozen=True)
class Levels:
    """An indicator for each. Past the `most` common, the rest share one."""

    values: np.ndarray
    reference: float
    most: int
    bends = 0

    @cached_property
    def _occurring(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.values, return_counts=True)

    @cached_property
    def points(self) -> np.ndarray:
        levels, counts = self._occurring
        # Levels of equal count stay together, so that their names play no part.
        least = np.sort(counts)[-self.most - 1] if len(counts) > self.most else 0
        return levels[(counts > least) | (levels == self.reference)]

    @property
    def is_pooled(self) -> bool:
        return len(self.points) < len(self._occurring[0])

    @property
    def width(self) -> int:
        return len(self.points) - 1 + self.is_pooled

    def at(self, values: np.ndarray) -> np.ndarray:
        others = self.points[self.points != self.reference]
        found = np.isclose(values[:, None], others, 0, 0, equal_nan=True)
        is_pooled = ~found.any(axis=1) & (values != self.reference)
        return 1.0 * np.column_stack([found, is_pooled])[:, : self.width]


@dataclass(frozen=True)
class Spline:
    """A line, and a natural cubic spline (Hastie et al. 2009, equation 5.4) if it has `knots`.

    If its values `are_levels`, each is a knot, and the lowest is the reference.
    """

    values: np.ndarray
    knots: int
    are_levels: bool = False

    @cached_property
    def _present(self) -> np.ndarray:
        return np.sort(self.values[~np.isnan(self.values)])

    @cached_property
    def _distinct(self) -> np.ndarray:
        return np.unique(self._present)

    def _quantiles(self, shares: np.ndarray) -> np.ndarray:
        """Of the distinct values, where ties leave too few."""
        for values in (self._present, self._distinct):
            found = np.unique(values[np.round(shares * (len(values) - 1)).astype(int)])
            if len(found) > len(shares) * 2 / 3:
                return found
        return found

    @cached_property
    def reference(self) -> float:
        is_lowest = self.are_levels or len(self._distinct) <= 2
        return self._present[0 if is_lowest else round((len(self._present) - 1) / 2)]

    @cached_property
    def points(self) -> np.ndarray:
        is_short = len(self._distinct) <= len(GRID)
        points = np.union1d(self._distinct if is_short else self._quantiles(GRID), self.reference)
        return np.append(points, np.nan) if self._has_gaps else points

    @property
    def _has_gaps(self) -> bool:
        return len(self._present) < len(self.values)

    @cached_property
    def scale(self) -> float:
        """The line's unit: a standard deviation that outliers do not set."""
        inner = self._present.clip(*self._quantiles(GRID)[[0, -1]])
        widest = np.abs(inner).max() or 1
        return float(widest * (inner / widest).std()) or 1

    @cached_property
    def _knots(self) -> np.ndarray:
        knots = self._distinct
        if not self.are_levels and len(knots) > self.knots:
            knots = self._quantiles(np.linspace(GRID[0], GRID[-1], self.knots))
        return (knots - self.reference) / self.scale

    @property
    def bends(self) -> int:
        return max(len(self._knots) - 2, 0) if self.knots or self.are_levels else 0

    @property
    def width(self) -> int:
        return 1 + self.bends + self._has_gaps

    def at(self, values: np.ndarray) -> np.ndarray:
        x, gaps = np.nan_to_num((values - self.reference) / self.scale), np.isnan(values)
        bends = [self._raw(x) @ self._turn] if self.bends else []
        return np.column_stack([x, *bends, gaps])[:, : self.width]

    def _raw(self, x: np.ndarray) -> np.ndarray:
        """The line, and the truncated powers. Those go on straight past the last knot."""
        knots, x = self._knots, np.append(x, 0)[:, None]
        inside = np.maximum(np.minimum(x, knots[-1]) - knots[:-1], 0)
        spans = knots[-1] - knots[:-1]
        cubes = inside * inside * inside / spans + 3 * spans * np.maximum(x - knots[-1], 0)
        both = np.hstack([x, cubes[:, :-1] - cubes[:, -1:]])
        return both[:-1] - both[-1]

    @cached_property
    def _turn(self) -> np.ndarray:
        """To bends that are uncorrelated with the line and each other, and of unit variance."""
        x = (self._present - self.reference) / self.scale
        raw = self._raw(np.append(x[:: len(x) // 500 + 1].clip(*self._knots[[0, -1]]), self._knots))
        triangle = np.linalg.qr((raw - raw.mean(axis=0)) / len(raw) ** 0.5, mode="r")
        return np.linalg.pinv(triangle)[:, 1:]
