"""How much rows of one cluster resemble each other. That harms a test only if both sides do."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.special import fdtrc, ndtri

from rfbias.inference.residual.matrices import indicators, of_length_one
from rfbias.inference.residual.projection import Projection
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense, mid_ranks

TARGET_LEVEL, COLUMN_LEVEL = 0.002, 0.01
MATERIAL = 0.15
"""A rise in a test's variance by this share takes false alarms from 5% to about 7%."""


@dataclass(frozen=True)
class Scores:
    """Rows by centred ranks of length 1."""

    target: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset) -> Scores:
        outputs = islice(dataset.target.outputs(), 8)
        return cls(_ranks(map(dense, outputs)), _ranks(dataset.codes))

    @cached_property
    def beyond_target(self) -> np.ndarray:
        """A column that clusters only because the target does has no clusters of its own."""
        return Projection.of(len(self.target)).extended(self.target).residuals(self.columns)

    def within(self, groups: np.ndarray) -> Scores:
        means = Projection.of(len(groups)).extended(indicators(groups))
        return Scores(means.residuals(self.target), means.residuals(self.columns))


@dataclass(frozen=True)
class Clustering:
    shares: np.ndarray
    """For each column, the intraclass correlation."""
    p_values: np.ndarray
    size: float
    """Of the cluster that a typical row is in."""

    @classmethod
    def of(cls, codes: np.ndarray, scores: np.ndarray) -> Clustering:
        rows, clusters = len(codes), codes.max() + 1
        between = ((indicators(codes).T @ scores) ** 2).sum(axis=0)
        within = np.maximum((scores**2).sum(axis=0) - between, 1e-12) / (rows - clusters)
        ratio = between / (clusters - 1) / within
        shares = np.maximum(ratio - 1, 0) / (np.maximum(ratio - 1, 0) + rows / clusters)
        size = (np.bincount(codes) ** 2).sum() / rows
        return cls(shares, fdtrc(clusters - 1, rows - clusters, ratio), size)

    def shown(self, level: float) -> np.ndarray:
        """The shares that chance cannot explain among this many columns, and else 0."""
        return np.where(self.p_values < level / len(self.shares), self.shares, 0)


def target_share(
    codes: np.ndarray, scores: Scores, *explained: np.ndarray, tries: int = 1
) -> float:
    """How far the target clusters, beyond these columns' effects."""
    left = Projection.of(len(codes)).extended(*explained).residuals(scores.target)
    shown = Clustering.of(codes, left).shown(TARGET_LEVEL / tries)
    return float((shown * (_likeness_of_pairs(codes, left) > -ndtri(TARGET_LEVEL / tries))).max())


def _likeness_of_pairs(codes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A normal deviate. Unlike the F ratio, it is not raised when small clusters vary more."""
    first, second, fourth = (
        np.array([np.bincount(codes, column**power) for column in scores.T]) for power in (1, 2, 4)
    )
    variance = 2 * np.maximum(second**2 - fourth, 0).sum(axis=1)
    return (first**2 - second).sum(axis=1) / np.sqrt(variance + 1e-300)


def misled(columns: Clustering, share_of_target: float) -> np.ndarray:
    """The columns whose tests would surely be too bold if the clusters were ignored."""
    return (columns.size - 1) * share_of_target * columns.shown(COLUMN_LEVEL) >= MATERIAL


def touched(columns: Clustering, share_of_target: float) -> np.ndarray:
    """Those whose tests might be."""
    return (columns.p_values < 0.3) & (
        (columns.size - 1) * share_of_target * columns.shares >= MATERIAL / 3
    )


def inflation(columns: Clustering, share_of_target: float) -> np.ndarray:
    """A test's variance with twice Moulton's rise. Clear clusters may reach further than seen."""
    rise = 2 * (columns.size - 1) * share_of_target * columns.shares
    return np.where(misled(columns, share_of_target), np.inf, 1 + rise)


def _ranks(codes: Iterable[np.ndarray]) -> np.ndarray:
    return of_length_one(np.array(list(map(mid_ranks, codes))).T)
