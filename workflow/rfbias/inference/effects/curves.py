"""One variable's effect, read off a regression: by level, as a slope, or as a curve."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from rfbias.inference.effects.bases import Basis, Spline
from rfbias.inference.effects.regression import Contrasts, Intervals
from rfbias.inference.intervals import Z_95

BEND_LEVEL, LEAST_BEND = 0.01, 0.01
"""A line is rejected at this level, if it also misses this share of the curve's variance."""
LEAST_TURN = 0.2
"""A curve turns if it goes back by this share of its range, and by more than chance."""


class Curve(NamedTuple):
    at_points: Contrasts
    """Against the reference."""
    slope: Contrasts | None = None
    """Per unit, if it is straight."""
    trend: float = np.nan
    """The sign of its course, if its values have an order; 0 if it rises and falls."""
    is_outweighed: bool = False
    """Whether its products with other variables vary more than its average effect does."""

    @property
    def is_swamped(self) -> bool:
        """For a variable that acts with another: whether its average effect would mislead."""
        return self.is_outweighed or not self.is_clear

    @property
    def is_clear(self) -> bool:
        """Whether some interval leaves out no effect."""
        return bool((abs(self.at_points.values) > self.at_points.margins).any())


def curve_of(basis: Basis, intervals: Intervals, own: np.ndarray) -> Curve:
    """`own` are the places of its columns among the slopes."""
    unit = np.zeros((len(own), len(intervals.slopes)))
    unit[np.arange(len(own)), own] = 1
    points = basis.at(basis.points)
    if not isinstance(basis, Spline):
        return Curve(intervals.of(points @ unit))
    is_number, bends = ~np.isnan(basis.points), unit[1 : 1 + basis.bends]
    # Bends that are made uncorrelated can be tested, and set to 0, one by one.
    variances, turn = np.linalg.eigh(bends @ intervals.inverse @ bends.T)
    bends = (turn / np.sqrt(np.abs(variances))).T @ bends
    straight = unit - unit @ intervals.inverse @ bends.T @ bends
    found = intervals.of(np.vstack([straight[:1], bends, points[~is_number] @ straight]))
    values, margins = (
        np.append(x[0] * y[is_number, 0], x[1 + len(bends) :])
        for x, y in zip(found, (points, np.abs(points)), strict=True)
    )
    line = Curve(
        Contrasts(values, margins),
        Contrasts(*(x[:1] / basis.scale for x in found)),
        np.sign(found.values[0]),
    )
    deviates = (Z_95 * found.values / (found.margins + 1e-12))[1 : 1 + len(bends)]
    course = points[is_number] @ intervals.slopes[own]
    is_rejected = chdtrc(len(bends), np.nansum(deviates**2)) < BEND_LEVEL
    if is_rejected and (course - values[is_number]).var() > LEAST_BEND * course.var():
        return Curve(intervals.of(points @ unit), None, _trend(points[is_number] @ unit, intervals))
    if is_rejected or basis.are_levels:
        return line._replace(at_points=intervals.of(points @ unit))
    return line


def _trend(contrasts: np.ndarray, intervals: Intervals) -> float:
    course = contrasts @ intervals.slopes
    rises = np.triu(course - course[:, None])
    ends = [np.unravel_index(find(rises), rises.shape) for find in (np.argmax, np.argmin)]
    sizes, margins = intervals.of(np.array([contrasts[b] - contrasts[a] for a, b in ends]))
    if (np.abs(sizes) > np.maximum(margins, LEAST_TURN * np.ptp(course))).all():
        return 0
    return np.sign(sizes.sum())
