"""Fit the target on given directions: least squares, logistic, or Cox's model for times."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from rfbias.tables.target import Target, cumulative_hazard

Fit = tuple[float, np.ndarray, np.ndarray]
"""The loss, the residuals (its slope, negated) and their variances."""

_PRIOR_VARIANCE = 10
"""Of a log odds ratio per standard deviation. It keeps classes that separate from diverging."""


def fit(target: Target, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fitted index, the residuals and their variances, each rows by outputs."""
    rows = len(axes)
    if target.kind == "numbers":
        values = (target.values - target.values.mean())[:, None]
        index = axes @ (axes.T @ values)
        return index, values - index, np.ones((rows, 1))

    likelihood = _logistic(target) if target.has_classes else _cox(target)
    outputs = target.classes if target.classes > 2 else 1
    directions = np.column_stack([np.ones(rows), axes * np.sqrt(rows)])
    precision = np.r_[1e-6, np.full(axes.shape[1], 1 / _PRIOR_VARIANCE)][:, None]

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = flat.reshape(-1, outputs)
        loss, residuals, _ = likelihood(directions @ slopes)
        gradient = precision * slopes - directions.T @ residuals
        return (loss + (precision * slopes**2).sum() / 2) / rows, gradient.ravel() / rows

    start, limits = np.zeros(directions.shape[1] * outputs), {"maxiter": 100, "ftol": 1e-3 / rows}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options=limits)
    index = directions @ best.x.reshape(-1, outputs)
    _, residuals, variances = likelihood(index)
    if target.kind == "grades":
        trend = target.trend()
        shares = np.eye(outputs)[target.labels] - residuals
        spread = np.maximum(shares @ trend**2 - (shares @ trend) ** 2, 0)
        residuals = np.column_stack([residuals, residuals @ trend])
        variances = np.column_stack([variances, spread])
    return index, residuals, variances


def _logistic(target: Target) -> Callable[[np.ndarray], Fit]:
    is_binary = target.classes == 2
    truth = target.values[:, None] if is_binary else np.eye(target.classes)[target.labels]

    def likelihood(index: np.ndarray) -> Fit:
        index = index.clip(-200, 200)
        odds = np.exp(index)
        total = odds.sum(axis=1, keepdims=True) + is_binary
        shares = odds / total
        return np.log(total).sum() - (truth * index).sum(), truth - shares, shares * (1 - shares)

    return likelihood


def _cox(target: Target) -> Callable[[np.ndarray], Fit]:
    """Breslow's partial likelihood. The residuals are the martingale ones."""
    assert target.times is not None
    moments, events = np.unique(target.times[0], return_inverse=True)[1], target.times[1]

    def likelihood(index: np.ndarray) -> Fit:
        risk = np.exp(index[:, 0].clip(-200, 200))
        hazard, at_risk = cumulative_hazard(moments, events, risk)
        expected = (risk * hazard)[:, None]
        return events @ np.log(at_risk / risk), events[:, None] - expected, expected

    return likelihood
