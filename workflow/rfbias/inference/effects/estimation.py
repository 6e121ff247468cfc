"""The effects on one outcome. Variables that have the same controls share a regression."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from rfbias.inference.effects.bases import Basis
from rfbias.inference.effects.controls import (
    EVENTS_PER_COLUMN,
    ROWS_PER_COLUMN,
    Controls,
    Formula,
)
from rfbias.inference.effects.curves import Curve, curve_of
from rfbias.inference.effects.design import Design
from rfbias.inference.effects.matched import Matched
from rfbias.inference.effects.regression import Intervals, Regression
from rfbias.inference.residual.families import FAMILIES
from rfbias.inference.residual.matrices import of_length_one
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.rows import FEWEST_DEALT, Rows
from rfbias.inference.residual.target_model import Effect
from rfbias.tables.blocks import blocks
from rfbias.tables.dataset import MIN_GROUPS, Dataset
from rfbias.threads import in_order

Fitting = Literal["plain", "conditional", "whitened"]


class Estimation:
    """The data set's target has numbers, counts, times or two classes."""

    def __init__(
        self, dataset: Dataset, basis: Callable[[int, int], Basis], model: list[Effect]
    ) -> None:
        target, sure = dataset.target, dataset.without_file_order
        self.family = FAMILIES[target.kind](target)
        self.kind, self._rows = self.family.effect, Rows.of(sure, self.family.observed)
        self._clusterings = _clusterings(dataset, self._rows)
        if self._rows.are_matched and target.has_classes:
            assert sure.groups is not None
            self.family = Matched(target, sure.groups)
        if isinstance(self.family, Matched) or not self.family.fits_mean:
            self._rows = replace(self._rows, covariance=None)
        given, weights = sorted(map(dataset.names.index, dataset.adjusted)), self.family.weights
        per_column = ROWS_PER_COLUMN if self.family.is_linear else EVENTS_PER_COLUMN
        self.controls = Controls(
            basis, len(dataset.names), given, model, weights, self.family.events, *per_column
        )

    def given_others(self, neighbours: Mapping[int, list[int]], threads: int) -> dict[int, Curve]:
        """For each of these variables."""
        served: dict[Formula, list[int]] = {}
        for variable, near in neighbours.items():
            served.setdefault(self.controls.given_others(variable, near), []).append(variable)
        rows = self._fitted_rows
        found = in_order(lambda each: self._curves(*each, rows), served.items(), threads)
        return {variable: curve for curves in found for variable, curve in curves.items()}

    def alone(self, variable: int) -> Curve:
        """Given only what is adjusted for, and as observed: the rows are not whitened."""
        rows = replace(self._rows, covariance=None)
        return self._curves(self.controls.alone(variable), [variable], rows)[variable]

    @property
    def fitting(self) -> Fitting:
        """How the rows' dependence enters the fit."""
        if isinstance(self.family, Matched):
            return "conditional"
        return "plain" if self._fitted_rows.covariance is None else "whitened"

    @cached_property
    def _shared(self) -> tuple[Design, Regression]:
        return self._fit(self.controls.shared)

    def _fit(self, formula: Formula) -> tuple[Design, Regression]:
        design = self.controls.design(formula)
        return design, Regression(self.family, design.columns)

    @cached_property
    def _fitted_rows(self) -> Rows:
        if (rows := self._rows).covariance is None or rows.are_matched:
            return rows
        design, fit = self._shared
        controls = Projection.of(rows.count).extended(of_length_one(design.columns[:, 1:]))
        return rows.fitted(fit.residuals / fit.roots, controls, rows)

    def _curves(self, formula: Formula, variables: list[int], rows: Rows) -> dict[int, Curve]:
        design, fit = self._shared if formula == self.controls.shared else self._fit(formula)
        intervals = Intervals(fit, rows, self._clusterings, design.averaging(fit.slopes))
        curves = {}

        def spread(*terms: tuple[int, ...]) -> float:
            at = np.concatenate([design.places[term] for term in terms])
            return float((design.columns[:, at] @ intervals.slopes[at]).var())

        for variable in variables:
            basis = self.controls.basis(variable, variable in formula.curved)
            pairs = [pair for pair in formula.pairs if variable in pair]
            curves[variable] = curve_of(basis, intervals, design.places[variable,])._replace(
                is_outweighed=bool(pairs) and spread(*pairs) > spread((variable,))
            )
        return curves


def _clusterings(dataset: Dataset, rows: Rows) -> list[np.ndarray | None]:
    """The tests' clusters, or the rows. Few groups and broad blocks may show more dependence."""
    found = [rows.clusters]
    for codes in (rows.few_groups, blocks(dataset, FEWEST_DEALT)):
        is_new = not any(np.array_equal(codes, other) for other in found)  # type: ignore[arg-type]
        if codes is not None and codes.max() + 1 >= MIN_GROUPS and is_new:
            found.append(codes)
    return found
