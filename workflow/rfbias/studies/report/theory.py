"""The best split gain that pure noise offers at a large node, in chi-square units.

With k equally common levels, the levels' standardised label sums tend to k independent normals
less their mean. Each encoding takes the best of a different family of splits of them.
"""

from collections.abc import Sequence

import numpy as np

_NORMALS = 400_000
_FEWEST_DRAWS = 1000


def expected_root_gain(encoding: str, levels: Sequence[int]) -> np.ndarray:
    """The mean best gain at each level count; simulated, to about 1%, where no formula exists."""
    if encoding == "factor":
        # Splitting the levels by sign keeps 2/pi of their chi-square. Too high for small k.
        return 2 / np.pi * (np.asarray(levels) - 1) + 1
    best_gain = {"integer": _best_ordered_cut, "onehot": _best_single_level}[encoding]
    draws = max(_NORMALS // max(levels), _FEWEST_DRAWS)
    # Shared between level counts, so that the curve is smooth, and fixed, so that it repeats.
    normals = np.random.default_rng(0).standard_normal((max(levels), draws))
    return np.array([best_gain(normals[:k] - normals[:k].mean(axis=0)).mean() for k in levels])


def _best_ordered_cut(sums: np.ndarray) -> np.ndarray:
    """The largest square of a standardised Brownian bridge at its k - 1 inner points."""
    k = len(sums)
    left = np.arange(1, k)[:, None]
    return (sums.cumsum(axis=0)[:-1] ** 2 * (k / (left * (k - left)))).max(axis=0)


def _best_single_level(sums: np.ndarray) -> np.ndarray:
    k = len(sums)
    return (sums**2).max(axis=0) * k / (k - 1)
