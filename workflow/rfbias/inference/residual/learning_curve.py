"""Does an addition outlast better fits? What two fits both miss shrinks as they get more rows."""

import math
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

REACH_UNIT = 30
"""The reach is the logarithm of the rows, counted in units of so many."""
UNLEARNT = 0.05
"""So much of the covariance that the trees removed is taken to be left, whatever the fall."""
DISTRUST = 10
"""A row counts half where the fits disagree by 1 / DISTRUST of the variance that they leave."""
CONTRAST = 0.3
"""The share of the mean weight that every row loses, so that doubtful rows count against it."""
SETTLED = 5
"""From this z statistic on, the second half of the rows would change no verdict."""


@dataclass(frozen=True)
class Guesses:
    """Of a direction and the target, from the other variables. Each is fitted when first needed."""

    learners: Learners
    direction: np.ndarray
    multiplier: np.ndarray
    """A function of the other variables, by which the direction's slope varies."""
    target: np.ndarray
    controls: list[Block]
    straight: list[Block]
    pool: list[int]
    """The variables that the trees may use."""
    levels: Projection
    """On the controls of many levels. The test takes those out exactly, which no fold's fit does,
    so trees see more only if they do within the levels."""

    @cached_property
    def _ridges(self) -> np.ndarray:
        """The direction and the target, by the two ridges, by folds, by rows."""
        ridge, both = self.learners.ridge, np.array([self.direction, self.target])
        return np.stack(
            [ridge(both, self.straight, CLOSELY), ridge(both, self.controls, ROUGHLY)], 1
        )

    @cached_property
    def by_ridge(self) -> list[np.ndarray]:
        return list(map(self.learners.held_out, self._ridges[0]))

    @cached_property
    def _stumps(self) -> Boosted:
        return self.learners.trees(self.direction, self.pool, STUMPS)

    @cached_property
    def additive(self) -> list[np.ndarray]:
        return [*self.by_ridge, self._stumps.guess]

    @cached_property
    def by_trees(self) -> list[np.ndarray]:
        """Trees that see the additive guesses can split a sum or a ratio at a threshold."""
        further = [*self._ridges[0], self._stumps.by_fold]
        on_guesses = self.learners.trees(self.direction, self.pool, ON_GUESSES, further)
        return [self.learners.trees(self.direction, self.pool, DEEP).guess, on_guesses.guess]

    @cached_property
    def best(self) -> np.ndarray:
        return _stacked(self.direction, [*self.additive, *self.by_trees])

    @cached_property
    def target_by_ridge(self) -> list[np.ndarray]:
        return list(map(self.learners.held_out, self._ridges[1]))

    @cached_property
    def target_by_trees(self) -> np.ndarray:
        return self.learners.trees(self.target, self.pool, DEEP).guess

    def importances(self) -> dict[int, float]:
        """Each variable's permutation importance to the direction, on rows that were held out."""
        parts = self.learners.trees(self.direction, self.pool, DEEP, with_parts=True).parts
        centred = self.direction - self.direction.mean()
        found = {self.pool[at]: float(part @ centred) for at, part in sorted(parts.items())}
        return {variable: each for variable, each in found.items() if each > 0}

    def left(self) -> np.ndarray:
        """The direction and the target, each freed of both best guesses."""
        of_target = _stacked(self.target, [*self.target_by_ridge, self.target_by_trees])
        return self._freed(self.best, of_target, link_correction(as_columns(self.best)))

    def left_by_ridge(self) -> np.ndarray:
        of_target = _stacked(self.target, self.target_by_ridge)
        return self._freed(_stacked(self.direction, self.by_ridge), of_target)

    def _freed(self, guess: np.ndarray, of_target: np.ndarray, *further: Block) -> np.ndarray:
        guesses = as_columns(guess, of_target, self.multiplier, self.multiplier * guess)
        fit = self.learners.problem.rows.projection().extended(guesses, *further)
        return fit.residuals(np.array([self.direction, self.target]).T).T

    def trees_see_more(self) -> bool:
        """Whether they find something that ridge misses, in the direction and the target alike."""
        fit = self._on(*self.by_ridge)
        if not any(
            helps(each, self.direction, fit) for each in (self.additive[-1], *self.by_trees)
        ):
            return False
        by_ridge = self.multiplier * _stacked(self.direction, self.by_ridge)
        fit = self._on(by_ridge, *self.target_by_ridge)
        return helps(self.multiplier * self.best, self.target, fit, SOMEWHAT)

    def trees_see_more_of_target(self) -> bool:
        return helps(self.target_by_trees, self.target, self._on(*self.target_by_ridge))

    def _on(self, *guesses: np.ndarray) -> Projection:
        return self.levels.extended(as_columns(*guesses))


def _stacked(values: np.ndarray, guesses: list[np.ndarray]) -> np.ndarray:
    """Breiman's (1996) stacked regression."""
    columns = as_columns(*guesses)
    return columns @ nnls(columns, values - values.mean())[0]


def reach(rows: int) -> float:
    """How many times its fall from half the rows to all is taken to be left of a fit's error.

    An error that falls as rows ** -r has 1 / (2 ** r - 1) times its fall left. The reach grows
    without bound, so it comes to cover any rate, and is at least that of a linear model.
    """
    return max(math.log(rows / REACH_UNIT), 1)


def lasting_deviate(full: Guesses, own_share: np.ndarray) -> float:
    """The z statistic of the residuals' covariance, once extrapolated to endless rows.

    `own_share` is what the direction has learnt from each row's own target.
    """
    rows, left, guesses = full.learners.problem.rows, full.left(), [*full.by_trees]

    def sides(each: np.ndarray) -> np.ndarray:
        return np.array([full.multiplier * each[0] - own_share, each[1]])

    now, by_ridge, before = sides(left), sides(full.left_by_ridge()), []
    for half in (0, 1):
        smaller = replace(full, learners=replace(full.learners, half=half))
        before.append(sides(smaller.left()))
        guesses += smaller.by_trees
        weights = np.array([_trust(full, left[0], guesses), np.ones(rows.count)])
        a, c, *b = (_products(weights * each, rows).sum() for each in (now, by_ridge, *before))
        bias = reach(rows.count) * max(np.mean(b) - a, 0) + UNLEARNT * max(c - a, 0)
        z = deviate(weights * now, rows, bias)
        if abs(z) > SETTLED:
            break
    return z


def _trust(full: Guesses, left: np.ndarray, guesses: list[np.ndarray]) -> np.ndarray:
    """Rows on which the fits agree hold little of their error."""
    doubt = ((np.array(guesses) - (full.direction - left)) ** 2).mean(axis=0)
    trust = 1 / (1 + DISTRUST * doubt / (left.var() + TINY))
    evidence = (full.multiplier * left) ** 2
    return trust - CONTRAST * (trust @ evidence) / (evidence.sum() + TINY)


def deviate(sides: np.ndarray, rows: Rows, bias: float = 0) -> float:
    summands = rows.by_cluster(_products(sides, rows))
    return (summands.sum() - bias) / (np.linalg.norm(summands) + TINY)


def _products(sides: np.ndarray, rows: Rows) -> np.ndarray:
    metric = rows.projection()
    return metric.by_weight(metric.whitened(sides.T).prod(axis=1, keepdims=True))
