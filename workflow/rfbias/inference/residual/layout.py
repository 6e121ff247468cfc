"""A data set laid out for the residual tests: its bases, what is held fixed, and its rows' ties."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from rfbias.inference.residual.bases import Basis, details, make_basis
from rfbias.inference.residual.matrices import of_length_one, products
from rfbias.inference.residual.projection import Projection
from rfbias.tables.dataset import Dataset
from rfbias.tables.series import Series
from rfbias.tables.target import Target

_MOST_GIVEN_PRODUCTS = 20
_ROWS_PER_DETAIL = 10
_FORESEEN = 1e-8


@dataclass(frozen=True)
class Layout:
    target: Target
    bases: list[Basis]
    given: list[int]
    """The variables that every question holds fixed."""
    units: np.ndarray | None = None
    """Codes of the rows that may depend on each other."""
    within: np.ndarray | None = None
    """Codes of groups whose means are held fixed."""
    series: Series | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> Layout:
        bases = list(map(make_basis, dataset.values, dataset.kinds, dataset.codes, strict=True))
        given = [dataset.names.index(name) for name in dataset.adjusted]
        return cls(dataset.target.near_unit_scale(), bases, sorted(given))

    @property
    def rows(self) -> int:
        return len(self.target.values)

    @property
    def is_plain(self) -> bool:
        """Whether the rows of an unrelated variable could be in any order."""
        return not self.given and self.units is None and self.target.kind != "times"

    @cached_property
    def outputs(self) -> np.ndarray:
        return np.array(list(self.target.outputs())).T

    @cached_property
    def error_without_information(self) -> float:
        """Squared, and summed over the rows and the classes; of two classes, over one."""
        classes = self.target.classes
        constant = Projection.of(self.rows, weights=self.target.weights)
        errors = constant.residuals(self.outputs[:, : classes or 1])
        return constant.weighted(errors**2).sum() / (2 if classes == 2 else 1)

    def tested(self, variable: int) -> np.ndarray:
        """Its shapes, each of length 1. In a series, what is new in them."""
        basis = self.bases[variable]
        if self.series is None:
            return basis.tested
        # Ranks leap where a series sets a record, so its trend is the values themselves.
        shapes = np.hstack([basis.straight, basis.tested[:, basis.has_trend :]])
        new = Projection.of(self.rows).extended(self.history(variable)).residuals(shapes)
        return of_length_one(new) * ((new**2).sum(axis=0) > _FORESEEN)

    def history(self, variable: int) -> np.ndarray:
        """In a series, a variable's recent past."""
        basis = self.bases[variable]
        if self.series is None:
            return basis.straight[:, :0]
        further = basis.straight if basis.has_trend else basis.paired
        return np.hstack([self.series.lagged(basis.control, 1), *self.series.past(further)])

    def share_within(self, variable: int) -> float:
        """Of the variable's variance, what the groups' means leave."""
        basis, groups = self.bases[variable], self.within
        shapes = basis.tested if basis.codes is None else of_length_one(1.0 * basis.codes[:, None])
        left = Projection.of(self.rows, *[] if groups is None else [groups]).residuals(shapes)
        return float((left**2).sum() / max(shapes.shape[1], 1))

    def projection(self, factors: Iterable[int] = ()) -> Projection:
        """Of what every question holds fixed, and of these factors of many levels."""
        codes = [self.bases[variable].codes for variable in (*self.given, *factors)]
        absorbed = [each for each in (self.within, *codes) if each is not None]
        return Projection.of(self.rows, *absorbed, weights=self.target.weights).extended(
            *self._fixed
        )

    @cached_property
    def _fixed(self) -> list[np.ndarray]:
        given = [self.bases[variable] for variable in self.given]
        pairs = [products(a.paired, b.paired) for a, b in combinations(given, 2)]
        room = np.cumsum([pair.shape[1] for pair in pairs]) <= min(
            _MOST_GIVEN_PRODUCTS, self.rows / 20
        )
        fixed = [basis.control for basis in given] + pairs[: room.sum()]
        fine = [details(basis, self.outputs) for basis in given]
        fits = np.cumsum([each.shape[1] for each in fine]) <= self.rows / _ROWS_PER_DETAIL
        fixed += fine[: fits.sum()]
        if self.series is not None:
            fixed += [
                *self.series.past(of_length_one(self.outputs)),
                *map(self.history, self.given),
            ]
        return fixed
