"""P-values for a sum of squared covariances between a variable's shapes and a residual.

The null is a scaled chi-square that shares three moments with the statistic. No draws are needed.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from rfbias.inference.residual.projection import Projection, sums_by

Shapes: TypeAlias = np.ndarray | sparse.csr_array

SMALLEST_P = 1e-300
_MOST_LEVERAGE = 0.9


@dataclass(frozen=True)
class Residuals:
    values: np.ndarray
    """Rows by the target's outputs."""
    variances: np.ndarray
    """What a model expects of their squares, up to a factor."""
    projection: Projection
    """What was taken out of them."""
    units: np.ndarray | None = None
    """Codes of the rows that may depend on each other."""
    trusts_variances: bool = False
    """Whether those hold under the null: for classes, or for a variable unrelated to anything."""

    @cached_property
    def _kept(self) -> np.ndarray:
        """The share of each row's variance that the fit has left."""
        return 1 - np.minimum(self.projection.leverage, _MOST_LEVERAGE)[:, None]

    @cached_property
    def _restored(self) -> np.ndarray:
        """Of the size that they had before the fit, which takes more from a unit's mean."""
        restored = self.values / np.sqrt(self._kept)
        if self.units is None:
            return restored
        sizes = np.bincount(self.units)[:, None]
        taken = (sums_by(self.units, self.projection.axes) ** 2).sum(axis=1, keepdims=True) / sizes
        means = sums_by(self.units, self.values) / sizes
        whole = means / np.sqrt(1 - np.minimum(taken + sizes / len(self.units), _MOST_LEVERAGE))
        return (
            restored
            + (whole - sums_by(self.units, restored) / sizes)[self.units] * (sizes > 1)[self.units]
        )

    @cached_property
    def expected(self) -> np.ndarray:
        predicted = (self._kept * self.variances).sum(axis=0)
        return self.variances * (self.values**2).sum(axis=0) / np.maximum(predicted, 1e-300)

    @cached_property
    def mixed(self) -> np.ndarray:
        """A third of the observed square undoes the skew of a rare exposure with a rare outcome."""
        return (2 * self.expected + self._restored**2) / 3

    @cached_property
    def _likeness(self) -> np.ndarray:
        """The correlation between two rows of one unit."""
        assert self.units is not None
        shared, most = (
            (sums_by(self.units, x) ** 2).sum(axis=0) - (x**2).sum(axis=0)
            for x in (self._restored, np.sqrt(self.expected))
        )
        return np.clip(shared / np.maximum(most, 1e-300), 0, 1)

    def p_value(self, shapes: Shapes) -> float:
        outputs = range(self.values.shape[1])
        return combined([self._p_value(shapes, output) for output in outputs])

    def squares(self, shapes: Shapes, output: int) -> tuple[float, float]:
        """The statistic, and the part of it that the units give on their own: its null mean."""
        statistic, _, observed = self._terms(shapes, output)
        return statistic, (observed**2).sum()

    def _terms(self, shapes: Shapes, output: int) -> tuple[float, Shapes, Shapes]:
        statistic = ((self.values[:, output] @ shapes) ** 2).sum()
        if sparse.issparse(shapes):
            # Indicators are not projected, so they meet the residuals as the fit left them.
            shapes = shapes * np.sqrt(self._kept)
        return statistic, shapes, self._by_unit(shapes * self._restored[:, output, None])

    def _p_value(self, shapes: Shapes, output: int) -> float:
        statistic, shapes, observed = self._terms(shapes, output)
        alone = (observed**2).sum()
        if self.trusts_variances:
            return _tail(statistic, alone, shapes * np.sqrt(self.mixed[:, output, None]))
        # The observed spread allows for unequal variance, and the expected one for skew.
        expected = shapes * np.sqrt(self.expected[:, output, None])
        if self.units is not None:
            alike = self._likeness[output]
            parts = [expected * math.sqrt(1 - alike), self._by_unit(expected) * math.sqrt(alike)]
            expected = (sparse.vstack if sparse.issparse(shapes) else np.vstack)(parts)
        return max(_tail(statistic, alone, observed), _tail(statistic, alone, expected))

    def _by_unit(self, products: Shapes) -> Shapes:
        if self.units is None:
            return products
        if sparse.issparse(products):
            return indicators(self.units, 0).T @ products
        return sums_by(self.units, products)


def indicators(codes: np.ndarray, power: float = -0.5) -> sparse.csr_array:
    """Rows by levels, each column of length 1."""
    rows = np.arange(len(codes))
    return sparse.csr_array(((np.bincount(codes) ** float(power))[codes], (rows, codes)))


def _tail(statistic: float, alone: float, terms: Shapes) -> float:
    """For the squared length of a sum of independent terms (rows), which alone give `alone`."""
    gram = terms.T @ terms if terms.shape[0] >= terms.shape[1] else terms @ terms.T
    mean = gram.diagonal().sum()
    if not mean > 1e-150:
        return 1.0
    if gram.shape[0] == 1:
        return max(chdtrc(1, statistic / mean), SMALLEST_P)
    gram = gram / mean
    squares = (gram**2).sum(axis=1)
    cubes = (squares**1.5).sum() if sparse.issparse(gram) else ((gram @ gram) * gram).sum()
    freedom = squares.sum() ** 3 / cubes**2
    # With many shapes, each term's own square is much of the statistic, and it is no evidence.
    known = (1 - 1 / freedom) ** 2
    variance = 2 * (squares.sum() - known * (((terms**2).sum(axis=1) / mean) ** 2).sum())
    excess = (statistic - known * alone) / mean - (1 - known)
    chi_square = freedom + excess * np.sqrt(2 * freedom / variance)
    return max(chdtrc(freedom, max(chi_square, 0)), SMALLEST_P)


def combined(p_values: list[float] | np.ndarray, weights: list[float] | None = None) -> float:
    """Liu and Xie's Cauchy combination, which holds however the tests depend on each other."""
    if len(p_values) < 2:
        return min(p_values, default=1.0)
    # Above a half the scale is straight, so that a p-value near 1 cannot cancel a small one.
    parts = [1 / math.tan(math.pi * p) if p < 0.5 else math.pi * (0.5 - p) for p in p_values]
    mean = float(np.average(parts, weights=weights))
    return math.atan2(1, mean) / math.pi if mean > 0 else min(0.5 - mean / math.pi, 1)
