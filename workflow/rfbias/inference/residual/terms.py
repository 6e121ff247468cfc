"""Each variable as a few orthonormal columns, which stand for the shapes its effect may take."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr, ndtri

from rfbias.inference.residual.matrices import Block, indicators, of_length_one, side_by_side
from rfbias.inference.residual.projection import Projection
from rfbias.tables.dataset import Kind
from rfbias.tables.ranks import dense, mid_ranks

MOST_WRITTEN_LEVELS = 12
"""A factor with more is stored sparse."""
DEGREE_FACTOR, DEGREE_POWER = 1.2, 0.2
"""The rate is the best one for a curve with two derivatives (Stone 1982)."""
WIDEST_PAIRED = 4
"""In standard deviations: a product of two outliers would be all that a pair is."""
MOST_KNOTS, KNOT_POWER, ROWS_IN_TAIL, STEPS = 24, 0.35, 8, 2
_LEAST_NEW = 1e-6


class Term(Protocol):
    """A column as the tests see it."""

    @property
    def trend(self) -> np.ndarray:
        """The values as they are, of length 1. A factor has no such column."""

    @property
    def tested(self) -> Block:
        """The shapes that its effect may take. With a trend, the first is the one of its ranks."""

    @property
    def control(self) -> Block:
        """The shapes that hold it fixed."""

    @property
    def paired(self) -> Block:
        """What its products with other variables are made of."""


@dataclass(frozen=True)
class Factor:
    trend: np.ndarray
    tested: Block
    control: Block
    paired: Block


@dataclass(frozen=True)
class Curve:
    """Shapes are kept by rank, and written out when needed: they would fill most of the memory."""

    ranks: np.ndarray
    by_rank: np.ndarray
    """Shapes by ranks. The first `width` are tested."""
    width: int
    beyond_ranks: np.ndarray
    """What those leave of the values themselves, if anything."""
    trend: np.ndarray
    paired: np.ndarray

    @property
    def control(self) -> np.ndarray:
        return side_by_side(self.by_rank.take(self.ranks, axis=1).T, self.beyond_ranks)

    @property
    def tested(self) -> np.ndarray:
        return self.by_rank[: self.width].take(self.ranks, axis=1).T


def make_term(values: np.ndarray, kind: Kind, codes: np.ndarray | None = None) -> Term:
    """`codes` are the values' dense ranks, if they are at hand."""
    rows, codes = len(values), dense(values) if codes is None else codes
    counts, nothing, present = np.bincount(codes), np.empty((rows, 0)), ~np.isnan(values)
    levels, has_missing = len(counts), not present.all()
    if kind == "categorical" or levels - has_missing < 3:
        shapes = indicators(codes) if levels > MOST_WRITTEN_LEVELS else _contrasts(counts)[codes]
        return Factor(nothing, shapes, shapes, shapes)

    degree = round(DEGREE_FACTOR * rows**DEGREE_POWER)
    shapes, width = _shapes_of_ranks(counts[: levels - has_missing].tobytes(), degree)
    if has_missing:
        is_missing = of_length_one(1.0 * present[:, None])[[present.argmax(), present.argmin()], 0]
        shapes = np.insert(shapes, width, is_missing.repeat([levels - 1, 1]), axis=0)
    ranked, trend = shapes.take(codes, axis=1).T, np.zeros((rows, 1))
    trend[present] = of_length_one(values[present, None] / np.abs(values[present]).max())
    left = trend - ranked @ (ranked.T @ trend)
    left = left / length if (length := np.linalg.norm(left)) > _LEAST_NEW else nothing
    reach = WIDEST_PAIRED / np.sqrt(rows)
    paired = trend if np.abs(trend).max() <= reach else of_length_one(trend.clip(-reach, reach))
    return Curve(codes, shapes, width + has_missing, left, trend, paired)


def _contrasts(counts: np.ndarray) -> np.ndarray:
    """Levels by contrasts that are orthonormal over the rows."""
    roots = np.sqrt(counts)[:, None]
    return np.linalg.qr(roots, mode="complete")[0][:, 1:] / roots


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


def details(term: Term, follower: np.ndarray) -> np.ndarray:
    """What smooth shapes miss: a linear spline, and the steps that `follower` shows.

    What a control misses on both sides passes for an effect, so the knots grow with the rows.
    """
    if not term.trend.size:
        return term.trend
    values, rows = term.trend[:, 0], len(term.trend)
    order = np.argsort(values, kind="stable")
    reach = -ndtri(ROWS_IN_TAIL / max(rows, 4 * ROWS_IN_TAIL))
    places = ndtr(np.linspace(-reach, reach, min(round(rows**KNOT_POWER), MOST_KNOTS)))
    knots = np.unique(values[order[(places * rows).astype(np.intp)]])
    found = of_length_one(np.column_stack([np.maximum(values[:, None] - knots, 0), values**2]))
    projection = Projection.of(rows).extended(term.control, found)
    for _ in range(STEPS):
        # Smoothing a step leaves errors of one sign before it, and of the other after it (CUSUM).
        sums = (projection.residuals(follower)[order].cumsum(axis=0)[:-1] ** 2).sum(axis=1)
        cut = values[order[np.argmax(sums * (np.diff(values[order]) > 0))]]
        step = of_length_one(1.0 * (values[:, None] > cut))
        found, projection = np.hstack([found, step]), projection.extended(step)
    return found


def link_correction(fitted: np.ndarray) -> np.ndarray:
    """Powers of each column of fitted values (Ramsey 1969), by rank so that no outlier rules."""
    x = 2 * mid_ranks(dense(of_length_one(fitted).round(12).mT)).mT - 1
    return of_length_one(side_by_side(x, x * x, x * x * x))
