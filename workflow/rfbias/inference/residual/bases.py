"""Each variable as a few orthonormal columns, which stand for the shapes its effect may take."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr, ndtri

from rfbias.inference.residual.matrices import of_length_one, side_by_side
from rfbias.inference.residual.projection import Projection
from rfbias.tables.dataset import Kind
from rfbias.tables.ranks import dense, mid_ranks

MOST_LEVELS = 64
ROWS_PER_LEVEL = 10
MOST_PAIRED_LEVELS = 12
_MOST_KNOTS, _ROWS_IN_TAIL, _MOST_STEPS = 24, 8, 2
_LEAST_NEW = 1e-6
_WIDEST_PAIRED = 4
"""In standard deviations: a product of two outliers would be all that a pair is."""


@dataclass(frozen=True)
class Basis:
    """Shapes are kept by level, and written out when needed: they would fill most of the memory."""

    ranks: np.ndarray
    by_rank: np.ndarray
    """Shapes by levels. The first `width` are tested."""
    width: int
    beyond_ranks: np.ndarray
    """What those leave of the values themselves, if anything."""
    straight: np.ndarray
    """The values as they are; no column for a factor."""
    paired: np.ndarray
    """What its products with other variables are made of."""
    codes: np.ndarray | None = None
    """Only for a factor with too many levels to write out. It has no columns."""

    @property
    def control(self) -> np.ndarray:
        """Rows by all the shapes, to hold the variable fixed."""
        return side_by_side(self.by_rank.take(self.ranks, axis=1).T, self.beyond_ranks)

    @property
    def tested(self) -> np.ndarray:
        return self.by_rank[: self.width].take(self.ranks, axis=1).T

    @property
    def has_trend(self) -> bool:
        """If so, that is the first shape."""
        return self.straight.size > 0


def make_basis(values: np.ndarray, kind: Kind, codes: np.ndarray | None = None) -> Basis:
    """`codes` are the values' dense ranks, if they are at hand."""
    rows, codes = len(values), dense(values) if codes is None else codes
    counts, nothing, present = np.bincount(codes), np.empty((rows, 0)), ~np.isnan(values)
    levels, has_missing = len(counts), not present.all()
    if kind == "categorical" or levels - has_missing < 3:
        if levels > np.clip(rows / ROWS_PER_LEVEL, MOST_PAIRED_LEVELS, MOST_LEVELS):
            no_shapes = np.empty((0, levels))
            return Basis(codes, no_shapes, 0, nothing, nothing, nothing, codes.astype(np.intp))
        roots = np.sqrt(counts)
        shapes = np.linalg.qr(roots[:, None], mode="complete")[0].T[1:] / roots
        paired = shapes.take(codes, axis=1).T if levels <= MOST_PAIRED_LEVELS else nothing
        return Basis(codes, shapes, levels - 1, nothing, nothing, paired)

    degree = round(1.2 * rows**0.2)
    shapes, width = _shapes_of_ranks(counts[: levels - has_missing].tobytes(), degree)
    if has_missing:
        is_missing = of_length_one(1.0 * present[:, None])[[present.argmax(), present.argmin()], 0]
        shapes = np.insert(shapes, width, is_missing.repeat([levels - 1, 1]), axis=0)
    ranked, straight = shapes.take(codes, axis=1).T, np.zeros((rows, 1))
    straight[present] = of_length_one(values[present, None] / np.abs(values[present]).max())
    left = straight - ranked @ (ranked.T @ straight)
    left = left / length if (length := np.linalg.norm(left)) > _LEAST_NEW else nothing
    reach = _WIDEST_PAIRED / np.sqrt(rows)
    is_tame = np.abs(straight).max() <= reach
    paired = straight if is_tame else of_length_one(straight.clip(-reach, reach))
    return Basis(codes, shapes, width + has_missing, left, straight, paired)


@lru_cache(maxsize=2)
def _shapes_of_ranks(counts_as_bytes: bytes, degree: int) -> tuple[np.ndarray, int]:
    """Orthonormal shapes by codes, 0 for a missing value, and how many are tested.

    All the columns without ties share them.
    """
    counts = np.frombuffer(counts_as_bytes, np.intp)
    ranks, roots = (counts.cumsum() - counts / 2) / counts.sum(), np.sqrt(counts)[:, None]
    polynomials = legvander(2 * ranks - 1, max(degree, 2))
    shapes = np.column_stack([ndtri(ranks), polynomials[:, 2:], polynomials[:, 1]])
    shapes = (shapes - counts @ shapes / counts.sum())[:, : len(counts) - 1] * roots
    axes, triangle = np.linalg.qr(shapes)
    axes = axes[:, np.abs(triangle.diagonal()) > _LEAST_NEW * np.linalg.norm(shapes, axis=0)]
    width = min(axes.shape[1], polynomials.shape[1] - 1)
    return np.ascontiguousarray(np.pad((axes / roots).T, [(0, 0), (0, 1)])), width


def details(basis: Basis, follower: np.ndarray) -> np.ndarray:
    """What smooth shapes miss: bends at many knots, and the steps that `follower` shows.

    What a control misses on both sides passes for an effect, so the knots grow with the rows.
    """
    if not basis.has_trend:
        return basis.straight
    values, rows = basis.straight[:, 0], len(basis.straight)
    order = np.argsort(values, kind="stable")
    reach = -ndtri(_ROWS_IN_TAIL / max(rows, 4 * _ROWS_IN_TAIL))
    places = ndtr(np.linspace(-reach, reach, min(round(rows**0.35), _MOST_KNOTS)))
    knots = np.unique(values[order[(places * rows).astype(np.intp)]])
    found = of_length_one(np.column_stack([np.maximum(values[:, None] - knots, 0), values**2]))
    projection = Projection.of(rows).extended(basis.control, found)
    for _ in range(_MOST_STEPS):
        # Smoothing a step leaves errors of one sign before it, and of the other after it.
        sums = (projection.residuals(follower)[order].cumsum(axis=0)[:-1] ** 2).sum(axis=1)
        cut = values[order[np.argmax(sums * (np.diff(values[order]) > 0))]]
        step = of_length_one(1.0 * (values[:, None] > cut))
        found, projection = np.hstack([found, step]), projection.extended(step)
    return found


def curves(index: np.ndarray) -> np.ndarray:
    """Smooth functions of each column, which is a fitted value."""
    x = np.array([2 * mid_ranks(dense(column)) - 1 for column in of_length_one(index).round(12).T])
    return of_length_one(np.concatenate([x, x * x, x * x * x]).T)
