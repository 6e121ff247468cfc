"""Does an addition outlast better fits? What two fits both miss shrinks as they get more rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
lazy from scipy.optimize import nnls

from rfbias.forest.boosting import Boosted
from rfbias.inference.residual.learners import (
    CLOSELY,
    DEEP,
    ON_GUESSES,
    ROUGHLY,
    SOMEWHAT,
    STUMPS,
    Learners,
    as_columns,
    helps,
)
from rfbias.inference.residual.matrices import TINY, Block
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.rows import Rows
from rfbias.inference.residual.terms import link_correction

RATE = 0.4
"""The fits' squared error is taken to fall at least as fast as rows ** -RATE."""
REACH = 1 / (2**RATE - 1)
"""Then what is left of it is at most so many times its fall from half the rows to all."""
MOST_ERROR = 0.5
"""The share of a direction's variance that may be error, beside the share that trees removed."""
GAINS_LEFT = 2
"""So many times what the trees removed is taken to be left, if the fall allows it."""
DISTRUST = 30
"""A row counts half where the fits disagree by 1 / DISTRUST of the variance that they leave."""
SETTLED = 5
"""From this z statistic on, the second half of the rows would change no verdict."""


@dataclass(frozen=True)
class Guesses:
    """Of a direction and the target, from the other variables. Each is fitted when first needed."""

    learners: Learners
    direction: np.ndarray
    target: np.ndarray
    controls: list[Block]
    straight: list[Block]
    pool: list[int]
    """The variables that the trees may use."""
    levels: Projection
    """On the controls of many levels. The test takes those out exactly, which no fold's fit does,
    so trees see more only if they do within the levels."""

    @cached_property
    def by_ridge(self) -> list[np.ndarray]:
        return list(map(self.learners.held_out, self._ridges_by_fold))

    @cached_property
    def _ridges_by_fold(self) -> list[np.ndarray]:
        return self._ridges(self.direction)

    @cached_property
    def _stumps(self) -> Boosted:
        return self.learners.trees(self.direction, self.pool, STUMPS)

    @cached_property
    def deep(self) -> Boosted:
        return self.learners.trees(self.direction, self.pool, DEEP)

    @cached_property
    def additive(self) -> list[np.ndarray]:
        return [*self.by_ridge, self._stumps.guess]

    @cached_property
    def by_trees(self) -> list[np.ndarray]:
        """Trees that see the additive guesses can split a sum or a ratio at a threshold."""
        further = [*self._ridges_by_fold, self._stumps.by_fold]
        on_guesses = self.learners.trees(self.direction, self.pool, ON_GUESSES, further)
        return [self.deep.guess, on_guesses.guess]

    @cached_property
    def best(self) -> np.ndarray:
        return _stacked(self.direction, [*self.additive, *self.by_trees])

    @cached_property
    def target_by_ridge(self) -> list[np.ndarray]:
        return list(map(self.learners.held_out, self._ridges(self.target)))

    @cached_property
    def target_by_trees(self) -> np.ndarray:
        return self.learners.trees(self.target, self.pool, DEEP).guess

    def left(self) -> np.ndarray:
        """The direction and the target, each freed of both best guesses."""
        of_target = _stacked(self.target, [*self.target_by_ridge, self.target_by_trees])
        guesses = as_columns(self.best, of_target)
        fit = self.learners.problem.rows.projection().extended(
            guesses, link_correction(guesses[:, :1])
        )
        return fit.residuals(np.array([self.direction, self.target]).T).T

    def trees_see_more(self) -> bool:
        """Whether they find something that ridge misses, in the direction and the target alike."""
        fit = self._on(*self.by_ridge)
        if not any(
            helps(each, self.direction, fit) for each in (self.additive[-1], *self.by_trees)
        ):
            return False
        fit = self._on(_stacked(self.direction, self.by_ridge), *self.target_by_ridge)
        return helps(self.best, self.target, fit, SOMEWHAT)

    def trees_see_more_of_target(self) -> bool:
        return helps(self.target_by_trees, self.target, self._on(*self.target_by_ridge))

    def _ridges(self, values: np.ndarray) -> list[np.ndarray]:
        ridge = self.learners.ridge
        return [ridge(values, self.straight, CLOSELY), ridge(values, self.controls, ROUGHLY)]

    def _on(self, *guesses: np.ndarray) -> Projection:
        return self.levels.extended(as_columns(*guesses))


def _stacked(values: np.ndarray, guesses: list[np.ndarray]) -> np.ndarray:
    """Breiman's (1996) stacked regression."""
    columns = as_columns(*guesses)
    return columns @ nnls(columns, values - values.mean())[0]


def lasting_deviate(full: Guesses, own_share: np.ndarray) -> float:
    """The z statistic of the residuals' covariance, once extrapolated to endless rows.

    `own_share` is what the direction has learnt from each row's own target.
    """
    rows, left, guesses = full.learners.problem.rows, [full.left()], [*full.by_trees]
    by_ridge = (full.direction - _stacked(full.direction, full.by_ridge)).var()
    gain = max(1 - left[0][0].var() / (by_ridge + TINY), 0)
    for half in (0, 1):
        smaller = replace(full, learners=replace(full.learners, half=half))
        left, guesses = [*left, smaller.left()], guesses + smaller.by_trees
        doubt = ((np.array(guesses) - (full.direction - left[0][0])) ** 2).mean(axis=0)
        # Rows on which the fits agree hold little of their error, but may hold little evidence too.
        trust = 1 / (1 + DISTRUST * doubt / (left[0][0].var() + TINY))
        z = max(_extrapolated(np.array(left), own_share, w, gain, rows) for w in (1.0, trust))
        if abs(z) > SETTLED:
            break
    return z


def _extrapolated(
    left: np.ndarray,
    own_share: np.ndarray,
    trust: np.ndarray | float,
    gain: float,
    rows: Rows,
) -> float:
    """`left` is fits (on all rows, then on halves) by the direction and the target, by rows.

    `gain` is the share of the direction's variance beyond ridge that the trees remove.
    """
    now, *before = trust * (left[:, 0] - own_share) * left[:, 1]
    covariance, variances = rows.weighted(now).sum(), left[:, 0].var(axis=1)
    fall = rows.weighted(np.mean(before, axis=0)).sum() - covariance
    rise = max(variances[1:].mean() / (variances[0] + TINY) - 1, TINY)
    error = min(REACH * rise, MOST_ERROR + gain)
    # Where trees remove much, the direction may be all error, and then so is its covariance.
    least_bias = min(error, GAINS_LEFT * gain) * covariance
    return deviate(now, rows, max(error / rise * fall, least_bias, 0))


def deviate(products: np.ndarray, rows: Rows, bias: float = 0) -> float:
    summands = rows.by_cluster(rows.weighted(products)[:, None])
    return (summands.sum() - bias) / (np.linalg.norm(summands) + TINY)
