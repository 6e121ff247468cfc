"""Fit the target on given directions: least squares, logistic, or Cox's model for times."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rfbias.inference.residual.matrices import weighted_sums
from rfbias.inference.residual.projection import Projection
from rfbias.tables.target import Target, cumulative_hazard

Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""From an index to the loss, the residuals and their variances. Only the loss is weighted."""

_PRIOR_VARIANCE = 10
"""Of a log odds ratio per standard deviation. It keeps classes that separate from diverging."""
_LEAST_VARIANCE = 1e-4
_CLOSE_ENOUGH = 0.005
"""In standard errors of a slope."""


def fit(
    target: Target, projection: Projection, guess: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The index, the residuals and their variances, each rows by outputs. A `guess` saves steps."""
    rows = len(target.values)
    if target.kind == "numbers":
        values = (target.values - target.values.mean())[:, None]
        residuals = replace(projection, factors=()).residuals(values)
        return values - residuals, residuals, np.ones((rows, 1))

    # The rows that were all kept count in full against the prior.
    weights = np.ones(rows) if target.weights is None else target.weights / target.weights.min()
    likelihood = (_logistic if target.has_classes else _cox)(target, weights)
    outputs = target.classes if target.classes > 2 else 1
    index = np.zeros((rows, outputs)) if guess is None else guess
    index = _best_index(likelihood, projection.joined().blocks[0], index, weights[:, None])
    _, residuals, variances = likelihood(index)
    if target.kind == "grades":
        trend = target.trend()
        shares = np.eye(outputs)[target.labels] - residuals
        spread = np.maximum(shares @ trend**2 - (shares @ trend) ** 2, 0)
        residuals = np.column_stack([residuals, residuals @ trend])
        variances = np.column_stack([variances, spread])
    return index, residuals, variances


def _best_index(
    likelihood: Likelihood, axes: np.ndarray, guess: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """L-BFGS, in coordinates in which the loss near the guess curves alike in all directions."""
    # Imported late, as a target of numbers does without it.
    from scipy.optimize import minimize

    rows, outputs = guess.shape
    precision = np.r_[1e-6, np.full(axes.shape[1] - 1, 1 / _PRIOR_VARIANCE)][:, None] / rows
    start = axes.T @ (weights * guess) / weights.mean()
    variances = weights * likelihood(weighted_sums(axes, start))[2] + _LEAST_VARIANCE
    weighted = np.multiply(axes, np.sqrt(variances.mean(axis=1, keepdims=True)), dtype=np.float32)
    curvature = weighted.T @ weighted + np.diag(precision[:, 0])
    whitening = np.linalg.inv(np.linalg.cholesky(curvature)).T
    scales = np.sqrt(variances.mean() / variances.mean(axis=0))

    def slopes_at(flat: np.ndarray) -> np.ndarray:
        return start + whitening @ flat.reshape(-1, outputs) * scales

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = slopes_at(flat)
        loss, residuals, _ = likelihood(weighted_sums(axes, slopes))
        gradient = whitening.T @ (precision * slopes - axes.T @ (weights * residuals)) * scales
        return loss + (precision * slopes**2).sum() / 2, gradient.ravel()

    limits = {"maxiter": 100, "ftol": 1e-3 / rows, "gtol": _CLOSE_ENOUGH}
    best = minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=limits)
    return weighted_sums(axes, slopes_at(best.x))


def _logistic(target: Target, weights: np.ndarray) -> Likelihood:
    is_binary = target.classes == 2
    truth = target.values[:, None] if is_binary else np.eye(target.classes)[:, target.labels].T
    truth = np.asfortranarray(truth)

    def likelihood(index: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        index = index.clip(-200, 200)
        odds = np.exp(index)
        total = odds.sum(axis=1, keepdims=True) + is_binary
        shares = odds / total
        loss = weights @ (np.log(total[:, 0]) - (truth * index).sum(axis=1))
        return loss, truth - shares, shares * (1 - shares)

    return likelihood


def _cox(target: Target, weights: np.ndarray) -> Likelihood:
    """The partial likelihood, with Efron's rule for ties. The residuals are the martingale ones."""
    assert target.times is not None
    moments, events = np.unique(target.times[0], return_inverse=True)[1], target.times[1]

    def likelihood(index: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        risk = np.exp(index[:, 0].clip(-200, 200))
        hazard, log_at_risk = cumulative_hazard(moments, events, risk, weights)
        expected = (risk * hazard)[:, None]
        return log_at_risk - (weights * events) @ np.log(risk), events[:, None] - expected, expected

    return likelihood
