"""Benjamini and Hochberg's adjustment. SciPy's takes longer to import than a small audit to run."""

import numpy as np


def adjusted_for_fdr(p_values: np.ndarray) -> np.ndarray:
    falling, adjusted = np.argsort(p_values)[::-1], np.empty(len(p_values))
    shares = np.arange(len(p_values), 0, -1) / max(len(p_values), 1)
    adjusted[falling] = np.minimum.accumulate(p_values[falling] / shares)
    return adjusted
