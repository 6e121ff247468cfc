"""What the tests know of the rows: their weights, and how they depend on each other."""

from collections.abc import Callable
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
    likelihood_ratio,
)
from rfbias.inference.residual.matrices import (
    TINY,
    Block,
    by_column,
    of_length_one,
    squares_between,
)
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.random_effects import RandomEffect, random_effects
from rfbias.tables.blocks import are_few, blocks, dealt
from rfbias.tables.dataset import MIN_GROUPS, Dataset

FEWEST_CLUSTERS, FEWEST_DEALT = 100, 30
"""Blocks for the sandwich; and for folds, where they must be too large to be filled in."""
MATCHED_RATIO, MATCHED_LEVEL = 0.5, 0.001
"""Sets are matched if their means vary under half as much as chance would have them, and surely."""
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
    """Codes of the rows that share a fold."""
    covariance: Covariance | None = None
    few_groups: np.ndarray | None = None
    """Too few to be the clusters always. They are, for an effect that differs among them."""
    are_matched: bool = False
    are_known_by_design: bool = False
    """Whether the groups are matched sets, or have one value of the target each."""

    @classmethod
    def of(cls, dataset: Dataset, observed: np.ndarray) -> Rows:
        """With a first guess at their covariance."""
        target, groups = dataset.target, dataset.groups
        clusters, together = (blocks(dataset, count) for count in (FEWEST_CLUSTERS, FEWEST_DEALT))
        rows = cls(dataset.rows, target.weights, target.is_certain, clusters, together)
        parts = list(map(first_guess, random_effects(dataset)))
        if clusters is not None and are_few(clusters):
            rows = replace(rows, clusters=None)
        if groups is None:
            return rows._with(parts)
        if are_few(groups) and groups.max() + 1 >= MIN_GROUPS:
            rows = replace(rows, few_groups=groups)
        fields = [part for part in parts[1:] if not part.effect.is_nested]
        if groups.max() + 1 == dataset.rows:
            return replace(rows, clusters=rows.clusters if fields else None)._with(fields)
        if all(len(np.unique(groups + 1j * output)) == groups.max() + 1 for output in observed.T):
            # Whitening would weigh contrasts within groups, where the target has none.
            return replace(rows, clusters=groups, are_known_by_design=True)._with(fields)
        if target.entry is not None and not are_few(groups):
            # A subject's later rows exist only if it outlived the earlier, so none may be mixed.
            return rows._with(fields)
        if are_matched(groups, observed):
            # Only contrasts within a set say anything, as if the sets differed without bound.
            matched = replace(rows, are_matched=True, are_known_by_design=True)
            return matched._with([parts[0]._replace(variance=MOST_VARIANCE)])
        return rows._with(parts)

    def _with(self, parts: list[Part]) -> Rows:
        return replace(self, covariance=Covariance(tuple(parts), self.weights) if parts else None)

    def fitted(self, residuals: np.ndarray, controls: Projection, last: Rows) -> Rows:
        """With the covariance that these residuals show. The search starts from the `last`."""
        known = {part.effect: part for part in last.parts}
        start = [known.get(part.effect, part) for part in self.parts]
        return self._with(
            estimated(start, *self._fit(residuals, controls)) if residuals.any() else []
        )

    def evidence(
        self, is_asked: Callable[[RandomEffect], bool], residuals: np.ndarray, controls: Projection
    ) -> float:
        """The likelihood-ratio statistic for some of the random effects."""
        others = [part for part in self.parts if not is_asked(part.effect)]
        if len(others) == len(self.parts) or not residuals.any():
            return 0
        return likelihood_ratio([*self.parts], others, *self._fit(residuals, controls))

    def _fit(self, residuals: np.ndarray, controls: Projection) -> tuple[np.ndarray, np.ndarray]:
        nodes = sum(part.effect.loadings.shape[1] for part in self.parts)
        axes = controls.joined().axes[0][:, : max(_MOST_RESTRICTED_CELLS // nodes, 1)]
        return of_length_one(residuals[:, residuals.any(axis=0)]), np.linalg.qr(axes)[0]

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

    @cached_property
    def by_few_groups(self) -> Rows:
        return replace(self, clusters=self.few_groups, few_groups=None)

    def weighted(self, values: np.ndarray) -> np.ndarray:
        """Rows are the last axis."""
        return values if self.weights is None else self.weights * values

    def projection(self) -> Projection:
        return Projection.of(self.count, self.weights, self.covariance)

    def by_cluster(self, block: Block) -> Block:
        """Sums that are independent of each other, of rows as they are or whitened."""
        if self.clusters is None:
            return block
        summing = self._summing[block.shape[-2] > self.count]
        return (
            by_column(summing.dot, block)
            if isinstance(block, np.ndarray)
            else (summing @ block).tocsr()
        )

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
    def _summing(self) -> list[sparse.csc_array]:
        """For the rows, and for the rows and the nodes."""
        return [
            sparse.csc_array((np.ones(len(units)), units, np.arange(len(units) + 1)))
            for units in (self._units[: self.count], self._units)
        ]

    def dealt(self, hands: int) -> np.ndarray:
        """Each row's hand in a fixed shuffle. A block stays together, if there are enough."""
        units = self.dealt_together
        units = np.arange(self.count) if units is None or units.max() + 1 < hands else units
        return dealt(units, hands)


def are_matched(groups: np.ndarray, observed: np.ndarray) -> bool:
    """By the lower tail of Fisher's F."""
    if not 0 < groups.max() < len(groups) - 1:
        return False
    between = squares_between(groups, of_length_one(observed)).mean()
    freedom = groups.max(), len(groups) - groups.max() - 1
    ratio = between / freedom[0] / (max(1 - between, TINY) / freedom[1])
    return bool(ratio < MATCHED_RATIO and fdtr(*freedom, ratio) < MATCHED_LEVEL)
