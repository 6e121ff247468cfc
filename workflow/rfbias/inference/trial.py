"""What a permutation test of "independent of the target and the other variables" is given.

A test is a statistic, a way to draw its null and a stopping rule, in a module of its own. It takes
units: arrays of variables that are shuffled, and judged, together. A unit's p-value depends on the
seed and the data alone, not on which other units are tested with it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rfbias.forest.columns import Columns
from rfbias.forest.settings import ForestSettings
from rfbias.tables.dataset import Dataset

Units = list[np.ndarray]


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    columns: Columns
    trees: int
    """For tests that do not choose their own."""
    most_refits: int
    seed: int
    threads: int = 1


@dataclass(frozen=True)
class PermutationTest:
    p_values: Callable[[Trial, Units], np.ndarray]
    study_refits: int = 399

    def __call__(
        self, dataset: Dataset, columns: Columns, settings: ForestSettings, seed: int, threads: int
    ) -> np.ndarray:
        """As a method of a study: each variable on its own."""
        trial = Trial(dataset, columns, settings.trees, self.study_refits, seed, threads)
        return self.p_values(trial, list(np.arange(len(columns.codes))[:, None]))
