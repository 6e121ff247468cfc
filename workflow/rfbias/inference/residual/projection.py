"""Take out of columns whatever some controls explain by least squares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_NEGLIGIBLE = 1e-9
_SWEEPS = 8


@dataclass(frozen=True)
class Projection:
    axes: np.ndarray
    """Rows by orthonormal directions."""
    factors: tuple[np.ndarray, ...]
    """Codes whose levels' means are taken out too, without writing out their indicators."""

    @classmethod
    def of(cls, rows: int, *factors: np.ndarray) -> "Projection":
        return cls(np.empty((rows, 0)), factors)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        values = values - values.mean(axis=0)
        for codes in self.factors * (1 if len(self.factors) == 1 else _SWEEPS):
            values -= (sums_by(codes, values) / np.bincount(codes)[:, None])[codes]
        return values - self.axes @ (self.axes.T @ values)

    def extended(self, *controls: np.ndarray) -> "Projection":
        """Controls are of length 1 or less, so that what little is left of one can be dropped."""
        if not controls:
            return self
        new = orthonormal(self.residuals(np.hstack(controls)))
        return Projection(np.hstack([self.axes, new]), self.factors)

    @cached_property
    def leverage(self) -> np.ndarray:
        """The share of each row's own noise that the fit takes away."""
        of_levels = sum(1 / np.bincount(codes)[codes] for codes in self.factors)
        return np.einsum("ij,ij->i", self.axes, self.axes) + (
            of_levels if self.factors else 1 / len(self.axes)
        )


def orthonormal(columns: np.ndarray) -> np.ndarray:
    """Directions that span the columns, the longest first."""
    lengths, turn = np.linalg.eigh(columns.T @ columns)
    kept = np.flatnonzero(lengths > _NEGLIGIBLE)[::-1]
    return columns @ (turn[:, kept] / np.sqrt(lengths[kept]))


def of_length_one(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return centred / np.maximum(np.sqrt(np.einsum("ij,ij->j", centred, centred)), 1e-150)


def sums_by(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Levels by columns."""
    sums = np.empty((codes.max() + 1, values.shape[1]))
    for index, column in enumerate(values.T):
        sums[:, index] = np.bincount(codes, column)
    return sums
