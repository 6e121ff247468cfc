"""Measures that need only the in-bag splits."""

import numpy as np

from rfbias.forest.forest import Batch
from rfbias.measures.compute import TreeMeasure


def gains(batch: Batch) -> np.ndarray:
    return batch.per_variable(batch.grown.nodes["gain"])


def split_counts(batch: Batch) -> np.ndarray:
    return batch.per_variable(batch.grown.nodes["left"] != 0)


def less_shadows(total: np.ndarray, trees: int) -> np.ndarray:
    real, shadows = total.reshape(2, -1)
    return (real - shadows) / trees


gini = TreeMeasure(gains, out_of_bag=False)
frequency = TreeMeasure(split_counts, out_of_bag=False)
air = TreeMeasure(gains, less_shadows, out_of_bag=False, shadows=True)
