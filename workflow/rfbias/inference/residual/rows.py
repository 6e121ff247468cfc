"""What the tests know of the rows: their weights, and how they depend on each other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import fdtr

from rfbias.inference.residual.covariance import (
    MOST_VARIANCE,
    Covariance,
    Part,
    estimated,
    first_guess,
)
from rfbias.inference.residual.matrices import Block, of_length_one, sum_of_squares, sums_by
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.random_effects import random_effects
from rfbias.streams import stream
from rfbias.tables.blocks import are_few, blocks
from rfbias.tables.dataset import Dataset

FEWEST_CLUSTERS, FEWEST_DEALT = 100, 30
"""Blocks for the sandwich; and for folds, where they must be too large to be filled in."""
MATCHED_RATIO, MATCHED_LEVEL = 0.5, 0.001
"""Sets are matched if their means vary under half as much as chance would have them, and surely."""
WITHOUT_VARIATION = 0.02
"""With a smaller share of its variance within groups, the target belongs to the group."""
_MOST_RESTRICTED_CELLS = 30_000
"""Controls x nodes in the restricted likelihood."""


@dataclass(frozen=True)
class Rows:
    count: int
    weights: np.ndarray | None = None
    is_certain: np.ndarray | None = None
    """In a weighted sample, the rows whose weight does not depend on their target."""
    clusters: np.ndarray | None = None
    """Codes of the rows that may depend on each other more than the covariance says."""
    dealt_together: np.ndarray | None = None
    covariance: Covariance | None = None
    are_matched: bool = False
    are_known_by_design: bool = False
    """Whether the groups are matched sets, or have one value of the target each."""

    @classmethod
    def of(cls, dataset: Dataset, observed: np.ndarray) -> Rows:
        """With a first guess at their covariance."""
        target, groups = dataset.target, dataset.groups
        units = (blocks(dataset, fewest) for fewest in (FEWEST_CLUSTERS, FEWEST_DEALT))
        rows = cls(dataset.rows, target.weights, target.is_certain, *units)
        parts = list(map(first_guess, random_effects(dataset)))
        if groups is None or groups.max() + 1 == dataset.rows:
            return rows._with([p for p in parts if p.shape])
        ratio, within = _variance_ratio(groups, observed)
        freedom = groups.max(), dataset.rows - groups.max() - 1
        if ratio < MATCHED_RATIO and fdtr(*freedom, ratio) < MATCHED_LEVEL:
            # Only contrasts within a set say anything, as if the sets differed without bound.
            matched = replace(
                rows,
                clusters=None if are_few(groups) else groups,
                are_matched=True,
                are_known_by_design=True,
            )
            return matched._with([parts[0]._replace(variance=MOST_VARIANCE)])
        if within < WITHOUT_VARIATION and len(np.unique(observed[:, 0])) <= groups.max() + 1:
            # Whitening would weigh contrasts within groups, where there is nothing to see.
            return replace(rows, clusters=groups, are_known_by_design=True)._with(
                [p for p in parts[1:] if not p.effect.is_nested]
            )
        has_only_few = rows.clusters is groups and are_few(groups)
        return replace(rows, clusters=None if has_only_few else rows.clusters)._with(parts)

    def _with(self, parts: list[Part]) -> Rows:
        return replace(self, covariance=Covariance(tuple(parts), self.weights) if parts else None)

    def fitted(self, residuals: np.ndarray, controls: Projection, last: Rows) -> Rows:
        """With the covariance that these residuals show. The search starts from the `last`."""
        if self.covariance is None or self.are_matched:
            return self
        known = {part.effect: part for part in last.parts}
        start = [known.get(part.effect, part) for part in self.parts]
        most = max(_MOST_RESTRICTED_CELLS // self.covariance.loadings.shape[1], 1)
        axes = np.linalg.qr(controls.joined().axes[0][:, :most])[0]
        varying = residuals[:, residuals.any(axis=0)]
        return self._with(estimated(start, of_length_one(varying), axes) if varying.size else [])

    @property
    def parts(self) -> tuple[Part, ...]:
        return () if self.covariance is None else self.covariance.parts

    @property
    def are_independent(self) -> bool:
        return self.clusters is None and self.covariance is None

    @property
    def are_alike(self) -> bool:
        """Independent, and of one weight."""
        return self.are_independent and self.weights is None

    def weighted(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else self.weights * values

    def projection(self) -> Projection:
        return Projection.of(self.count, self.weights, self.covariance)

    def by_cluster(self, block: Block) -> Block:
        """Sums that are independent of each other, of rows as they are or whitened."""
        if self.clusters is None:
            return block
        if isinstance(block, np.ndarray):
            return sums_by(self._units[: len(block)], block)
        return self._summing @ block

    @cached_property
    def _units(self) -> np.ndarray:
        """A node counts with the cluster of its rows, or alone if they are in several."""
        assert self.clusters is not None
        if self.covariance is None:
            return self.clusters
        units, nodes = [self.clusters], self.clusters.max() + 1
        for part in self.parts:
            nearest = part.effect.loadings.argmax(axis=1)
            own = np.zeros(part.effect.loadings.shape[1], np.int64)
            own[nearest] = self.clusters
            strays = np.bincount(nearest, own[nearest] != self.clusters, len(own))
            is_shared = 2 * strays > np.bincount(nearest, minlength=len(own))
            units.append(np.where(is_shared, nodes + is_shared.cumsum() - 1, own))
            nodes += is_shared.sum()
        return np.concatenate(units)

    @cached_property
    def _summing(self) -> sparse.csr_array:
        return sparse.csr_array((np.ones(self.count), (self.clusters, np.arange(self.count))))

    def dealt(self, hands: int) -> np.ndarray:
        """Each row's hand in a fixed shuffle. A block stays together, if there are enough."""
        units = self.dealt_together
        units = np.arange(self.count) if units is None or units.max() + 1 < hands else units
        return stream(0, "folds").permutation(units.max() + 1)[units] % hands


def _variance_ratio(groups: np.ndarray, observed: np.ndarray) -> tuple[float, float]:
    """Fisher's F for the groups, and the share of the variance that lies within them."""
    values, sizes = of_length_one(observed), np.bincount(groups)
    between = sum_of_squares(sums_by(groups, values) / np.sqrt(sizes)[:, None]) / values.shape[1]
    within = max(1 - between, 1e-12)
    return between / max(len(sizes) - 1, 1) / (within / (len(groups) - len(sizes))), within
