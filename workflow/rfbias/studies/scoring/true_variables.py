"""Each true variable on its own, as a strong one would hide how a weak one fares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rfbias.inference.intervals import Estimate, mean_interval, share_interval
from rfbias.studies.scoring.cells import CELL_KEY, CellResults, split_cells
from rfbias.studies.scoring.scorecard import ALPHA

_SCORES = ("mean", "above_noise", "power")


def true_variables(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of true_variables.csv."""
    rows = [row for cell in split_cells(results) for row in _rows(cell)]
    scores = [column for name in _SCORES for column in Estimate().as_columns(name)]
    return pd.DataFrame(rows, columns=None if rows else [*CELL_KEY, "variable", "seeds", *scores])


def _rows(cell: CellResults) -> Iterator[dict[str, Any]]:
    merit = np.nan_to_num(cell.merit, nan=-np.inf)
    best_noise = np.where(cell.noise, merit, -np.inf).max(axis=1)
    for variable in np.flatnonzero(cell.relevant.any(axis=0)):
        true, values = cell.relevant[:, variable], cell.values[:, variable]
        contested = true & cell.noise.any(axis=1)
        scores = (
            mean_interval(values[true & np.isfinite(values)]),
            share_interval(1.0 * (merit[:, variable] > best_noise), 1.0 * contested),
            share_interval(1.0 * (values <= ALPHA), 1.0 * (true & cell.is_test)),
        )
        row = cell.labels | {"variable": cell.variables[variable], "seeds": true.sum()}
        for name, score in zip(_SCORES, scores, strict=True):
            row |= score.as_columns(name)
        yield row
