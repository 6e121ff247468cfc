"""The columns as ranks, on which the quick looks for structure work."""

import numpy as np

from rfbias.inference.residual.matrices import of_length_one
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import in_parts, mid_ranks


def ranks_of(dataset: Dataset) -> np.ndarray:
    """Rows by variables, centred and of length 1."""
    return in_parts(lambda codes: of_length_one(mid_ranks(codes).T).T, dataset.codes, float).T
