"""The kinds of target, each with its fit. No other part of the tests asks which kind it has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import kl_div, ndtri
lazy from scipy.optimize import minimize

from rfbias.inference.residual.drift import by_period, drift, drifting
from rfbias.inference.residual.matrices import (
    TINY,
    Block,
    by_storage,
    side_by_side,
    squares_by_column,
    weighted_sums,
)
from rfbias.inference.residual.projection import Projection
from rfbias.tables.ranks import dense, mid_ranks
from rfbias.tables.risk_sets import RiskSets
from rfbias.tables.target import Target, TargetKind

PRIOR_VARIANCE = 10
"""Of a log odds or hazard ratio per standard deviation. It keeps a perfect fit from diverging."""
LEVEL_VARIANCE = 1
"""Of such a ratio for one of many levels, whose few rows would otherwise be fitted exactly."""
ROUNDING = 1e-12
"""A smaller share of the target's squared error is none."""
_LEAST_VARIANCE = 1e-4
_CLOSE_ENOUGH = 0.005
"""In standard errors of a slope."""
_LEAST_GAIN = 0.03
"""Of a step, about in units of the log-likelihood."""
_MOST_STEPS = 100
_LARGEST_INDEX = 200


class Fit(NamedTuple):
    """Each is rows by outputs."""

    linear_predictor: np.ndarray
    residuals: np.ndarray
    variances: np.ndarray


