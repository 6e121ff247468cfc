"""Designs whose Shapley shares are known exactly. Each gives X, y and those shares."""

from collections.abc import Callable
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

Drawn = tuple[pd.DataFrame, np.ndarray, np.ndarray]


def linear_shares(covariance: np.ndarray, slopes: np.ndarray, noise: float) -> np.ndarray:
    """By every subset, for normal columns."""
    count, with_target = len(slopes), covariance @ slopes

    def explained(*subset: int) -> float:
        at = list(subset)
        return with_target[at] @ np.linalg.solve(covariance[np.ix_(at, at)], with_target[at])

    shares = np.zeros(count)
    for own in range(count):
        for size in range(count):
            for others in combinations([v for v in range(count) if v != own], size):
                gain = explained(*others, own) - explained(*others)
                shares[own] += gain / (count * comb(count - 1, size))
    return shares / (slopes @ with_target + noise)


def _frame(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x")


def _linear(
    rng: np.random.Generator, rows: int, covariance: np.ndarray, slopes: np.ndarray, noise: float
) -> Drawn:
    X = rng.multivariate_normal(np.zeros(len(slopes)), covariance, rows)
    y = X @ slopes + noise**0.5 * rng.normal(size=rows)
    return _frame(X), y, linear_shares(covariance, slopes, noise)


def levels(rng: np.random.Generator, rows: int) -> Drawn:
    """Factors of 2, 5, 20 and 60 levels and a normal explain 10% each. Three columns are noise."""
    X = _frame(rng.normal(size=(rows, 2))).set_axis(["normal", "noise"], axis=1)
    signal = X["normal"].to_numpy()
    for count in (2, 5, 20, 60):
        codes, effects = rng.integers(count, size=rows), rng.normal(size=count)
        X[f"factor{count}"] = pd.Categorical(codes)
        signal = signal + ((effects - effects.mean()) / effects.std())[codes]
    for count in (2, 60):
        X[f"noise{count}"] = pd.Categorical(rng.integers(count, size=rows))
    y = signal + 5**0.5 * rng.normal(size=rows)
    return X, y, np.where(X.columns.str.startswith("noise"), 0, 0.1)


def halving(rng: np.random.Generator, rows: int) -> Drawn:
    shares = np.array([32, 16, 8, 4, 2, 1, 0, 0]) / 100
    return _linear(rng, rows, np.eye(8), np.sqrt(shares), 1 - shares.sum())


def correlated(rng: np.random.Generator, rows: int) -> Drawn:
    covariance = np.eye(8)
    covariance[:4, :4] = 0.8 + 0.2 * np.eye(4)
    return _linear(rng, rows, covariance, np.array([1, 0.5, 0, 0, 1, 0.5, 0, 0]), 1.5)


def interaction(rng: np.random.Generator, rows: int) -> Drawn:
    X = rng.normal(size=(rows, 8))
    y = X[:, 0] * X[:, 1] + rng.normal(size=rows)
    return _frame(X), y, np.array([0.25, 0.25, 0, 0, 0, 0, 0, 0])


DESIGNS: dict[str, Callable[[np.random.Generator, int], Drawn]] = {
    design.__name__: design for design in (levels, halving, correlated, interaction)
}
