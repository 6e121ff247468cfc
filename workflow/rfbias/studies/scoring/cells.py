"""The long results table, cut into one seeds x variables matrix per cell."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfbias.inference.catalogue import TESTS

CELL_KEY = ["setting", "encoding", "importance"]
_WITHIN_CELL = {
    "seed",
    "variable",
    "kind",
    "levels",
    "relevant",
    "columns",
    "value",
    "borrows",
    "yardstick",
}


@dataclass(frozen=True)
class CellResults:
    labels: dict[str, Any]
    """The cell's setting, swept axes, encoding and importance."""
    variables: list[str]
    levels: np.ndarray
    continuous: np.ndarray
    # The rest have a row per seed and a column per variable.
    values: np.ndarray
    relevant: np.ndarray
    columns: np.ndarray
    borrows: np.ndarray
    yardstick: np.ndarray

    @property
    def is_test(self) -> bool:
        return self.labels["importance"] in TESTS

    @property
    def noise(self) -> np.ndarray:
        return ~self.relevant & ~self.borrows & np.isfinite(self.values)

    @property
    def borrowers(self) -> np.ndarray:
        return self.borrows & np.isfinite(self.values)

    @property
    def merit(self) -> np.ndarray:
        """Values turned so that higher is better."""
        return -self.values if self.is_test else self.values

    @property
    def signal(self) -> np.ndarray:
        return self.relevant & np.isfinite(self.values)

    @property
    def comparable(self) -> np.ndarray:
        """The noise variables whose level counts are compared.

        A continuous variable's count is only the number of rows, and would outweigh the real
        counts, so it joins in only when those give nothing to compare.
        """
        noise = self.noise.sum(axis=0) > 0
        discrete = noise & ~self.continuous
        return discrete if len(np.unique(self.levels[discrete])) > 1 else noise

    def noise_means(self, levels: np.ndarray) -> np.ndarray:
        """The mean over the compared noise variables with each of these numbers of levels."""
        used = self.noise & self.comparable
        totals = (np.where(used, self.values, 0).sum(axis=0), used.sum(axis=0))
        sums, counts = (np.bincount(self.levels, total)[levels] for total in totals)
        return sums / counts

    def per_column(self) -> CellResults:
        """Each variable's value shared out over the forest columns that it became."""
        return replace(self, values=self.values / np.maximum(self.columns, 1))


def split_cells(results: pd.DataFrame) -> Iterator[CellResults]:
    """Cells in order of appearance. Rows must be sorted by seed, then variable, within each."""
    label_columns = [name for name in results.columns if name not in _WITHIN_CELL]
    for _, rows in results.groupby(CELL_KEY, observed=True, sort=False):
        shape = (rows["seed"].nunique(), -1)
        levels = rows["levels"].to_numpy().reshape(shape)
        first_seed = rows.iloc[: levels.shape[1]]
        yield CellResults(
            labels={name: rows[name].iloc[0] for name in label_columns},
            variables=[str(name) for name in first_seed["variable"]],
            levels=levels.max(axis=0).astype(int),
            continuous=(first_seed["kind"] == "numeric").to_numpy(),
            values=rows["value"].to_numpy(float).reshape(shape),
            relevant=rows["relevant"].to_numpy(bool).reshape(shape),
            columns=rows["columns"].to_numpy().reshape(shape),
            borrows=rows["borrows"].to_numpy(bool).reshape(shape),
            yardstick=rows["yardstick"].to_numpy(float).reshape(shape),
        )
