"""The score test: do a target's residuals covary with some shapes? See docs/statistics.md."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import chdtrc, stdtr

from rfbias.inference.combining import combined
from rfbias.inference.residual.matrices import (
    TINY,
    Block,
    scaled,
    scaled_rows,
    squares_by_column,
    squares_by_row,
    sum_of_squares,
    transposed,
)
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.rows import Rows
from rfbias.inference.residual.shapes import Shapes

MOST_LEVERAGE = 0.9
LEAST_FREEDOM = 3
HETEROGENEITY_LEVEL = 0.2
_MOST_CALIBRATED = 2
OBSERVED_SHARE = 1 / 3
"""Studentising by a share s of the observed squares leaves 1 - 3s of a score's skewness."""
CLASS_INFLATION = 2
"""No eigenvalue of the correlation among a multinomial's residuals is larger."""


@dataclass(frozen=True)
class Residuals:
    values: np.ndarray
    """Rows by the target's outputs."""
    variances: np.ndarray
    """What the family expects of their squares."""
    controls: Projection
    """What was taken out of them."""
    rows: Rows
    trusts_variances: bool = False
    """Whether those are in the right proportions under the null."""
    least_dispersion: float = 0

    @cached_property
    def weighted(self) -> np.ndarray:
        """Each row's part in a covariance."""
        return self.controls.weighted(self.values)

    @cached_property
    def _whitened(self) -> np.ndarray:
        return self.controls.whitened(self.values)

    @cached_property
    def _kept(self) -> np.ndarray:
        """The share of each row's variance that the fit has left."""
        return 1 - np.minimum(self.controls.leverage, MOST_LEVERAGE)[..., None]

    @cached_property
    def hc2(self) -> np.ndarray:
        """Weighted, and of the size that they had before the fit (MacKinnon and White 1985).

        A cluster's mean is restored by its own leverage, as in Bell and McCaffrey's (2002) CR2.
        """
        restored, rows = self.controls.by_weight(self._whitened) / np.sqrt(self._kept), self.rows
        if rows.clusters is None or rows.covariance is not None:
            return restored
        sizes = np.bincount(rows.clusters)[:, None]
        shared = sum(squares_by_row(rows.by_cluster(b))[..., None] for b in self.controls.blocks)
        leverage = shared / sizes
        whole = rows.by_cluster(self.weighted) / np.sqrt(1 - np.minimum(leverage, MOST_LEVERAGE))
        lacking = np.where(sizes > 1, (whole - rows.by_cluster(restored)) / sizes, 0)
        return restored + lacking[..., rows.clusters, :]

    @cached_property
    def expected(self) -> np.ndarray:
        """The family's variances, weighted, times the dispersion that the residuals show."""
        by_weight, rows = self.controls.by_weight, self.rows
        weighted = by_weight(self._whitened)
        nodes = weighted.shape[-2] - rows.count
        padding, squares = ((0, nodes), (0, 0)), _sums(weighted**2)
        variances = by_weight(np.pad(self.variances, padding, "mean") if nodes else self.variances)
        if (is_certain := rows.is_certain) is not None and is_certain.any():
            # A weighted square has the weight twice. The second is known only for certain rows.
            usual = squares / (_sums(weighted * self._whitened) + TINY)
            is_certain = np.pad(is_certain[:, None], padding)
            variances = np.where(is_certain, by_weight(variances), variances * usual)
        # Whitening spreads the rows' degrees of freedom over the nodes too.
        filled = np.maximum(1 - nodes / _sums(self._kept), 1 / rows.count)
        dispersion = squares / (filled * _sums(self._kept * variances) + TINY)
        return variances * np.maximum(dispersion, self.least_dispersion)

    @cached_property
    def mixed(self) -> np.ndarray:
        return (1 - OBSERVED_SHARE) * self.expected + OBSERVED_SHARE * self.hc2**2

    @cached_property
    def _spread(self) -> np.ndarray:
        """The standard deviations that the model's null is built from."""
        return np.sqrt(self.mixed if self.trusts_variances else self.expected)

    @cached_property
    def _intraclass_correlation(self) -> np.ndarray:
        shared, most = (
            squares_by_column(self.rows.by_cluster(x)) - squares_by_column(x)
            for x in (self.hc2, np.sqrt(self.expected))
        )
        return np.clip(shared / np.maximum(most, TINY), 0, 1)

    def beyond(self, *blocks: Block) -> Residuals:
        """Freed of further controls too, by least squares."""
        if (controls := self.controls.extended(*blocks)) is self.controls:
            return self
        return replace(self, values=controls.residuals(self.values), controls=controls)

    def scores(self, shapes: Shapes) -> np.ndarray:
        """Shapes by outputs."""
        return transposed(shapes.raw) @ self.weighted

    def p_value(self, shapes: Shapes) -> np.ndarray:
        """One number, or one for each of a batch."""
        if not shapes.width:
            return np.ones(shapes.left.shape[:-2])
        each = self.by_output(shapes)
        if len(each) == 1:
            return each[0]
        # One class may stand out, or many may differ a little: Fisher's sum, after Brown (1975).
        fisher = -2 * np.log(each).sum(axis=0) / CLASS_INFLATION
        together = np.maximum(chdtrc(2 * len(each) / CLASS_INFLATION, fisher), TINY)
        return combined([*each, together], [*[1] * len(each), len(each) / 9])

    def by_output(self, shapes: Shapes) -> list[np.ndarray]:
        statistics, left = squares_by_column(self.scores(shapes)).T, self._whitened_left(shapes)
        return [self._tested(left, shapes.concentration, *each) for each in enumerate(statistics)]

    def of_output(self, shapes: Shapes, output: int, statistic: np.ndarray) -> np.ndarray:
        return self._tested(self._whitened_left(shapes), shapes.concentration, output, statistic)

    def _whitened_left(self, shapes: Shapes) -> Block:
        if isinstance(shapes.left, np.ndarray):
            return self.controls.whitened(shapes.left)
        if self.rows.clusters is None:
            return shapes.left
        # Rows of the right length give a cluster too small a sum. Unprojected ones err high.
        return scaled_rows(shapes.raw, np.sqrt(self._kept[:, 0]))

    def _tested(
        self, left: Block, concentration: float, output: int, statistic: np.ndarray
    ) -> np.ndarray:
        rows, is_single = self.rows, left.shape[-1] == 1
        observed = self._observed(left, output, rows)
        expected = scaled_rows(left, self._spread[..., output])
        if rows.covariance is None and rows.clusters is not None:
            shared = self._intraclass_correlation[..., output]
            parts = (
                scaled(expected, np.sqrt(1 - shared)),
                scaled(rows.by_cluster(expected), np.sqrt(shared)),
            )
            is_dense = isinstance(expected, np.ndarray)
            expected = np.concatenate(parts, axis=-2) if is_dense else sparse.vstack(parts)
        elif is_single and rows.are_alike:
            statistic = statistic * self._as_student(statistic / (sum_of_squares(expected) + TINY))

        def by_sandwich(units: Rows, summands: Block) -> np.ndarray:
            if is_single and not units.are_independent:
                return _sandwich_t(statistic, summands, self._information(left, units))
            return _tail(statistic, sum_of_squares(summands), summands, concentration)

        # Whitened rows outnumber the rows, so their own squares are not the whole diagonal.
        diagonal = sum_of_squares(observed) if rows.covariance is None else None
        # The expected spread allows for skew, and the observed one for unequal variance.
        p_value = _tail(statistic, diagonal, expected, concentration)
        if not self.trusts_variances:
            p_value = np.maximum(p_value, by_sandwich(rows, observed))
        if rows.few_groups is not None and isinstance(left, np.ndarray):
            groups = rows.by_few_groups
            by_group = self._observed(left, output, groups)
            differ = _differ(by_group, self._information(left, groups), sum_of_squares(observed))
            p_value = np.maximum(p_value, differ * by_sandwich(groups, by_group))
        return p_value

    def _observed(self, left: Block, output: int, rows: Rows) -> Block:
        """Each cluster's scores, restored for what the random effects have fitted of its rows."""
        observed = rows.by_cluster(scaled_rows(left, self.hc2[..., output]))
        if rows.covariance is None:
            return observed
        roots = np.sqrt(self.controls.by_weight(np.ones((left.shape[-2], 1))))
        some, draws = roots * left[..., :_MOST_CALIBRATED], rows.covariance.null_draws
        each = np.moveaxis(some, -1, 0)
        seen = sum(sum_of_squares(rows.by_cluster(scaled_rows(draws, x))) for x in each)
        kept = np.clip(seen / (sum_of_squares(some) + TINY), 1 - MOST_LEVERAGE, 1)
        return scaled(observed, kept**-0.5)

    def _information(self, left: np.ndarray, rows: Rows) -> np.ndarray:
        """Each cluster's share of it, for each shape."""
        squares = rows.by_cluster(self.controls.by_weight(left**2))
        return squares / (_sums(squares) + TINY)

    def _as_student(self, square: np.ndarray) -> np.ndarray:
        """An effect inflates the variance that it is judged by. This undoes that to first order."""
        freedom = np.maximum(self.rows.count - self.controls.freedom, LEAST_FREEDOM)
        return 1 + (np.minimum(square, freedom) - 3) / (2 * freedom)


