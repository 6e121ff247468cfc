"""The centre and spread of noise variables, from sums that a jackknife can leave seeds out of."""

import numpy as np

from rfbias.studies.scoring.cells import CellResults


class NoiseMoments:
    def __init__(self, cell: CellResults) -> None:
        noise = cell.noise
        # Measured from one of its own values, a constant variable has a spread of exactly zero.
        first = cell.values[noise.argmax(axis=0), np.arange(noise.shape[1])]
        shifted = np.where(noise, cell.values - first, 0)
        plain = np.where(noise, cell.values, 0)
        self.per_seed = np.stack([noise, plain, shifted, shifted**2], axis=1)

    @staticmethod
    def mean(sums: np.ndarray) -> np.ndarray:
        return sums[:, 1].sum(axis=1) / sums[:, 0].sum(axis=1)

    @staticmethod
    def spread(sums: np.ndarray, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Each variable's standard deviation over seeds, pooled over the chosen variables."""
        count, _, total, squares = np.moveaxis(sums[:, :, among], 1, 0)
        scatter = np.maximum(squares - total**2 / np.maximum(count, 1), 0)
        freedom = np.maximum(count - 1, 0).sum(axis=1)
        return np.sqrt(scatter.sum(axis=1) / np.where(freedom > 0, freedom, np.nan))

    def overall_spread(self) -> float:
        return float(self.spread(self.per_seed.sum(axis=0, keepdims=True))[0])
