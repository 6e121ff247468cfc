"""The long results table, cut into one seeds x variables matrix per cell."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfbias.studies.quantities import PER_VALUE, QUANTITIES

CELL_KEY = ["setting", "encoding", "importance"]
_FEW_VALUES = 20
"""A number with more is a measurement, whose count of values tells little about it."""


@dataclass(frozen=True)
class CellResults:
    labels: dict[str, Any]
    """The cell's setting, swept axes, encoding and importance."""
    variables: list[str]
    levels: np.ndarray
    kinds: np.ndarray
    is_test: bool
    scored: np.ndarray
    """For each seed, whether its fit gave values."""
    lacking: float
    """In those fits, the share of p-values, estimates or intervals that is missing: the largest."""
    # The rest have a row per seed and a column per variable.
    values: np.ndarray
    relevant: np.ndarray
    """Never at a seed that failed, and so too for `nulls`."""
    nulls: np.ndarray
    """Those of which the method's null hypothesis is true."""
    columns: np.ndarray
    borrows: np.ndarray
    yardstick: np.ndarray
    p_values: np.ndarray
    errors: np.ndarray
    """The estimate less the truth."""
    covers: np.ndarray
    """1 where the interval holds the truth, 0 where not, and NaN without either."""

    @property
    def counts(self) -> dict[str, int]:
        return {"seeds": int(self.scored.sum()), "failed": int((~self.scored).sum())}

    @property
    def continuous(self) -> np.ndarray:
        return self.kinds == "numeric"

    @property
    def tested(self) -> np.ndarray:
        """The p-values. Beside others of its seed, one that is lacking counts as 1."""
        has_any = np.isfinite(self.p_values).any(axis=1, keepdims=True)
        return np.where(has_any & np.isnan(self.p_values), 1, self.p_values)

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
        counts, so it joins in only when those give nothing to compare. Measurements alone differ
        in too much else for their counts to be blamed.
        """
        noise = self.noise.sum(axis=0) > 0
        if not (noise & ((self.kinds == "categorical") | (self.levels <= _FEW_VALUES))).any():
            return np.zeros_like(noise)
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
    for _, rows in results.groupby(CELL_KEY, observed=True, sort=False):
        yield _cell(rows)


def failures(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of failures.csv."""
    kept = [*_label_columns(results), "seed", "failure"]
    return results.loc[results["failure"] != "", kept].drop_duplicates([*CELL_KEY, "seed"])


def _label_columns(results: pd.DataFrame) -> list[str]:
    return [name for name in results.columns if name not in PER_VALUE]


def _cell(rows: pd.DataFrame) -> CellResults:
    seeds = rows["seed"].nunique()
    count = len(rows) // seeds

    def matrix(name: str, kind: type = float) -> np.ndarray:
        return rows[name].to_numpy(kind).reshape(seeds, count)

    kinds = rows["kind"].iloc[:count].to_numpy(str)
    levels, continuous = matrix("levels", int).max(axis=0), kinds == "numeric"
    scored = (rows["failure"].iloc[::count] == "").to_numpy(bool)
    truth, low, high = map(matrix, ("truth", "low", "high"))
    is_judged = ~(np.isnan(truth) | np.isnan(low) | np.isnan(high))
    scored_names = ("value", "p_value") if np.isnan(truth).all() else QUANTITIES
    gaps = [np.isnan(matrix(name)[scored]) for name in scored_names]
    return CellResults(
        labels={name: rows[name].iloc[0] for name in _label_columns(rows)},
        variables=[str(name) for name in rows["variable"].iloc[:count]],
        levels=np.where(continuous, levels.max(where=continuous, initial=0), levels),
        kinds=kinds,
        is_test=bool(rows["is_test"].iloc[0]),
        scored=scored,
        lacking=max((float(each.mean()) for each in gaps if not each.all()), default=0),
        values=matrix("value"),
        relevant=matrix("relevant", bool) & scored[:, None],
        nulls=matrix("is_null", bool) & scored[:, None],
        columns=matrix("columns", int),
        borrows=matrix("borrows", bool),
        yardstick=matrix("yardstick"),
        p_values=matrix("p_value"),
        errors=matrix("estimate") - truth,
        covers=np.where(is_judged, (low <= truth) & (truth <= high), np.nan),
    )
