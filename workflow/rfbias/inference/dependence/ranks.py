"""The columns as ranks, on which the quick looks for structure work."""

import numpy as np

from rfbias.inference.residual.matrices import of_length_one
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import mid_ranks


def ranks_of(dataset: Dataset) -> np.ndarray:
    """Rows by variables, centred and of length 1."""
    return of_length_one(np.array(list(map(mid_ranks, dataset.codes))).T)
