"""What the tests know of the rows: their weights, and which of them depend on each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rfbias.inference.residual.matrices import (
    Block,
    indicators,
    of_length_one,
    squares_by_column,
    sums_by,
)
from rfbias.inference.residual.projection import NEGLIGIBLE, Projection
from rfbias.inference.residual.terms import Term
from rfbias.streams import stream
from rfbias.tables.series import Series


@dataclass(frozen=True)
class Rows:
    count: int
    weights: np.ndarray | None = None
    is_certain: np.ndarray | None = None
    """In a weighted sample, the rows whose weight does not depend on their target."""
    clusters: np.ndarray | None = None
    """Codes of the rows that may depend on each other."""
    within: np.ndarray | None = None
    """Codes of groups whose means are held fixed."""
    series: Series | None = None

    @property
    def are_alike(self) -> bool:
        """Independent, and of one weight."""
        return self.clusters is None and self.weights is None

    def weighted(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else self.weights * values

    def projection(self) -> Projection:
        groups = [] if self.within is None else [indicators(self.within)]
        return Projection.of(self.count, self.weights).extended(*groups)

    def by_cluster(self, block: Block) -> Block:
        """Sums that are independent of each other."""
        if self.clusters is None:
            return block
        if isinstance(block, np.ndarray):
            return sums_by(self.clusters, block)
        return self._summing @ block

    @cached_property
    def _summing(self) -> sparse.csr_array:
        return sparse.csr_array((np.ones(self.count), (self.clusters, np.arange(self.count))))

    def dealt(self, hands: int) -> np.ndarray:
        """Each row's hand in a fixed shuffle. A cluster stays together."""
        units = np.arange(self.count) if self.clusters is None else self.clusters
        return stream(0, "folds").permutation(units.max() + 1)[units] % hands

    def with_previous(self, block: Block) -> list[Block]:
        """A control, and in a series its last value too."""
        return [block] if self.series is None else [block, self.series.lagged(block, 1)]

    def past(self, block: Block) -> list[Block]:
        return [] if self.series is None else self.series.past(block)

    def history(self, term: Term) -> list[Block]:
        """In a series, a variable's recent past."""
        if self.series is None:
            return []
        further = term.trend if term.trend.size else term.control
        past = self.past(further) if isinstance(further, np.ndarray) else []
        return [self.series.lagged(term.control, 1), *past]

    def tested(self, term: Term) -> Block:
        """A variable's shapes, each of length 1. In a series, what is new in them."""
        shapes = term.tested
        if self.series is None or not isinstance(shapes, np.ndarray):
            return shapes
        # Ranks leap where a series sets a record, so its trend is the values themselves.
        shapes = np.hstack([term.trend, shapes[:, term.trend.shape[1] :]])
        new = Projection.of(self.count).extended(*self.history(term)).residuals(shapes)
        return np.where(squares_by_column(new) > 10 * NEGLIGIBLE, of_length_one(new), 0)
