"""One p-value from several."""

from collections.abc import Sequence

import numpy as np


def combined(
    p_values: Sequence[float] | np.ndarray, weights: Sequence[float] | None = None
) -> float:
    """Simes's (1986) test that all the nulls hold, with Benjamini and Hochberg's (1997) weights.

    It is exact for independent tests and for identical ones, and cautious in between.
    """
    weights = [1.0] * len(p_values) if weights is None else weights
    least, passed, total = 1.0, 0.0, sum(weights)
    for p_value, weight in sorted(zip(p_values, weights, strict=True)):
        passed += weight
        least = min(least, p_value * total / passed) if passed else least
    return least
