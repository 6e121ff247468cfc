"""Take out of columns whatever some controls explain by least squares, weighted or generalised."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
lazy from scipy.linalg import lu_factor, lu_solve

from rfbias.inference.residual.covariance import Covariance
from rfbias.inference.residual.matrices import (
    TINY,
    Block,
    by_storage,
    conjugate_gradients,
    of_length_one,
    scaled_rows,
    side_by_side,
    squares_by_column,
    squares_by_row,
    weighted_sums,
)

NEGLIGIBLE = 1e-9
"""A direction with less of its squared length left is rounding error."""
_RIDGE = 1e-7
"""Overlapping factors make the equations singular, and rounding would make them indefinite."""
_TOLERANCE = 1e-15
"""Of the normal equations' squared error, as a share of the values' squared length."""
_CELLS_WORTH_SHARING = 300_000
_MOST_SOLVED_LEVELS, _MOST_WHITENED_CELLS = 250, 2_000_000
"""The equations of more absorbed columns are quicker solved by iteration."""


@dataclass(frozen=True)
class Absorbed:
    """Sparse controls, which are solved for and never written out."""

    blocks: tuple[sparse.csr_array, ...]
    weights: np.ndarray
    covariance: Covariance | None

    @cached_property
    def scaled(self) -> list[sparse.csr_array]:
        """To weighted length 1, which is Jacobi's preconditioner."""
        lengths = (np.sqrt(self.weights @ block**2 + TINY) for block in self.blocks)
        return [
            sparse.csr_array(
                (block.data / each[block.indices], block.indices, block.indptr), block.shape
            )
            for block, each in zip(self.blocks, lengths, strict=True)
        ]

    @cached_property
    def columns(self) -> sparse.csr_array:
        return sparse.hstack(self.scaled, format="csr")

    @cached_property
    def summing(self) -> sparse.csc_array:
        return scaled_rows(self.columns, self.weights).T

    @cached_property
    def gram(self) -> sparse.csr_array:
        return (self.summing @ self.columns).tocsr()

    def gram_times(self, x: np.ndarray) -> np.ndarray:
        if self.covariance is None:
            return self.gram @ x + _RIDGE * x
        decorrelated = self.covariance.inverse(self.columns @ x)
        return self.summing @ decorrelated + _RIDGE * self.covariance.precision * x

    @cached_property
    def written_gram(self) -> np.ndarray | None:
        """None if it is too large."""
        rows, levels = self.columns.shape
        is_small = self.covariance is None or rows * levels <= _MOST_WHITENED_CELLS
        return (
            self.gram_times(np.eye(levels)) if is_small and levels <= _MOST_SOLVED_LEVELS else None
        )

    @cached_property
    def leverage(self) -> np.ndarray:
        """Exact for one factor. Several count as crossed, which errs high if they are nested."""
        each = [(self.weights * squares_by_row(block)).clip(max=1) for block in self.scaled]
        return 1 - np.prod(1 - np.array(each), axis=0)


