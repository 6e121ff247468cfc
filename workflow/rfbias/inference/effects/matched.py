"""The conditional likelihood of matched sets, with any number of cases in each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfbias.inference.residual.families import Classes
from rfbias.inference.residual.matrices import TINY, sums_by


@dataclass(frozen=True)
class Matched(Classes):
    """Each row's mean is its chance to be a case, given how many its set has."""

    sets: np.ndarray

    def likelihood(self, predictor: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        loss, chances = 0.0, np.zeros_like(predictor)
        for rows, cases in self._alike:
            logs = predictor[rows, 0]
            before, after = (np.array([*_sums(each, cases)]) for each in (logs, logs[::-1]))
            whole = before[-1, cases]
            # The other cases are shared between the rows before this one and the rows after it.
            others = before[:-1, :cases] + after[-2::-1, cases - 1 :: -1]
            chances[rows, 0] = np.exp(logs + np.logaddexp.reduce(others, axis=1) - whole)
            loss += self.weights[rows[0]] @ (whole - (self.observed[rows, 0] * logs).sum(axis=0))
        return loss, self.observed - chances, (chances * (1 - chances)).clip(0)

    @cached_property
    def weights(self) -> np.ndarray:
        return (np.bincount(self.sets, super().weights) / np.bincount(self.sets))[self.sets]

    @cached_property
    def _alike(self) -> list[tuple[np.ndarray, int]]:
        """For each size and number of cases: the rows, as places in a set by sets."""
        sizes, cases = np.bincount(self.sets), np.bincount(self.sets, self.observed[:, 0])
        order, starts = np.argsort(self.sets, kind="stable"), sizes.cumsum() - sizes
        return [
            (order[starts[(sizes == size) & (cases == count)] + np.arange(size)[:, None]], count)
            for size, count in np.unique([sizes, cases.astype(int)], axis=1).T
            if count
        ]

    def curvature(
        self, predictor: np.ndarray, variances: np.ndarray, design: np.ndarray
    ) -> np.ndarray:
        """By Hájek's (1964) approximation, with the factor that makes it exact for pairs."""
        parts = variances / (sums_by(self.sets, variances) + TINY)[self.sets]
        spread = 1 - sums_by(self.sets, parts**2)[self.sets]
        centred = design - sums_by(self.sets, parts * design)[self.sets]
        return variances * centred / np.maximum(spread, 1 / 2)

    def skew(self, residuals: np.ndarray) -> None:
        return None


def _sums(logs: np.ndarray, cases: int) -> Iterator[np.ndarray]:
    """Among no row, the first, the first two...: the log of the summed odds of all ways to choose
    0, 1, ... cases (Gail et al. 1981). Each is numbers of cases by sets.
    """
    sums = np.full((cases + 1, logs.shape[1]), -np.inf)
    sums[0] = 0
    yield sums
    for row in logs:
        sums = np.vstack([sums[:1], np.logaddexp(sums[1:], sums[:-1] + row)])
        yield sums
