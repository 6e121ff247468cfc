"""The covariance among rows, as in a linear mixed model: independent noise plus random effects.

With loadings Z, and R the whitening of the nodes' values, Henderson's (1975) equations predict
those values from a column x as u = (Z'Z + R'R)^-1 Z'x. The inverse covariance takes x to x - Zu,
and x - Zu stacked on Ru has the length of x whitened.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
lazy from scipy.optimize import minimize
lazy from scipy.sparse.linalg import SuperLU, splu

from rfbias.inference.residual.matrices import TINY, by_column, scaled_rows
from rfbias.inference.residual.random_effects import LONGEST_RANGE, RandomEffect
from rfbias.streams import stream

LEAST_VARIANCE, MOST_VARIANCE = 1e-5, 1e4
"""Of a random effect, in units of the noise's."""
NIL = 1
"""A part with a smaller likelihood-ratio statistic is within a standard error of 0."""
NULL_DRAWS = 32
_CLOSE_ENOUGH = 0.005
"""In deviance."""


class Part(NamedTuple):
    effect: RandomEffect
    variance: float
    shape: tuple[float, ...] = ()

    def whitening(self) -> sparse.csr_array:
        return _whitening(self.effect, *self.shape) / np.sqrt(self.variance)


_whitening = lru_cache(maxsize=16)(RandomEffect.whitening)


@dataclass(frozen=True, eq=False)
class Covariance:
    """Scaled so that a row has variance 1."""

    parts: tuple[Part, ...]
    weights: np.ndarray | None = None

    @cached_property
    def loadings(self) -> sparse.csr_array:
        return sparse.hstack([part.effect.loadings for part in self.parts], format="csr")

    @cached_property
    def _summing(self) -> sparse.csc_array:
        return (
            self.loadings if self.weights is None else scaled_rows(self.loadings, self.weights)
        ).T

    @cached_property
    def _whitening(self) -> sparse.csr_array:
        return sparse.block_diag([part.whitening() for part in self.parts], format="csr")

    @cached_property
    def _equations(self) -> SuperLU:
        return _factorised(self._summing @ self.loadings, self._whitening, "MMD_AT_PLUS_A")

    @property
    def precision(self) -> float:
        """Of the noise."""
        return 1 + sum(part.variance for part in self.parts)

    def inverse(self, columns: np.ndarray) -> np.ndarray:
        return self.precision * (columns - by_column(self._explained, columns))

    def whitened(self, columns: np.ndarray) -> np.ndarray:
        """The rows, and then the nodes."""
        return np.sqrt(self.precision) * by_column(self._whitened, columns)

    def _explained(self, columns: np.ndarray) -> np.ndarray:
        return self.loadings @ self._equations.solve(self._summing @ columns)

    def _whitened(self, columns: np.ndarray) -> np.ndarray:
        values = self._equations.solve(self._summing @ columns)
        return np.vstack([columns - self.loadings @ values, self._whitening @ values])

    @cached_property
    def null_draws(self) -> np.ndarray:
        """Columns with this covariance, once whitened. Their squares sum to the variances."""
        rows, nodes = self.loadings.shape
        signs = stream(0, "null draws").choice([-1.0, 1.0], (rows + nodes, NULL_DRAWS))
        roots = np.ones((rows, 1)) if self.weights is None else np.sqrt(self.weights)[:, None]
        of_rows, of_nodes = signs[:rows] / roots, signs[rows:]
        values = self._equations.solve(self._summing @ of_rows - self._whitening.T @ of_nodes)
        draws = [roots * (of_rows - self.loadings @ values), of_nodes + self._whitening @ values]
        return np.vstack(draws) / np.sqrt(NULL_DRAWS)


def _factorised(gram: sparse.sparray, whitening: sparse.csr_array, order: str) -> SuperLU:
    """SuperLU's settings for a matrix that is symmetric and positive definite."""
    matrix = sparse.csc_array(gram + whitening.T @ whitening)
    return splu(matrix, order, diag_pivot_thresh=0, options={"SymmetricMode": True})


