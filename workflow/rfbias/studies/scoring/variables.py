"""Each variable on its own, as others would hide a weak true one, or a null that is rejected."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rfbias.inference.intervals import Estimate, mean_interval, share_interval
from rfbias.studies.scoring.cells import CELL_KEY, CellResults, split_cells
from rfbias.studies.scoring.scorecard import ROUNDING, estimate_scores

_OF_ESTIMATES = ("bias", "rmse", "coverage")


def true_variables(results: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The rows of true_variables.csv."""
    rows = [row for cell in split_cells(results) for row in _true_rows(cell, alpha)]
    return _table(rows, "mean", "above_noise", "power")


def null_variables(results: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The rows of null_variables.csv, for the methods that have p-values or a truth to meet."""
    rows = [row for cell in split_cells(results) for row in _null_rows(cell, alpha)]
    return _table(rows, "false_alarms")


def _table(rows: list[dict[str, Any]], *names: str) -> pd.DataFrame:
    scores = [column for name in (*names, *_OF_ESTIMATES) for column in Estimate().as_columns(name)]
    return pd.DataFrame(rows, columns=None if rows else [*CELL_KEY, "variable", "seeds", *scores])


def _true_rows(cell: CellResults, alpha: float) -> Iterator[dict[str, Any]]:
    merit, p_values = np.nan_to_num(cell.merit, nan=-np.inf), cell.tested
    noise = cell.nulls & np.isfinite(cell.values) if cell.is_test else cell.noise
    best_noise = np.where(noise, merit, -np.inf).max(axis=1)
    for variable in np.flatnonzero(cell.relevant.any(axis=0)).tolist():
        true, values = cell.relevant[:, variable], cell.values[:, variable]
        contested = true & noise.any(axis=1)
        scores = {
            "mean": mean_interval(values[true & np.isfinite(values)]),
            "above_noise": share_interval(1.0 * (merit[:, variable] > best_noise), 1.0 * contested),
            "power": _rejections(p_values[true, variable], alpha),
        }
        yield _row(cell, variable, true, scores)


def _null_rows(cell: CellResults, alpha: float) -> Iterator[dict[str, Any]]:
    p_values = cell.tested
    is_judged = np.isfinite(p_values) | np.isfinite(cell.errors) | np.isfinite(cell.covers)
    for variable in np.flatnonzero((cell.nulls & is_judged).any(axis=0)).tolist():
        null = cell.nulls[:, variable]
        yield _row(
            cell, variable, null, {"false_alarms": _rejections(p_values[null, variable], alpha)}
        )


def _rejections(p_values: np.ndarray, alpha: float) -> Estimate:
    return share_interval(1.0 * (p_values <= alpha * ROUNDING), 1.0 * np.isfinite(p_values))


def _row(
    cell: CellResults, variable: int, seeds: np.ndarray, scores: dict[str, Estimate]
) -> dict[str, Any]:
    judged = estimate_scores(*(each[seeds, variable, None] for each in (cell.errors, cell.covers)))
    scores |= {name: judged[name][0] if name in judged else Estimate() for name in _OF_ESTIMATES}
    row = cell.labels | {"variable": cell.variables[variable], "seeds": seeds.sum()}
    for name, score in scores.items():
        row |= score.as_columns(name)
    return row
