"""One p-value from several."""

import math
from collections.abc import Sequence

import numpy as np


def combined(
    p_values: Sequence[float] | np.ndarray, weights: Sequence[float] | None = None
) -> float:
    """Liu and Xie's (2020) Cauchy combination, without its lower tail.

    That tail would let a p-value near 1 cancel a small one. Without it, a weighted mean of
    independent terms drifts up by the weights' entropy over pi, which is taken off.
    """
    if len(p_values) < 2:
        return min(p_values, default=1.0)
    weights = [1.0] * len(p_values) if weights is None else weights
    mean, total = 0.0, sum(weights)
    for p_value, weight in zip(p_values, weights, strict=True):
        if share := weight / total:
            term = 1 / math.tan(math.pi * p_value) if p_value < 0.5 else math.pi * (0.5 - p_value)
            mean += share * (term + math.log(share) / math.pi)
    return math.atan2(1, mean) / math.pi if mean > 0 else min(0.5 - mean / math.pi, 1)
