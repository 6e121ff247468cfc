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
    scaled_rows,
    squares_by_row,
    sum_of_squares,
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
        return 1 - np.minimum(self.controls.leverage, MOST_LEVERAGE)[:, None]

    @cached_property
    def hc2(self) -> np.ndarray:
        """Weighted, and of the size that they had before the fit (MacKinnon and White 1985).

        A cluster's mean is restored by its own leverage, as in Bell and McCaffrey's (2002) CR2.
        """
        restored, rows = self.controls.by_weight(self._whitened) / np.sqrt(self._kept), self.rows
        if rows.clusters is None or rows.covariance is not None:
            return restored
        sizes = np.bincount(rows.clusters)[:, None]
        shared = np.sum([squares_by_row(rows.by_cluster(b)) for b in self.controls.blocks], axis=0)
        leverage = shared[:, None] / sizes
        whole = rows.by_cluster(self.weighted) / np.sqrt(1 - np.minimum(leverage, MOST_LEVERAGE))
        lacking = np.where(sizes > 1, (whole - rows.by_cluster(restored)) / sizes, 0)
        return restored + lacking[rows.clusters]

    @cached_property
    def expected(self) -> np.ndarray:
        """The family's variances, weighted, times the dispersion that the residuals show."""
        by_weight, rows, weighted = (
            self.controls.by_weight,
            self.rows,
            self.controls.by_weight(self._whitened),
        )
        nodes = (0, len(weighted) - rows.count), (0, 0)
        variances, squares = (
            by_weight(np.pad(self.variances, nodes, "mean")),
            (weighted**2).sum(axis=0),
        )
        if (is_certain := rows.is_certain) is not None and is_certain.any():
            # A weighted square has the weight twice. The second is known only for certain rows.
            usual = squares / ((weighted * self._whitened).sum(axis=0) + TINY)
            is_certain = np.pad(is_certain[:, None], nodes)
            variances = np.where(is_certain, by_weight(variances), variances * usual)
        # Whitening spreads the rows' degrees of freedom over the nodes too.
        filled = max(1 - nodes[0][1] / self._kept.sum(), 1 / rows.count)
        dispersion = squares / (filled * (self._kept * variances).sum(axis=0) + TINY)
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
            (self.rows.by_cluster(x) ** 2).sum(axis=0) - (x**2).sum(axis=0)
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
        return shapes.raw.T @ self.weighted

    def p_value(self, shapes: Shapes) -> float:
        if not shapes.width:
            return 1.0
        statistics = (self.scores(shapes) ** 2).sum(axis=0)
        each = [self.of_output(shapes, *entry) for entry in enumerate(statistics)]
        if len(each) == 1:
            return each[0]
        # One class may stand out, or many may differ a little: Fisher's sum, after Brown (1975).
        fisher = -2 * np.log(each).sum() / CLASS_INFLATION
        together = max(chdtrc(2 * len(each) / CLASS_INFLATION, fisher), TINY)
        return combined([*each, together], [*[1] * len(each), len(each) / 9])

    def of_output(self, shapes: Shapes, output: int, statistic: float) -> float:
        left, rows = shapes.left, self.rows
        if isinstance(left, np.ndarray):
            left = self.controls.whitened(left)
        elif rows.clusters is not None:
            # Rows of the right length give a cluster too small a sum. Unprojected ones err high.
            left = scaled_rows(shapes.raw, np.sqrt(self._kept[:, 0]))
        observed = self._observed(left, output, rows)
        expected = scaled_rows(left, self._spread[:, output])
        if rows.covariance is None and rows.clusters is not None:
            shared = self._intraclass_correlation[output]
            parts = expected * math.sqrt(1 - shared), rows.by_cluster(expected) * shared**0.5
            expected = (
                np.vstack(parts) if isinstance(expected, np.ndarray) else sparse.vstack(parts)
            )
        elif shapes.width == 1 and rows.are_alike:
            statistic *= self._as_student(statistic / (sum_of_squares(expected) + TINY))
        # Whitened rows outnumber the rows, so their own squares are not the whole diagonal.
        diagonal = sum_of_squares(observed) if rows.covariance is None else None
        # The expected spread allows for skew, and the observed one for unequal variance.
        p_values = [_tail(statistic, diagonal, expected, shapes.concentration)]
        sandwiches = [] if self.trusts_variances else [(rows, observed)]
        if rows.few_groups is not None and isinstance(left, np.ndarray):
            by_group = self._observed(left, output, rows.by_few_groups)
            if _differ(
                by_group, self._information(left, rows.by_few_groups), sum_of_squares(observed)
            ):
                sandwiches.append((rows.by_few_groups, by_group))
        for units, summands in sandwiches:
            if shapes.width == 1 and not units.are_independent:
                p_values.append(_sandwich_t(statistic, summands, self._information(left, units)))
            else:
                p_values.append(
                    _tail(statistic, sum_of_squares(summands), summands, shapes.concentration)
                )
        return max(p_values)

    def _observed(self, left: Block, output: int, rows: Rows) -> Block:
        """Each cluster's scores, restored for what the random effects have fitted of its rows."""
        observed = rows.by_cluster(scaled_rows(left, self.hc2[:, output]))
        if rows.covariance is None:
            return observed
        roots = np.sqrt(self.controls.by_weight(np.ones((len(left), 1))))
        some, draws = roots * left[:, :_MOST_CALIBRATED], rows.covariance.null_draws
        seen = sum(sum_of_squares(rows.by_cluster(draws * each[:, None])) for each in some.T)
        return observed / np.clip(seen / (sum_of_squares(some) + TINY), 1 - MOST_LEVERAGE, 1) ** 0.5

    def _information(self, left: np.ndarray, rows: Rows) -> np.ndarray:
        """Each cluster's share of it, for each shape."""
        squares = rows.by_cluster(self.controls.by_weight(left**2))
        return squares / (squares.sum(axis=0) + TINY)

    def _as_student(self, square: float) -> float:
        """An effect inflates the variance that it is judged by. This undoes that to first order."""
        freedom = max(self.rows.count - self.controls.freedom, LEAST_FREEDOM)
        return 1 + (min(square, freedom) - 3) / (2 * freedom)


