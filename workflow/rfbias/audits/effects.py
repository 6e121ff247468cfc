"""How the target varies with a column: as observed, and given the other columns of the model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from rfbias.audits.parts import parts_of
from rfbias.inference.intervals import Z_95
from rfbias.inference.residual.bases import make_basis
from rfbias.inference.residual.matrices import sums_by
from rfbias.inference.residual.projection import Projection
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense
from rfbias.tables.table import Table

OBSERVED, GIVEN_OTHERS = "as observed", "given the others"
MOST_CLASSES = 5
_MOST_CONTROLS = 30
_MOSTLY_TREND = 0.5
_YES = {"1", "true", "yes", "y"}


def outcomes(table: Table, data: Dataset) -> dict[str, np.ndarray]:
    """The target, or its classes as 0 and 1. Of two, the one that reads as yes, or the rarer."""
    if not data.target.has_classes:
        return {table.target_name: data.target.values}
    labels = table.class_labels
    commonest = np.argsort(-np.bincount(table.dataset.target.labels), kind="stable").tolist()
    shown = commonest[:MOST_CLASSES]
    if len(shown) == 2:
        shown = [code for code in shown if labels[code].casefold() in _YES][:1] or shown[1:]
    return {labels[code]: 1.0 * (data.target.values == code) for code in shown}


class Effects:
    """`data` is the table's, or a sample of it, with the groups that its rows count in."""

    def __init__(self, table: Table, data: Dataset, enough: list[str]) -> None:
        self.table, self.data, self.outcomes = table, data, outcomes(table, data)
        weights = data.target.weights
        self._weights = np.ones(data.rows) if weights is None else weights
        self._at = {name: place for place, name in enumerate(data.names)}
        self._columns = {column.name: column for column in table.columns}
        self._controls = {
            name: make_basis(self._values(name), self._columns[name].kind)
            for name in [*data.adjusted, *enough[:_MOST_CONTROLS]]
        }

    def of(self, name: str) -> pd.DataFrame:
        """A row for each outcome, view and range or level, with a 95% interval for its mean."""
        part, labels = parts_of(self._columns[name], self._values(name))
        counts, frames = np.bincount(part, self._weights), []
        indicators, roots = np.eye(len(counts))[part], np.sqrt(self._weights)
        views = {OBSERVED: self._given(()), GIVEN_OTHERS: self._given(self._others(name))}
        rows = self._in_table(counts)
        for view, projection in views.items():
            left = projection.residuals(indicators)
            weights = np.linalg.pinv(left * roots[:, None], rcond=1e-6) * roots
            weights -= counts @ weights / len(part)
            # Ranges that the others all but determine cannot be told apart given them.
            is_open = self._weights @ left**2 > 0.02 * counts * (1 - counts / len(part))
            for outcome, y in self.outcomes.items():
                unexplained = projection.residuals(y[:, None])[:, 0]
                shifts = np.where(is_open, weights @ unexplained, np.nan)
                errors = unexplained - left @ (weights @ unexplained)
                overall = np.average(y, weights=self._weights)
                if view == OBSERVED:
                    sway = projection.weighted(indicators / counts * errors[:, None])
                else:
                    of_overall = projection.weighted((y - overall)[:, None]) / len(y)
                    sway = weights.T * errors[:, None] + of_overall
                if self.data.groups is not None:
                    sway = sums_by(self.data.groups, sway)
                mean, reach = overall + shifts, Z_95 * np.sqrt((sway**2).sum(axis=0))
                found = {"column": name, "values": labels, "rows": rows, "outcome": outcome}
                found |= {"view": view, "mean": mean, "low": mean - reach, "high": mean + reach}
                frames.append(pd.DataFrame(found))
        return pd.concat(frames, ignore_index=True)

    def of_pair(self, first: str, second: str) -> pd.DataFrame:
        """The first outcome's mean in each cell of the two, as observed."""
        (rows, down), (columns, across) = (
            parts_of(self._columns[name], self._values(name), 4) for name in (first, second)
        )
        outcome, y = next(iter(self.outcomes.items()))
        sums = pd.DataFrame({"rows": self._weights, "y": self._weights * y})
        sums = sums.groupby([rows, columns]).sum()
        cells = pd.DataFrame(
            {"rows": self._in_table(sums["rows"]), "mean": sums["y"] / sums["rows"]}
        )
        cells = cells.reindex(pd.MultiIndex.from_product([range(len(down)), range(len(across))]))
        found = {"column": first, "values": np.repeat(down, len(across)), "outcome": outcome}
        found |= {"view": OBSERVED, "partner": second, "partner_values": across * len(down)}
        return cells.fillna({"rows": 0}).reset_index(drop=True).assign(**found)

    def direction(self, name: str, is_given_others: bool, has_partner: bool) -> str:
        column, target = self._columns[name], self.data.target
        y = target.values if target.kind == "grades" else next(iter(self.outcomes.values()))
        if column.kind == "categorical" or (target.kind == "classes" and target.classes > 2):
            return "by level"
        projection = self._given(self._others(name) if is_given_others else self.data.adjusted)
        values = self._values(name)
        own = make_basis(values, column.kind).tested
        shapes = projection.residuals(own)
        left = projection.weighted(projection.residuals(y[:, None]))[:, 0]
        if not shapes.size or not left.any():
            return ""
        left /= left.std()
        axes = projection.orthonormal(shapes)
        whole = ((axes.T @ left) ** 2).sum()
        if has_partner and chdtrc(max(axes.shape[1], 1), whole) > 0.001:
            return "with another column"
        trend = shapes[:, 0] @ left / max(np.sqrt(self._weights @ shapes[:, 0] ** 2), 1e-9)
        if trend**2 < _MOSTLY_TREND * (whole - axes.shape[1] + 1):
            return "curved"
        # A shape has no set sign.
        present = ~np.isnan(values)
        rises = np.cov(own[present, 0], dense(values[present]))[0, 1] > 0
        return "up" if (trend > 0) == rises else "down"

    def _in_table(self, counts: Any) -> Any:
        """The rows of the table that a sample's stand for."""
        return (counts * self.table.dataset.rows / self.data.rows).round().astype(int)

    def _values(self, name: str) -> np.ndarray:
        return self.data.values[self._at[name]]

    def _others(self, name: str) -> tuple[str, ...]:
        return tuple(other for other in self._controls if other != name)

    def _given(self, names: tuple[str, ...]) -> Projection:
        bases = [self._controls[name] for name in names]
        absorbed = [basis.codes for basis in bases if basis.codes is not None]
        base = Projection.of(self.data.rows, *absorbed, weights=self.data.target.weights)
        return base.extended(*(basis.control for basis in bases))
