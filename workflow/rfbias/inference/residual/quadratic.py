"""P-values for a sum of squared covariances between a variable's shapes and a residual.

The null is a scaled chi-square that shares three moments with the statistic. No draws are needed.
"""

import math
import statistics
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from rfbias.inference.residual.matrices import squares_by_row, sums_by
from rfbias.inference.residual.projection import Projection

type Shapes = np.ndarray | sparse.csr_array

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
    is_certain: np.ndarray | None = None
    """In a weighted sample, the rows whose weight does not depend on their residual."""

    @cached_property
    def weighted(self) -> np.ndarray:
        """Each row's part in a covariance."""
        return self.projection.weighted(self.values)

    @cached_property
    def _kept(self) -> np.ndarray:
        """The share of each row's variance that the fit has left."""
        return 1 - np.minimum(self.projection.leverage, _MOST_LEVERAGE)[:, None]

    @cached_property
    def _restored(self) -> np.ndarray:
        """Of the size that they had before the fit, which takes more from a unit's mean."""
        restored = self.weighted / np.sqrt(self._kept)
        if self.units is None:
            return restored
        sizes = np.bincount(self.units)[:, None]
        by_unit = np.hstack([sums_by(self.units, axes) for axes in self.projection.blocks])
        taken = squares_by_row(by_unit)
        means = sums_by(self.units, self.weighted) / sizes
        whole = means / np.sqrt(1 - np.minimum(taken[:, None] / sizes, _MOST_LEVERAGE))
        return (
            restored
            + (whole - sums_by(self.units, restored) / sizes)[self.units] * (sizes > 1)[self.units]
        )

    @cached_property
    def expected(self) -> np.ndarray:
        variances = self.projection.weighted(self.variances)
        if self.is_certain is not None and self.is_certain.any():
            # A weighted square has the weight twice. The second is known only for certain rows.
            usual = (self.weighted**2).sum(axis=0) / np.maximum(
                (self.weighted * self.values).sum(axis=0), 1e-300
            )
            twice = self.projection.weighted(variances)
            variances = np.where(self.is_certain[:, None], twice, variances * usual)
        predicted = (self._kept * variances).sum(axis=0)
        return variances * (self.weighted**2).sum(axis=0) / np.maximum(predicted, 1e-300)

    @cached_property
    def mixed(self) -> np.ndarray:
        """A third of the observed square undoes the skew of a rare exposure with a rare outcome."""
        return (2 * self.expected + self._restored**2) / 3

    @cached_property
    def _spread(self) -> np.ndarray:
        """The standard deviations that the null is built from."""
        return np.sqrt(self.mixed if self.trusts_variances else self.expected)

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
        return statistic, _sum_of_squares(observed)

    def _terms(self, shapes: Shapes, output: int) -> tuple[float, Shapes, Shapes]:
        covariances = self.weighted[:, output] @ shapes
        if not isinstance(shapes, np.ndarray):
            # Indicators are not projected, so they meet the residuals as the fit left them.
            shapes = shapes * np.sqrt(self._kept)
        observed = self._by_unit(shapes * self._restored[:, output, None])
        return covariances @ covariances, shapes, observed

    def _p_value(self, shapes: Shapes, output: int) -> float:
        statistic, shapes, observed = self._terms(shapes, output)
        alone, expected = _sum_of_squares(observed), shapes * self._spread[:, output, None]
        if self.trusts_variances:
            return _tail(statistic, alone, expected)
        # The observed spread allows for unequal variance, and the expected one for skew.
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


def indicators(
    codes: np.ndarray, power: float = -0.5, weights: np.ndarray | None = None
) -> sparse.csr_array:
    """Rows by levels, each column of length 1."""
    rows = np.arange(len(codes))
    return sparse.csr_array(((np.bincount(codes, weights) ** float(power))[codes], (rows, codes)))


def _sum_of_squares(terms: Shapes) -> float:
    flat = terms.ravel("K") if isinstance(terms, np.ndarray) else terms.data
    return float(flat @ flat)


def _tail(statistic: float, alone: float, terms: Shapes) -> float:
    """For the squared length of a sum of independent terms (rows), which alone give `alone`."""
    mean = _sum_of_squares(terms)
    if not mean > 1e-150:
        return 1.0
    if min(terms.shape) == 1:
        return max(chdtrc(1, statistic / mean), SMALLEST_P)
    gram = (terms.T @ terms if terms.shape[0] >= terms.shape[1] else terms @ terms.T) / mean
    if isinstance(terms, np.ndarray):
        cubes, own = np.vdot(gram @ gram, gram), squares_by_row(terms) / mean
    else:
        cubes, own = ((gram**2).sum(axis=1) ** 1.5).sum(), (terms**2).sum(axis=1) / mean
    squares = _sum_of_squares(gram)
    freedom = squares**3 / cubes**2
    # With many shapes, each term's own square is much of the statistic, and it is no evidence.
    known = (1 - 1 / freedom) ** 2
    variance = 2 * (squares - known * (own @ own))
    excess = (statistic - known * alone) / mean - (1 - known)
    chi_square = freedom + excess * np.sqrt(2 * freedom / variance)
    return max(chdtrc(freedom, max(chi_square, 0)), SMALLEST_P)


def combined(p_values: list[float] | np.ndarray, weights: list[float] | None = None) -> float:
    """Liu and Xie's Cauchy combination, which holds however the tests depend on each other."""
    if len(p_values) < 2:
        return min(p_values, default=1.0)
    # Above a half the scale is straight, so that a p-value near 1 cannot cancel a small one.
    parts = [1 / math.tan(math.pi * p) if p < 0.5 else math.pi * (0.5 - p) for p in p_values]
    mean = statistics.fmean(parts, weights)
    return math.atan2(1, mean) / math.pi if mean > 0 else min(0.5 - mean / math.pi, 1)
