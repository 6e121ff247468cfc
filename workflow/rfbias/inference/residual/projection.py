"""Take out of columns whatever some controls explain by least squares, weighted if the rows are."""

from dataclasses import dataclass, replace

import numpy as np

from rfbias.inference.residual.matrices import side_by_side, squares_by_row, sums_by, weighted_sums

_NEGLIGIBLE = 1e-9
_SWEEPS = 8
_CELLS_WORTH_SHARING = 300_000


@dataclass(frozen=True)
class Projection:
    blocks: tuple[np.ndarray, ...]
    """Rows by orthonormal directions, the constant first. Extensions share a large first one."""
    factors: tuple[np.ndarray, ...]
    """Codes whose levels' means are taken out too, without writing out their indicators."""
    leverage: np.ndarray
    """The share of each row's own noise that the fit takes away."""
    weights: np.ndarray | None = None
    """Of the rows, with a mean of 1. Lengths and right angles are then taken with them."""

    @classmethod
    def of(cls, rows: int, *factors: np.ndarray, weights: np.ndarray | None = None) -> Projection:
        every = factors or [np.zeros(rows, int)]
        leverage = np.sum([1 / np.bincount(codes, weights)[codes] for codes in every], axis=0)
        leverage *= 1 if weights is None else weights
        return cls((np.full((rows, 1), rows**-0.5),), factors, leverage, weights)

    @property
    def directions(self) -> int:
        """Beside the constant."""
        return sum(block.shape[1] for block in self.blocks) - 1

    def weighted(self, columns: np.ndarray) -> np.ndarray:
        return columns if self.weights is None else columns * self.weights[:, None]

    def orthonormal(self, columns: np.ndarray) -> np.ndarray:
        """Directions that span the columns, the longest first."""
        lengths, turn = np.linalg.eigh(columns.T @ self.weighted(columns))
        kept = slice(lengths.searchsorted(_NEGLIGIBLE), None)
        return weighted_sums(columns, (turn[:, kept] / np.sqrt(lengths[kept]))[:, ::-1].copy())

    def residuals(self, values: np.ndarray) -> np.ndarray:
        for codes in self.factors * (1 if len(self.factors) == 1 else _SWEEPS):
            sizes = np.bincount(codes, self.weights)[:, None]
            values = values - (sums_by(codes, self.weighted(values)) / sizes)[codes]
        for axes in self.blocks:
            fitted = weighted_sums(axes, axes.T @ self.weighted(values))
            values = np.subtract(values, fitted, out=fitted)
        return values

    def extended(self, *controls: np.ndarray) -> Projection:
        """Controls are of length 1 or less, so that what little is left of one can be dropped."""
        if not any(control.size for control in controls):
            return self
        new = self.orthonormal(self.residuals(side_by_side(*controls)))
        shared = int(self.blocks[0].size > _CELLS_WORTH_SHARING)
        blocks = (*self.blocks[:shared], side_by_side(*self.blocks[shared:], new))
        leverage = self.leverage + self.weighted(squares_by_row(new)[:, None])[:, 0]
        return replace(self, blocks=blocks, leverage=leverage)

    def joined(self) -> Projection:
        """In one block, for a projection that is used and extended many times."""
        return replace(self, blocks=(side_by_side(*self.blocks),)) if self.blocks[1:] else self