@dataclass(frozen=True)
class Projection:
    axes: tuple[np.ndarray, ...]
    """Rows by orthonormal directions, the constant first. Extensions share a large first block."""
    dense_leverage: np.ndarray
    """By whitened rows."""
    weights: np.ndarray | None = None
    """Of the rows, with a mean of 1. Lengths and right angles are then taken with them."""
    covariance: Covariance | None = None
    """Among the rows. They are taken with its inverse too."""
    absorbed: Absorbed | None = None
    overlap: np.ndarray | None = None
    """The products of the absorbed columns with the axes."""

    @classmethod
    def of(
        cls, rows: int, weights: np.ndarray | None = None, covariance: Covariance | None = None
    ) -> Projection:
        """On the constant alone."""
        constant = np.full((rows, 1), rows**-0.5)
        empty = cls((constant,), constant[:, 0], weights, covariance)
        length = (leverage := empty._leverage_of(constant)).sum()
        return replace(empty, axes=(constant / np.sqrt(length),), dense_leverage=leverage / length)

    @property
    def rows(self) -> int:
        return len(self.axes[0])

    @cached_property
    def ordinary(self) -> Projection:
        """On the same controls, as if the rows were independent."""
        if self.covariance is None:
            return self
        absorbed = () if self.absorbed is None else self.absorbed.blocks
        axes = of_length_one(side_by_side(*self.axes))[..., 1:]
        return Projection.of(self.rows, self.weights).extended(axes, *absorbed)

    @property
    def blocks(self) -> list[Block]:
        """Columns that span it."""
        return [*self.axes, *(self.absorbed.scaled if self.absorbed else ())]

    @property
    def written_out(self) -> int:
        return sum(block.shape[1] for block in self.axes)

    @cached_property
    def leverage(self) -> np.ndarray:
        """The share of each row's own noise that the fit takes away."""
        if self.absorbed is None:
            return self.dense_leverage
        of_levels = np.pad(self.absorbed.leverage, (0, len(self.dense_leverage) - self.rows))
        return 1 - (1 - self.dense_leverage) * (1 - of_levels)

    @cached_property
    def freedom(self) -> np.ndarray:
        """The degrees of freedom that it uses."""
        return self.leverage.sum(axis=-1)

    def weighted(self, columns: np.ndarray) -> np.ndarray:
        """So that products with them are the ones that count."""
        return self.by_weight(self._decorrelated(columns))

    def by_weight(self, columns: np.ndarray) -> np.ndarray:
        """Of rows as they are, or whitened."""
        if self.weights is None:
            return columns
        nodes = columns.shape[-2] - len(self.weights)
        weights = np.pad(self.weights, (0, nodes), constant_values=1) if nodes else self.weights
        return columns * weights[:, None]

    def whitened(self, columns: np.ndarray) -> np.ndarray:
        return columns if self.covariance is None else self.covariance.whitened(columns)

    def _decorrelated(self, columns: np.ndarray) -> np.ndarray:
        return columns if self.covariance is None else self.covariance.inverse(columns)

    def _leverage_of(self, axes: np.ndarray) -> np.ndarray:
        return self.by_weight(squares_by_row(self.whitened(axes))[..., None])[..., 0]

    def orthonormal(self, columns: np.ndarray) -> np.ndarray:
        """Directions that span the columns, the longest first. In a batch, some may be zeros."""
        squares, turn = np.linalg.eigh(columns.mT @ self.weighted(columns))
        is_kept = squares >= NEGLIGIBLE
        turn = turn * (is_kept / np.sqrt(np.maximum(squares, NEGLIGIBLE)))[..., None, :]
        return weighted_sums(columns, turn[..., ::-1][..., : is_kept.sum(axis=-1).max()].copy())

    def residuals(self, values: np.ndarray) -> np.ndarray:
        if self.absorbed is None:
            return self._beyond_axes(values)
        slopes, shifts = self.coefficients(values)
        values = values - self.absorbed.columns @ shifts
        for axes in self.axes:
            own, slopes = np.split(slopes, [axes.shape[1]])
            values = values - weighted_sums(axes, own)
        return values

    def coefficients(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the axes, and of the absorbed columns. Those come first (Frisch and Waugh 1933)."""
        decorrelated = self._decorrelated(values)
        slopes = np.vstack([axes.T @ self.by_weight(decorrelated) for axes in self.axes])
        absorbed, overlap = self.absorbed, self.overlap
        if absorbed is None or overlap is None:
            return slopes, values[:0]
        right = absorbed.summing @ decorrelated - overlap @ slopes
        if absorbed.written_gram is None:
            shifts = conjugate_gradients(
                lambda x: absorbed.gram_times(x) - overlap @ (overlap.T @ x),
                right,
                _TOLERANCE * squares_by_column(values),
            )
        else:
            factors, pivots = self._factorised
            # SciPy shifts the pivots in place for a moment, and threads share them.
            shifts = lu_solve((factors, pivots.copy()), right, check_finite=False)
        return slopes - overlap.T @ shifts, shifts

    @cached_property
    def _factorised(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.absorbed is not None and self.overlap is not None
        return lu_factor(self.absorbed.written_gram - self.overlap @ self.overlap.T)

    def _beyond_axes(self, values: np.ndarray) -> np.ndarray:
        for axes in self.axes:
            fitted = weighted_sums(axes, axes.mT @ self.weighted(values))
            values = np.subtract(values, fitted, out=fitted)
        return values

    def extended(self, *controls: Block) -> Projection:
        """Controls are of length 1 or less, so that what little is left of one can be dropped."""
        written, to_absorb = by_storage(list(controls))
        return (self._with_axes(written) if written else self)._with_absorbed(to_absorb)

    def _with_axes(self, blocks: list[np.ndarray]) -> Projection:
        new = self.orthonormal(self._beyond_axes(side_by_side(*blocks)))
        is_large = self.axes[0].size > _CELLS_WORTH_SHARING or new.ndim > 2
        shared, overlap = int(is_large), self.overlap
        axes = (*self.axes[:shared], side_by_side(*self.axes[shared:], new))
        leverage = self.dense_leverage + self._leverage_of(new)
        if self.absorbed is not None and overlap is not None:
            overlap = np.hstack([overlap, self.absorbed.summing @ self._decorrelated(new)])
        return replace(self, axes=axes, dense_leverage=leverage, overlap=overlap)

    def _with_absorbed(self, blocks: list[sparse.csr_array]) -> Projection:
        held = () if self.absorbed is None else self.absorbed.blocks
        # A factor that the model holds is often a neighbour too.
        if not (new := {id(b): b for b in blocks if not any(b is other for other in held)}):
            return self
        weights = np.ones(self.rows) if self.weights is None else self.weights
        summing = Absorbed(tuple(new.values()), weights, self.covariance).summing
        overlap = np.hstack([summing @ self._decorrelated(axes) for axes in self.axes])
        overlap = overlap if self.overlap is None else np.vstack([self.overlap, overlap])
        absorbed = Absorbed((*held, *new.values()), weights, self.covariance)
        return replace(self, absorbed=absorbed, overlap=overlap)

    def joined(self) -> Projection:
        """In one block, for a projection that is used and extended many times."""
        return replace(self, axes=(side_by_side(*self.axes),)) if self.axes[1:] else self