def _differ(scores: np.ndarray, information: np.ndarray, variance: float) -> bool:
    """Whether groups' scores scatter more than their rows explain, as in Cochran's (1954) Q."""
    scatter = sum_of_squares(scores - information * scores.sum(axis=0))
    concentration = (information**2).sum(axis=0).mean()
    freedom = scores.shape[1] * max(1 / (concentration + TINY) - 1, 1)
    expected = variance * (1 - concentration) + TINY
    return bool(chdtrc(freedom, freedom * scatter / expected) < HETEROGENEITY_LEVEL)


def _sandwich_t(statistic: float, summands: np.ndarray, information: np.ndarray) -> float:
    """Student's t with the CR2 variance and degrees of freedom of Bell and McCaffrey (2002)."""
    summands, leverage = summands[:, 0], np.minimum(information[:, 0], 1 - 1e-9)
    variance = ((summands - leverage * summands.sum()) ** 2 / (1 - leverage)).sum()
    each = leverage**2 / (1 - leverage)
    freedom = 1 / (leverage @ leverage + each @ (each.sum() - each) + TINY)
    return max(2 * stdtr(freedom, -np.sqrt(statistic / (variance + math.sqrt(TINY)))), TINY)


def _tail(
    statistic: float, diagonal: float | None, summands: Block, concentration: float = 1
) -> float:
    """For the squared length of a sum of independent rows, with these rows' covariance.

    Less its `diagonal`, the rows' own squares, it is a U-statistic (Chen and Qin 2010). That is
    matched to a chi-square by three cumulants (Zhang 2005). Without a diagonal, the sum is normal.
    """
    rows, width = summands.shape
    if not (trace := sum_of_squares(summands)) > math.sqrt(TINY):
        return 1.0
    if width == 1:
        return max(chdtrc(1, statistic / trace), TINY)
    gram = (summands.T @ summands if rows >= width else summands @ summands.T) / trace
    own = np.zeros(1) if diagonal is None else squares_by_row(summands) / trace
    diagonal = trace if diagonal is None else diagonal
    # The cube of a sparse matrix would fill the memory. Its stand-in is exact for a diagonal one.
    is_dense = isinstance(gram, np.ndarray)
    cubes = np.vdot(gram @ gram, gram) if is_dense else (squares_by_row(gram) ** 1.5).sum()
    squares, cubes = concentration * sum_of_squares(gram), concentration**2 * cubes
    freedom, variance = squares**3 / cubes**2, 2 * (squares - own @ own)
    if variance < 1e-9:
        return 1.0
    chi_square = freedom + (statistic - diagonal) / trace * np.sqrt(2 * freedom / variance)
    return max(chdtrc(freedom, max(chi_square, 0)), TINY)
