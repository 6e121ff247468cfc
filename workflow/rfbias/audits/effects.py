"""How the target varies with a column: as observed, and given the other columns of the model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from rfbias.audits.parts import parts_of
from rfbias.inference.intervals import Z_95
from rfbias.inference.residual.matrices import sums_by
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.terms import make_term
from rfbias.tables.ranks import dense
from rfbias.tables.sampling import draw
from rfbias.tables.table import Table

OBSERVED, GIVEN_OTHERS = "as observed", "given the others"
MOST_CLASSES = 5
MOST_FITTED_ROWS = 50_000
_MeanAndVariance = tuple[np.ndarray, np.ndarray]
_MOST_CONTROLS = 30
_MOSTLY_TREND = 0.5
_YES = {"1", "true", "yes", "y"}


def outcomes(table: Table) -> dict[str, np.ndarray]:
    """The target, or its classes as 0 and 1. Of two, the one that reads as yes, or the rarer."""
    data = table.dataset
    if not data.target.has_classes:
        return {table.target_name: data.target.values}
    labels = table.class_labels
    commonest = np.argsort(-np.bincount(data.target.labels), kind="stable").tolist()
    shown = commonest[:MOST_CLASSES]
    if len(shown) == 2:
        shown = [code for code in shown if labels[code].casefold() in _YES][:1] or shown[1:]
    return {labels[code]: 1.0 * (data.target.values == code) for code in shown}


class Effects:
    """`groups` are those that the table's rows count in. Fits take a sample of a large table."""

    def __init__(self, table: Table, groups: np.ndarray | None, enough: list[str]) -> None:
        self.table, self.groups, self.outcomes = table, groups, outcomes(table)
        whole = replace(table.dataset, groups=groups, time=None)
        self._rows, self._sample = draw(whole, MOST_FITTED_ROWS)
        weights = self._sample.target.weights
        self._weights = np.ones(len(self._rows)) if weights is None else weights
        self._case_weights = whole.target.case_weights
        self._at = {name: place for place, name in enumerate(whole.names)}
        self._columns = {column.name: column for column in table.columns}
        self._controls = {
            name: make_term(self._values(name)[self._rows], self._columns[name].kind)
            for name in [*whole.adjusted, *enough[:_MOST_CONTROLS]]
        }

    def of(self, name: str) -> pd.DataFrame:
        """A row for each outcome, view and range or level, with a 95% interval for its mean."""
        part, labels = parts_of(self._columns[name], self._values(name))
        counts, frames = np.bincount(part), []
        totals = np.bincount(part, self._case_weights)
        views = {
            OBSERVED: self._as_observed(part, totals),
            GIVEN_OTHERS: self._given_others(name, part[self._rows], totals),
        }
        for view, estimates in views.items():
            for outcome, (mean, variance) in zip(self.outcomes, estimates, strict=True):
                reach = Z_95 * np.sqrt(variance)
                found = {"column": name, "values": labels, "rows": counts, "outcome": outcome}
                found |= {"view": view, "mean": mean, "low": mean - reach, "high": mean + reach}
                frames.append(pd.DataFrame(found))
        return pd.concat(frames, ignore_index=True)

    def overall(self, outcome: str) -> float:
        return float(np.average(self.outcomes[outcome], weights=self._case_weights))

    def _as_observed(self, part: np.ndarray, totals: np.ndarray) -> Iterator[_MeanAndVariance]:
        units = np.arange(len(part)) if self.groups is None else self.groups
        for y in self.outcomes.values():
            mean = np.bincount(part, self._case_weights * y) / totals
            by_row = self._case_weights * (y - mean[part]) / totals[part]
            influence = sparse.csr_array((by_row, (units, part)))
            yield mean, (influence**2).sum(axis=0)

    def _given_others(
        self, name: str, part: np.ndarray, in_table: np.ndarray
    ) -> Iterator[_MeanAndVariance]:
        projection, roots = self._given(self._others(name)), np.sqrt(self._weights)
        rows, counts = len(part), np.bincount(part, self._weights, len(in_table))
        left = projection.residuals(np.eye(len(counts))[part])
        weights = np.linalg.pinv(left * roots[:, None], rcond=1e-6) * roots
        weights -= counts @ weights / rows
        # Ranges that the others all but determine cannot be told apart given them.
        is_open = self._weights @ left**2 > 0.02 * counts * (1 - counts / rows)
        # Nor can a sample speak for a rare level of which it holds little but the cases.
        is_open &= counts / rows > in_table / in_table.sum() / 2
        for y in (values[self._rows] for values in self.outcomes.values()):
            unexplained = projection.residuals(y[:, None])[:, 0]
            shifts, overall = weights @ unexplained, np.average(y, weights=self._weights)
            influence = weights.T * (unexplained - left @ shifts)[:, None]
            influence += projection.weighted((y - overall)[:, None]) / rows
            if self._sample.groups is not None:
                influence = sums_by(self._sample.groups, influence)
            yield np.where(is_open, overall + shifts, np.nan), (influence**2).sum(axis=0)

    def of_pair(self, first: str, second: str) -> pd.DataFrame:
        """The first outcome's mean in each cell of the two, as observed."""
        (rows, down), (columns, across) = (
            parts_of(self._columns[name], self._values(name), 4) for name in (first, second)
        )
        outcome, y = next(iter(self.outcomes.items()))
        summands = {"rows": 1, "weight": self._case_weights, "sum": self._case_weights * y}
        cells = pd.DataFrame(summands).groupby([rows, columns]).sum()
        cells["mean"] = cells.pop("sum") / cells.pop("weight")
        cells = cells.reindex(pd.MultiIndex.from_product([range(len(down)), range(len(across))]))
        found = {"column": first, "values": np.repeat(down, len(across)), "outcome": outcome}
        found |= {"view": OBSERVED, "partner": second, "partner_values": across * len(down)}
        return cells.fillna({"rows": 0}).reset_index(drop=True).assign(**found)

    def direction(self, name: str, is_given_others: bool, has_partner: bool) -> str:
        column, target = self._columns[name], self.table.dataset.target
        y = target.values if target.kind == "grades" else next(iter(self.outcomes.values()))
        if column.kind == "categorical" or (target.kind == "classes" and target.classes > 2):
            return "by level"
        projection = self._given(self._others(name) if is_given_others else self._sample.adjusted)
        values, y = self._values(name)[self._rows], y[self._rows]
        own = make_term(values, column.kind).tested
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

    def _values(self, name: str) -> np.ndarray:
        return self.table.dataset.values[self._at[name]]

    def _others(self, name: str) -> tuple[str, ...]:
        return tuple(other for other in self._controls if other != name)

    def _given(self, names: tuple[str, ...]) -> Projection:
        constant = Projection.of(self._sample.rows, self._sample.target.weights)
        return constant.extended(*(self._controls[name].control for name in names))