def _sums(columns: np.ndarray) -> np.ndarray:
    return columns.sum(axis=-2, keepdims=True)


def _differ(scores: np.ndarray, information: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Whether groups' scores scatter more than their rows explain, as in Cochran's (1954) Q."""
    scatter = sum_of_squares(scores - information * _sums(scores))
    concentration = squares_by_column(information).mean(axis=-1)
    freedom = scores.shape[-1] * np.maximum(1 / (concentration + TINY) - 1, 1)
    expected = variance * (1 - concentration) + TINY
    return chdtrc(freedom, freedom * scatter / expected) < HETEROGENEITY_LEVEL


def _sandwich_t(statistic: np.ndarray, summands: np.ndarray, information: np.ndarray) -> np.ndarray:
    """Student's t with the CR2 variance and degrees of freedom of Bell and McCaffrey (2002)."""
    leverage = np.minimum(information, 1 - 1e-9)
    variance = _sums((summands - leverage * _sums(summands)) ** 2 / (1 - leverage))[..., 0, 0]
    each = leverage**2 / (1 - leverage)
    freedom = 1 / (_sums(leverage**2 + each * (_sums(each) - each))[..., 0, 0] + TINY)
    return np.maximum(2 * stdtr(freedom, -np.sqrt(statistic / (variance + math.sqrt(TINY)))), TINY)


def _tail(
    statistic: np.ndarray, diagonal: np.ndarray | None, summands: Block, concentration: float = 1
) -> np.ndarray:
    """For the squared length of a sum of independent rows, with these rows' covariance.

    Less its `diagonal`, the rows' own squares, it is a U-statistic (Chen and Qin 2010). That is
    matched to a chi-square by three cumulants (Zhang 2005). Without a diagonal, the sum is normal.
    """
    rows, width = summands.shape[-2:]
    trace = sum_of_squares(summands)
    is_defined, trace = trace > math.sqrt(TINY), np.maximum(trace, math.sqrt(TINY))
    freedom, chi_square = np.ones(()), statistic / trace
    if width > 1:
        across = transposed(summands)
        gram = scaled(across @ summands if rows >= width else summands @ across, 1 / trace)
        # A sparse matrix's cube would fill the memory. Its stand-in is exact for a diagonal one.
        is_dense = isinstance(gram, np.ndarray)
        cubes = np.vecdot(gram @ gram, gram) if is_dense else squares_by_row(gram) ** 1.5
        squares, cubes = concentration * sum_of_squares(gram), concentration**2 * cubes.sum(axis=-1)
        freedom, variance, centre = squares**3 / (cubes**2 + TINY), 2 * squares, trace
        if diagonal is not None:
            own = squares_by_row(summands) / trace[..., None]
            variance, centre = 2 * (squares - np.vecdot(own, own)), diagonal
        is_defined &= variance >= 1e-9
        spread = np.sqrt(2 * freedom / np.maximum(variance, 1e-9))
        chi_square = np.maximum(freedom + (statistic - centre) / trace * spread, 0)
    return np.where(is_defined, np.maximum(chdtrc(freedom, chi_square), TINY), 1)[()]
