"""Monte Carlo intervals. Seeds are the independent unit: a forest's variables are dependent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

CONFIDENCE = 0.95
Z_95 = float(ndtri((1 + CONFIDENCE) / 2))


class Estimate(NamedTuple):
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def from_columns(cls, row: dict[str, float], name: str) -> Estimate:
        return cls(row[name], row[f"{name}_low"], row[f"{name}_high"])

    def as_columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def mean_interval(per_seed: np.ndarray, confidence: float = CONFIDENCE) -> Estimate:
    """Student's interval for a mean. One seed gives a value without an interval."""
    seeds = len(per_seed)
    if seeds < 2:
        return Estimate(*per_seed)
    return _around(per_seed.mean(), per_seed.std(ddof=1) / np.sqrt(seeds), seeds, confidence)


def share_interval(hits: np.ndarray, trials: np.ndarray) -> Estimate:
    """Wilson's interval for a share, given each seed's hits and trials.

    A seed is worth between one and all of its trials. How many is read from the scatter
    between seeds, and discounted when there are too few seeds to trust that scatter.
    """
    hits, trials = hits[trials > 0], trials[trials > 0]
    seeds, total = len(trials), trials.sum()
    if seeds == 0:
        return Estimate()
    share = hits.sum() / total
    z, size = Z_95, seeds
    if seeds > 1 and 0 < share < 1:
        variance = seeds * np.var(hits - share * trials, ddof=1) / total**2
        variance *= (_t_quantile(seeds, CONFIDENCE) / z) ** 2
        size = max(seeds, share * (1 - share) / max(variance, share * (1 - share) / total))
    centre = share + z**2 / (2 * size)
    reach = z * np.sqrt(share * (1 - share) / size + z**2 / (4 * size**2))
    low, high = np.array([centre - reach, centre + reach]) / (1 + z**2 / size)
    return Estimate(share, float(np.clip(low, 0, share)), float(np.clip(high, share, 1)))


def left_out(statistic: Callable[[np.ndarray], np.ndarray], per_seed: np.ndarray) -> np.ndarray:
    """A smooth function of sums over seeds: on all of them, and then without each.

    `statistic` maps a stack of such sums to one number each.
    """
    total = per_seed.sum(axis=0, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.concatenate([statistic(total), statistic(total - per_seed)])


def jackknife_around(values: np.ndarray, confidence: float = CONFIDENCE) -> Estimate:
    """The interval that follows from `left_out`'s values."""
    value, seeds = values[0], len(values) - 1
    if not np.isfinite(value):
        return Estimate()
    if not np.isfinite(values).all():
        return Estimate(value)
    return _around(value, np.sqrt((seeds - 1) * values[1:].var()), seeds, confidence)


def _around(value: float, error: float, seeds: int, confidence: float) -> Estimate:
    reach = _t_quantile(seeds, confidence) * error
    return Estimate(value, value - reach, value + reach)


def _t_quantile(seeds: int, confidence: float) -> float:
    return stdtrit(seeds - 1, (1 + confidence) / 2)
