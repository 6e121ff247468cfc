"""One p-value from several."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy


def combined(p_values: ArrayLike, weights: Sequence[float] | None = None) -> np.ndarray:
    """Liu and Xie's (2020) Cauchy combination, without its lower tail.

    That tail would let a p-value near 1 cancel a small one. Without it, a weighted mean of
    independent terms drifts up by the weights' entropy over pi, which is taken off.
    The p-values to combine lie along the first axis.
    """
    each = np.asarray(p_values, float)
    if len(each) < 2:
        return each.min(axis=0, initial=1)
    shares = np.ones(len(each)) if weights is None else np.array(weights, float)
    shares, angles = shares / shares.sum(), np.pi * each
    terms = np.where(each < 0.5, 1 / np.tan(np.maximum(angles, 1e-305)), np.pi / 2 - angles)
    mean = shares @ terms + xlogy(shares, shares).sum() / np.pi
    return np.where(mean > 0, np.arctan2(1, mean) / np.pi, np.minimum(0.5 - mean / np.pi, 1))[()]
