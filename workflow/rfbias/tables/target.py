"""What is predicted: its kind, and the numbers that stand for it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rfbias.tables.risk_sets import RiskSets

Floats = NDArray[np.float64]
TargetKind = Literal["numbers", "classes", "grades", "times", "counts"]
"""Grades are classes in order: a trend across them counts as well as each class."""


@dataclass(frozen=True)
class Target:
    kind: TargetKind
    values: Floats
    """Class codes 0, 1, ..., the numbers to predict, log-rank scores or rates. Never missing."""
    classes: int = 0
    times: Floats | None = None
    """For censored times: a row of times, and one of 1 where the event was seen."""
    weights: Floats | None = None
    """How much each row stands for, with a mean of 1.

    It is the product of a declared weight, an exposure, and a row's weight in a table's sample.
    """
    is_certain: NDArray[np.bool_] | None = None
    """With weights: the rows whose weight is taken not to depend on their target."""
    is_weighted_by_design: bool = False
    """Whether the whole table has weights, and not only this sample of it."""
    entry: Floats | None = None
    """For censored times: a row is at risk only after this one."""
    exposure: Floats | None = None
    """For counts: what each was divided by to give its rate."""

    @classmethod
    def of(cls, values: Floats, classes: int = 0, in_order: bool = False) -> Target:
        of_classes: TargetKind = "grades" if in_order and classes > 2 else "classes"
        return cls(of_classes if classes else "numbers", values, classes)

    @classmethod
    def censored(cls, times: Floats, events: Floats, entry: Floats | None = None) -> Target:
        return cls("times", events, times=np.array([times, events]), entry=entry)._scored()

    @classmethod
    def counted(cls, counts: Floats, exposure: Floats) -> Target:
        """Rates weighted by exposure have the Poisson likelihood of counts with an offset."""
        return cls("counts", counts / exposure, exposure=exposure).weighted(exposure)

    def weighted(self, weights: Floats) -> Target:
        """By these too. They are all positive, and only their ratios count."""
        if not np.ptp(weights):
            return self
        weights = weights / weights.max() * (1 if self.weights is None else self.weights)
        target = replace(
            self,
            weights=weights / weights.mean(),
            is_certain=np.ones(len(weights), bool),
            is_weighted_by_design=True,
        )
        return target if self.times is None else target._scored()

    def as_numbers(self, values: Floats) -> Target:
        """Other values for the same rows, with the same weights."""
        return Target(
            "numbers", values, 0, None, self.weights, self.is_certain, self.is_weighted_by_design
        )

    def _scored(self) -> Target:
        """An event less the pooled hazard that the row met is a number that a forest can fit."""
        sets = self.risk_sets()
        hazard = sets.hazard(np.ones(len(self.values)), self.case_weights)
        return replace(self, values=sets.events - hazard.met)

    def risk_sets(self) -> RiskSets:
        assert self.times is not None
        return RiskSets.of(self.times[0], self.times[1], self.entry)

    @property
    def case_weights(self) -> Floats:
        """Those that forests and measures of skill use: the design's, or else ones."""
        if self.weights is None or not self.is_weighted_by_design:
            return np.ones(len(self.values))
        return self.weights

    @property
    def has_classes(self) -> bool:
        return self.kind in ("classes", "grades")

    @property
    def labels(self) -> NDArray[np.intp]:
        return self.values.astype(np.intp)

    def take(self, rows: np.ndarray) -> Target:
        per_row = ("values", "times", "weights", "is_certain", "entry", "exposure")
        taken = {key: x[..., rows] for key in per_row if (x := getattr(self, key)) is not None}
        if self.weights is not None:
            taken["weights"] = taken["weights"] / taken["weights"].mean()
        return replace(self, **taken)

    def near_unit_scale(self) -> Target:
        """Numbers divided by a power of two, which changes no digit."""
        if self.kind != "numbers":
            return self
        return replace(self, values=np.ldexp(self.values, -np.frexp(np.ptp(self.values))[1]))

    def outputs(self) -> Iterator[Floats]:
        """Centred numbers whose variances add up to the target's impurity, then any trend."""
        for label, share in enumerate(self.class_shares()):
            yield (self.values == label) - share
        yield from self.further_outputs()

    @property
    def indicators(self) -> int:
        """How many outputs stand for a class each. Two classes need only one number."""
        return self.classes if self.classes > 2 else 0

    def class_shares(self) -> Floats:
        """The means of the indicators."""
        if not self.indicators:
            return np.empty(0)
        return np.bincount(self.labels, self.case_weights, self.classes) / self.case_weights.sum()

    def further_outputs(self) -> list[Floats]:
        """Those after the indicators."""
        if self.indicators:
            raw = [self.trend()[self.labels]] if self.kind == "grades" else []
        else:
            raw = [self.values * (2**0.5 if self.has_classes else 1.0)]
        weights = self.weights if self.is_weighted_by_design else None
        return [output - np.average(output, weights=weights) for output in raw]

    def trend(self) -> Floats:
        """A centred rank for each grade, scaled to vary under noise about as all the classes do."""
        shares = np.bincount(self.labels, minlength=self.classes) / len(self.values)
        ranks, freedom = shares.cumsum() - shares / 2 - 0.5, self.classes - 1
        variance = (1 - shares @ shares) * (freedom**-0.5 - 1 / freedom)
        return ranks * np.sqrt(variance / (shares @ ranks**2))