@dataclass(frozen=True)
class Family(ABC):
    target: Target

    model: ClassVar[str]
    """Its name in a methods paragraph."""
    effect: ClassVar[str]
    """The name of a contrast of its linear predictor, or of the exponential of one."""
    has_dispersion: ClassVar[bool] = False
    """Whether the likelihood leaves the scale of the variances open."""
    is_linear: ClassVar[bool] = False
    """Whether least squares on further controls is the same as a refit."""
    knows_variance: ClassVar[bool] = False
    """Whether a row's variance follows from its mean, or is only known up to a factor."""
    fits_mean: ClassVar[bool] = True
    """Whether a better fit has smaller residuals."""

    @abstractmethod
    def fit(self, controls: Projection, start: np.ndarray | None = None) -> Fit:
        """`start` is the linear predictor of a model like it, and saves steps."""

    @abstractmethod
    def likelihood(self, predictor: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Minus the weighted log-likelihood, the residuals and their variances."""

    @cached_property
    def weights(self) -> np.ndarray:
        """In a table's sample, the rows that were all kept count in full against the prior."""
        weights = self.target.weights
        if weights is None or self.target.is_weighted_by_design:
            return self.target.case_weights
        return weights / weights.min()

    @property
    def noise(self) -> np.ndarray:
        """Each row's variance, as a multiple of the one that the likelihood gives."""
        return np.ones(len(self.observed))

    @property
    def events(self) -> float:
        """What limits the columns that a regression can take."""
        return len(self.observed)

    def curvature(
        self, predictor: np.ndarray, variances: np.ndarray, design: np.ndarray
    ) -> np.ndarray:
        """How fast each row's residual falls with each column's slope."""
        return variances * design

    def row_scores(
        self, predictor: np.ndarray, residuals: np.ndarray, design: np.ndarray
    ) -> np.ndarray:
        """Each row's part of the likelihood's gradient, for the sandwich."""
        return residuals * design

    def skew(self, residuals: np.ndarray) -> np.ndarray | None:
        """Each row's third cumulant over its variance, where that biases a regression's slopes."""
        return None

    def beside(self, blocks: list[Block]) -> Family:
        """The family to use with these columns."""
        return self

    @cached_property
    def observed(self) -> np.ndarray:
        """Rows by the numbers that stand for the target, one for each column of residuals."""
        return self.target.values[:, None]

    @property
    def summed(self) -> slice:
        """The outputs whose squared errors make up the target's."""
        return slice(None)

    @property
    def variances_hold(self) -> bool:
        """Whether, with no effect at all, a fit's variances are in the right proportions.

        Declared weights may depend on the target and on any column at once.
        """
        return not self.target.is_weighted_by_design

    def is_exact(self, residuals: np.ndarray) -> np.ndarray:
        """For each output, whether a fit with these residuals leaves nothing to explain."""
        return squares_by_column(residuals) <= ROUNDING * self._squares

    @cached_property
    def _squares(self) -> np.ndarray:
        return self.observed.var(axis=0) * len(self.observed)

    def scores(self, residuals: np.ndarray) -> np.ndarray:
        """What to test in their place if the rows are exchangeable, when any score is valid."""
        return residuals


class Numbers(Family):
    model = "least-squares model"
    effect = "difference"
    is_linear = has_dispersion = True

    @cached_property
    def observed(self) -> np.ndarray:
        values = self.target.near_unit_scale().values
        return (values - values.mean())[:, None]

    def fit(self, controls: Projection, start: np.ndarray | None = None) -> Fit:
        residuals = controls.residuals(self.observed)
        return Fit(self.observed - residuals, residuals, np.ones_like(residuals))

    def likelihood(self, predictor: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        residuals = self.observed - predictor
        return self.weights @ residuals[:, 0] ** 2 / 2, residuals, np.ones_like(residuals)

    def scores(self, residuals: np.ndarray) -> np.ndarray:
        """Van der Waerden's, which are safe from heavy tails."""
        return ndtri(mid_ranks(dense(residuals[:, 0].round(12))))[:, None]


class ByLikelihood(Family):
    """A family with a canonical link, so that its residuals are the likelihood's gradient."""

    def fit(self, controls: Projection, start: np.ndarray | None = None) -> Fit:
        zero = np.zeros_like(self.observed[:, self.summed])
        predictor = self._best(controls, zero if start is None else start)
        _, residuals, variances = self.likelihood(predictor)
        return Fit(predictor, residuals, variances * self.noise[:, None])

    def _best(self, controls: Projection, start: np.ndarray) -> np.ndarray:
        """L-BFGS, in coordinates in which the loss near the start curves alike everywhere."""
        (rows, outputs), weights = start.shape, self.weights[:, None]
        axes, absorbed = controls.joined().axes[0], controls.absorbed
        levels = sparse.csr_array((rows, 0)) if absorbed is None else absorbed.columns
        overlap = np.empty((0, axes.shape[1])) if controls.overlap is None else controls.overlap
        first_slopes, first_shifts = controls.coefficients(start)

        def predictor_of(slopes: np.ndarray, shifts: np.ndarray) -> np.ndarray:
            of_axes = weighted_sums(axes, slopes)
            return of_axes + levels @ shifts if len(shifts) else of_axes

        squares, summing = (levels**2).T, levels.T
        counts = np.bincount(levels.indices, minlength=levels.shape[1])
        level_precision = (squares.sum(axis=1) / counts / LEVEL_VARIANCE)[:, None]
        precision = weights / weights.sum() / PRIOR_VARIANCE
        variances = self.likelihood(predictor_of(first_slopes, first_shifts))[2]
        variances = weights * variances + precision + _LEAST_VARIANCE
        typical = variances.mean(axis=1, keepdims=True)
        weighted = np.multiply(axes, np.sqrt(typical), dtype=np.float32)
        curvature = weighted.T @ weighted + _LEAST_VARIANCE * np.eye(axes.shape[1])
        whitening = np.linalg.inv(np.linalg.cholesky(curvature)).T
        level_scales = 1 / np.sqrt(squares @ typical + level_precision + _LEAST_VARIANCE)
        scales = np.sqrt(variances.mean() / variances.mean(axis=0))

        def coefficients_at(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """A level's shift is taken at right angles to the axes, so that they do not compete."""
            slopes, shifts = np.split(flat.reshape(-1, outputs) * scales, [axes.shape[1]])
            shifts = level_scales * shifts
            return first_slopes + whitening @ slopes - overlap.T @ shifts, first_shifts + shifts

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, shifts = coefficients_at(flat)
            predictor = predictor_of(slopes, shifts)
            loss, residuals, _ = self.likelihood(predictor)
            centred = predictor - self.weights @ predictor / weights.sum()
            loss += ((precision * centred**2).sum() + (level_precision * shifts**2).sum()) / 2
            pull = precision * centred - weights * residuals
            of_axes = axes.T @ pull
            of_levels = summing @ pull - overlap @ of_axes + level_precision * shifts
            gradient = np.vstack([whitening.T @ of_axes, level_scales * of_levels])
            return loss, (gradient * scales).ravel()

        limits = {"maxiter": _MOST_STEPS, "ftol": _LEAST_GAIN / rows, "gtol": _CLOSE_ENOUGH}
        flat = np.zeros((axes.shape[1] + levels.shape[1]) * outputs)
        best = minimize(objective, flat, jac=True, method="L-BFGS-B", options=limits)
        return predictor_of(*coefficients_at(best.x))


class Classes(ByLikelihood):
    model = "logistic model"
    effect = "odds ratio"
    knows_variance = True

    @property
    def events(self) -> float:
        return len(self.observed) - int(np.bincount(self.target.labels).max())

    @cached_property
    def observed(self) -> np.ndarray:
        target = self.target
        labels = np.arange(target.classes) if target.classes > 2 else np.ones(1)
        return 1.0 * (target.values == labels[:, None]).T

    def likelihood(self, predictor: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        truth, predictor = self.observed[:, self.summed], _bounded(predictor)
        odds = np.exp(predictor)
        total = odds.sum(axis=1, keepdims=True) + (self.target.classes == 2)
        shares = odds / total
        loss = self.weights @ (np.log(total[:, 0]) - (truth * predictor).sum(axis=1))
        return loss, truth - shares, shares * (1 - shares)

    def skew(self, residuals: np.ndarray) -> np.ndarray | None:
        return 1 - 2 * (self.observed - residuals)

    def is_exact(self, residuals: np.ndarray) -> np.ndarray:
        """A class that is separated has only the prior's residuals (Albert and Anderson 1984)."""
        is_separated = np.abs(residuals[:, self.summed]).max(axis=0) < 0.5
        return np.r_[is_separated, is_separated.all()][: residuals.shape[1]]


class Grades(Classes):
    """Classes in order. A last output is the trend across them."""

    @cached_property
    def observed(self) -> np.ndarray:
        classes = Classes(self.target).observed
        return np.column_stack([classes, classes @ self.target.trend()])

    @property
    def summed(self) -> slice:
        return slice(-1)

    def fit(self, controls: Projection, start: np.ndarray | None = None) -> Fit:
        predictor, residuals, variances = super().fit(controls, start)
        trend, shares = self.target.trend(), self.observed[:, :-1] - residuals
        spread = np.maximum(shares @ trend**2 - (shares @ trend) ** 2, 0)
        residuals = np.column_stack([residuals, residuals @ trend])
        return Fit(predictor, residuals, np.column_stack([variances, spread]))


@dataclass(frozen=True)
class Times(ByLikelihood):
    """The partial likelihood, with Efron's rule for ties. The residuals are the martingale ones."""

    model = "proportional hazards model (Cox 1972)"
    effect = "hazard ratio"
    fits_mean = False

    drifting: np.ndarray | None = None
    """Columns whose hazard ratios change with time."""

    def beside(self, blocks: list[Block]) -> Times:
        rows = len(self.weights)
        columns = side_by_side(np.empty((rows, 0)), *by_storage(blocks)[0])
        weighted = (self.weights[:, None] * each for each in self._by_period(np.zeros(rows)))
        found = drifting(columns, *weighted)
        return replace(self, drifting=found) if found.size else self

    def fit(self, controls: Projection, start: np.ndarray | None = None) -> Fit:
        fit = super().fit(controls, start)
        if self.drifting is None:
            return fit
        explained = drift(self.drifting, *self._by_period(fit.linear_predictor[:, 0]), self.weights)
        return fit._replace(residuals=fit.residuals - explained[:, None])

    def _by_period(self, log_risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        risk = np.exp(_bounded(log_risk))
        return by_period(self._risk_sets, self._risk_sets.hazard(risk, self.weights), risk)

    @cached_property
    def _risk_sets(self) -> RiskSets:
        return self.target.risk_sets()

    def likelihood(self, predictor: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        events, log_risk = self._risk_sets.events, _bounded(predictor[:, 0])
        hazard = self._risk_sets.hazard(np.exp(log_risk), self.weights)
        expected = (np.exp(log_risk) * hazard.met)[:, None]
        loss = hazard.log_at_risk - (self.weights * events) @ log_risk
        return loss, events[:, None] - expected, expected

    @property
    def events(self) -> float:
        return self._risk_sets.events.sum()

    def curvature(
        self, predictor: np.ndarray, variances: np.ndarray, design: np.ndarray
    ) -> np.ndarray:
        return self._risk_sets.deviations(np.exp(_bounded(predictor[:, 0])), self.weights, design)[
            1
        ]

    def row_scores(
        self, predictor: np.ndarray, residuals: np.ndarray, design: np.ndarray
    ) -> np.ndarray:
        """Lin and Wei's (1989) score residuals."""
        risk = np.exp(_bounded(predictor[:, 0]))
        return np.subtract(*self._risk_sets.deviations(risk, self.weights, design))


class Counts(ByLikelihood):
    """Rates, as multiples of the overall one. The Poisson likelihood fits their mean whatever
    their variance (Gourieroux et al. 1984), and the tests take that from the residuals.
    """

    model = "Poisson model of the rate"
    effect = "rate ratio"
    has_dispersion = True

    @cached_property
    def observed(self) -> np.ndarray:
        rates = self.target.values
        return (rates / (np.average(rates, weights=self.target.weights) + TINY))[:, None]

    @cached_property
    def weights(self) -> np.ndarray:
        """Each row's expected count at the overall rate, so that the prior is weighed by counts."""
        assert self.target.exposure is not None
        weights = (
            np.ones(len(self.observed)) if self.target.weights is None else self.target.weights
        )
        return weights * (np.mean(self.target.values * self.target.exposure) + TINY)

    @property
    def variances_hold(self) -> bool:
        """Counts are often overdispersed, and the more so the larger they are."""
        return False

    @property
    def noise(self) -> np.ndarray:
        assert self.target.exposure is not None
        return self.target.exposure.mean() / self.target.exposure

    @property
    def events(self) -> float:
        return min(len(self.observed), self.weights.sum())

    def likelihood(self, predictor: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The loss is half the deviance, whose size does not grow with the counts."""
        expected = np.exp(_bounded(predictor))
        loss = self.weights @ kl_div(self.observed, expected)[:, 0]
        return loss, self.observed - expected, expected


def _bounded(predictor: np.ndarray) -> np.ndarray:
    return predictor.clip(-_LARGEST_INDEX, _LARGEST_INDEX)


FAMILIES: dict[TargetKind, type[Family]] = {
    "numbers": Numbers,
    "classes": Classes,
    "grades": Grades,
    "times": Times,
    "counts": Counts,
}