def first_guess(effect: RandomEffect) -> Part:
    if effect.distances is None or effect.is_broad:
        return Part(effect, 1)
    return Part(effect, 1, (np.sqrt(effect.shortest_range / 4), 0.3))


def estimated(start: list[Part], residuals: np.ndarray, controls: np.ndarray) -> list[Part]:
    """By restricted maximum likelihood (Patterson and Thompson 1971), without what is nil.

    `controls` are orthonormal. All the outputs of the residuals share one covariance.
    """
    parts, deviance = _best(start, residuals, controls)
    while parts:
        # Only the part that is missed least is tried without, as the others must then adapt.
        rest = [parts[:at] + parts[at + 1 :] for at in range(len(parts))]
        likeliest = min(rest, key=lambda each: restricted_deviance(each, residuals, controls)(each))
        fewer, without = _best(likeliest, residuals, controls, holds_shapes=True)
        if without - deviance >= NIL:
            break
        parts, deviance = fewer, without
    return parts


def likelihood_ratio(
    parts: list[Part], fewer: list[Part], residuals: np.ndarray, controls: np.ndarray
) -> float:
    whole = restricted_deviance(parts, residuals, controls)(parts)
    return _best(fewer, residuals, controls)[1] - whole


def _best(
    start: list[Part], residuals: np.ndarray, controls: np.ndarray, holds_shapes: bool = False
) -> tuple[list[Part], float]:
    deviance = restricted_deviance(start, residuals, controls)
    if not start:
        return [], deviance([])
    first, bounds, is_free = [], [], [bool(part.shape) and not holds_shapes for part in start]
    for part, has_shape in zip(start, is_free, strict=True):
        first.append(np.log(part.variance))
        bounds.append(np.log([LEAST_VARIANCE, MOST_VARIANCE]))
        if has_shape:
            first += [np.log(part.shape[0]), part.shape[1]]
            bounds += [np.log([part.effect.shortest_range, LONGEST_RANGE]), np.array([0, 2])]

    def parts_at(point: np.ndarray) -> list[Part]:
        values = iter(point.tolist())
        return [
            Part(part.effect, np.exp(next(values)),
                 (np.exp(next(values)), next(values)) if has_shape else part.shape)
            for part, has_shape in zip(start, is_free, strict=True)
        ]  # fmt: skip

    # The first step is as long as the gradient. L-BFGS-B stalls where a variance is near 0.
    offset, unit = deviance(start), np.sqrt(len(residuals))
    best = minimize(
        lambda point: (deviance(parts_at(point)) - offset) / unit, first, method="SLSQP",
        bounds=bounds, options={"eps": 1e-4, "ftol": _CLOSE_ENOUGH / unit, "maxiter": 40},
    )  # fmt: skip
    return parts_at(best.x), offset + best.fun * unit


def restricted_deviance(
    like: list[Part], residuals: np.ndarray, controls: np.ndarray
) -> Callable[[list[Part]], float]:
    """Minus twice the restricted log-likelihood, less a constant, with the scale profiled out.

    It is a function of parts with the same random effects as those `like` them.
    """
    both, (rows, width) = np.hstack([controls, residuals]), controls.shape
    plain = both.T @ both
    if like:
        # Finding an order that keeps the factors sparse takes longer than factorising.
        first = Covariance(tuple(like))
        order = np.argsort(first._equations.perm_c)
        loadings = first.loadings[:, order]
        sums, gram = loadings.T @ both, loadings.T @ loadings

    def deviance(parts: list[Part]) -> float:
        products, log_volume = plain, 0.0
        if parts:
            whitening = Covariance(tuple(parts))._whitening
            equations = _factorised(gram, whitening[:, order], "NATURAL")
            products = plain - sums.T @ equations.solve(sums)
            log_volume = np.log(np.abs(equations.U.diagonal()) / whitening.diagonal() ** 2).sum()
        own, mixed = products[:width, :width], products[:width, width:]
        squares = products.diagonal()[width:] - (mixed * np.linalg.solve(own, mixed)).sum(axis=0)
        log_volume += np.linalg.slogdet(own)[1]
        return float(np.mean(log_volume + (rows - width) * np.log(np.abs(squares) + TINY)))

    return deviance
