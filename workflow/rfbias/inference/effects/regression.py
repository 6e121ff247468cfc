"""A family's regression on some columns, and intervals for sums of its slopes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rfbias.inference.intervals import CONFIDENCE
from rfbias.inference.residual.families import Family
from rfbias.inference.residual.matrices import TINY
from rfbias.inference.residual.rows import Rows

PRIOR_VARIANCE = 25
"""Of a log ratio for a level or a standard deviation. It keeps a separated level's finite."""
NO_PRIOR = 1e-6
"""A precision that only makes copied columns solvable."""
MOST_LEVERAGE = 0.9
_MOST_STEPS, _MOST_HALVINGS = 40, 20
_CLOSE_ENOUGH = 0.003
"""A step's squared length, in standard errors."""


class Contrasts(NamedTuple):
    """On the scale of the linear predictor. NaN where the other columns determine these."""

    values: np.ndarray
    margins: np.ndarray
    """Half of each interval."""


class Regression:
    """By maximum likelihood, as if the rows were independent. The first column is a constant.

    Many columns or few events inflate odds ratios, so those get Firth's (1993) penalty.
    """

    def __init__(self, family: Family, design: np.ndarray) -> None:
        self.family, self.design, weights = family, design, family.weights[:, None]
        self.prior = np.full(design.shape[1], NO_PRIOR if family.is_linear else 1 / PRIOR_VARIANCE)
        self.prior[0], self._penalties = NO_PRIOR, np.zeros_like(weights)
        self.penalty_pull = np.zeros(design.shape[1])
        self._move(np.zeros(design.shape[1]))
        for _ in range(1 if family.is_linear else _MOST_STEPS):
            curvature = family.curvature(self.predictor, self.variances, design)
            # The penalty acts as further rows, and curves the loss as they would.
            counts = weights + 2 * self._penalties
            self.information = design.T @ (counts * curvature) + np.diag(self.prior)
            inverse, by_row = np.linalg.inv(self.information), weights * self.residuals
            if (skew := family.skew(self.residuals)) is not None:
                leverage = weights * np.vecdot(curvature @ inverse, design)[:, None]
                self._penalties = weights.min() * leverage / 2
                self.penalty_pull = design.T @ (self._penalties * skew)[:, 0]
            pull = design.T @ by_row[:, 0] - self.prior * self.slopes + self.penalty_pull
            start, step, loss = self.slopes, inverse @ pull, self._loss()
            for halvings in range(_MOST_HALVINGS):
                self._move(start + step / 2**halvings)
                if self._loss() <= loss:
                    break
            if pull @ step < _CLOSE_ENOUGH or not self._loss() < loss:
                break

    def _move(self, slopes: np.ndarray) -> None:
        self.slopes, self.predictor = slopes, (self.design @ slopes)[:, None]
        self._misfit, self.residuals, self.variances = self.family.likelihood(self.predictor)

    def _loss(self) -> float:
        penalty = -2 * (self._penalties * np.log(self.roots)).sum()
        return self._misfit + penalty + self.prior @ self.slopes**2 / 2

    @property
    def roots(self) -> np.ndarray:
        """Of the rows' variances."""
        return np.sqrt(self.variances + 1e-12)


class Intervals:
    """The wider of the model's interval and the sandwich's, over each way to cluster the rows.

    With a covariance, the slopes take a step of Liang and Zeger's (1986) estimating equations.
    """

    def __init__(
        self,
        fit: Regression,
        rows: Rows,
        clusterings: list[np.ndarray | None],
        further: dict[int, np.ndarray],
    ) -> None:
        """`further` has, for some slopes, each row's influence beyond its score's."""
        family, whiten = fit.family, rows.projection().whitened
        self.slopes, self._prior, information = fit.slopes, fit.prior, fit.information
        design = whiten(family.curvature(fit.predictor, fit.variances, fit.design) / fit.roots)
        residuals, constant = whiten(fit.residuals / fit.roots), whiten(fit.roots)
        nodes = (0, len(design) - rows.count)
        weights = np.pad(family.weights, nodes, constant_values=family.weights.mean())[:, None]
        noise = np.pad(family.noise, nodes, constant_values=1)[:, None]
        scores = family.row_scores(fit.predictor, fit.residuals, fit.design)
        if rows.covariance is not None:
            information = design.T @ (weights * design) + np.diag(fit.prior)
            pull = design.T @ (weights * residuals)[:, 0] - fit.prior * fit.slopes
            step = np.linalg.solve(information, pull + fit.penalty_pull)
            self.slopes, residuals = fit.slopes + step, residuals - (design @ step)[:, None]
            scores = design * residuals
        self.inverse = np.linalg.inv(information)
        if further:
            scores[: rows.count] += np.array([*further.values()]).T @ information[[*further]]
        # Weights may go with the target, so only the least of them is sure to count.
        self._dispersion = (weights * noise)[: rows.count].min()
        if family.has_dispersion or rows.covariance is not None:
            freedom = max(rows.count - len(fit.prior) + fit.prior @ self.inverse.diagonal(), 1)
            self._dispersion *= (residuals**2 / noise).sum() / freedom
        self._spread = design * weights * np.sqrt(noise)
        self._sandwiches = []
        for clusters in clusterings:
            by = replace(rows, clusters=clusters)
            # The leverage of a cluster's mean, which is HC2's for a cluster of one row.
            sums = by.by_cluster(weights * constant * design)
            sizes = by.by_cluster(weights * constant**2)[:, 0] + TINY
            leverage = (np.vecdot(sums @ self.inverse, sums) / sizes).clip(0, MOST_LEVERAGE)
            totals = by.by_cluster(weights * scores) / np.sqrt(1 - leverage)[:, None]
            self._sandwiches.append((by, totals))

    def of(self, contrasts: np.ndarray) -> Contrasts:
        """`contrasts` is contrasts by slopes."""
        directions = self.inverse @ contrasts.T
        variances = np.vecdot(contrasts, directions.T).clip(0)
        shares = (self._spread @ directions) ** 2
        margins = _quantile(shares) * np.sqrt(self._dispersion * variances)
        for by, totals in self._sandwiches:
            error = np.linalg.norm(totals @ directions, axis=0)
            margins = np.maximum(margins, _quantile(np.asarray(by.by_cluster(shares))) * error)
        is_open = self._prior @ directions**2 <= variances / 2
        return Contrasts(*np.where(is_open, [contrasts @ self.slopes, margins], np.nan))


def _quantile(shares: np.ndarray) -> np.ndarray:
    """Student's, with Satterthwaite's (1946) degrees of freedom. `shares` are of the variance."""
    shares = shares / (shares.sum(axis=0) + TINY)
    freedom = 1 / np.maximum(np.vecdot(shares.T, shares.T), 1e-9) - 1
    return stdtrit(np.maximum(freedom, 1), (1 + CONFIDENCE) / 2)
