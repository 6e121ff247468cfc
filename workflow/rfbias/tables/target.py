"""What is predicted: its kind, and the numbers that stand for it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rfbias.tables.ranks import dense

Floats = NDArray[np.float64]
TargetKind = Literal["numbers", "classes", "grades", "times"]
"""Grades are classes in order: a trend across them counts as well as each class."""


@dataclass(frozen=True)
class Target:
    kind: TargetKind
    values: Floats
    """Class codes 0, 1, ..., the numbers to predict, or log-rank scores. Never missing."""
    classes: int = 0
    times: Floats | None = None
    """For censored times: a row of times, and one of 1 where the event was seen."""
    weights: Floats | None = None
    """In a sample, how much of the table each row stands for. Their mean is 1."""
    is_certain: NDArray[np.bool_] | None = None
    """With weights: the rows that would be in the sample whatever their target."""

    @classmethod
    def of(cls, values: Floats, classes: int = 0, in_order: bool = False) -> Target:
        of_classes: TargetKind = "grades" if in_order and classes > 2 else "classes"
        return cls(of_classes if classes else "numbers", values, classes)

    @classmethod
    def censored(cls, times: Floats, events: Floats) -> Target:
        """An event less the pooled hazard up to its time is a number that a forest can fit."""
        hazard, _ = cumulative_hazard(dense(times), events, *np.ones((2, len(times))))
        return cls("times", events - hazard, times=np.array([times, events]))

    @property
    def has_classes(self) -> bool:
        return self.kind in ("classes", "grades")

    @property
    def labels(self) -> NDArray[np.intp]:
        return self.values.astype(np.intp)

    def take(self, rows: np.ndarray) -> Target:
        times = None if self.times is None else self.times[:, rows]
        weights, is_certain = (
            None if x is None else x[rows] for x in (self.weights, self.is_certain)
        )
        return Target(self.kind, self.values[rows], self.classes, times, weights, is_certain)

    def near_unit_scale(self) -> Target:
        """Numbers divided by a power of two, which changes no digit."""
        if self.kind != "numbers":
            return self
        return replace(self, values=np.ldexp(self.values, -np.frexp(np.ptp(self.values))[1]))

    def outputs(self) -> Iterator[Floats]:
        """Centred numbers whose variances add up to the target's impurity, then any trend."""
        if self.classes > 2:
            raw = ((self.values == label).astype(float) for label in range(self.classes))
        else:
            raw = (self.values * scale for scale in [2**0.5 if self.has_classes else 1.0])
        trend = [self.trend()[self.labels]] if self.kind == "grades" else []
        return (output - output.mean() for output in chain(raw, trend))

    def trend(self) -> Floats:
        """A centred rank for each grade, scaled to vary under noise about as all the classes do."""
        shares = np.bincount(self.labels, minlength=self.classes) / len(self.values)
        ranks, freedom = shares.cumsum() - shares / 2 - 0.5, self.classes - 1
        variance = (1 - shares @ shares) * (freedom**-0.5 - 1 / freedom)
        return ranks * np.sqrt(variance / (shares @ ranks**2))


def cumulative_hazard(
    moments: np.ndarray, events: Floats, risk: Floats, weights: Floats
) -> tuple[Floats, float]:
    """The baseline hazard that each row has met, and the events' sum of log(risk still there).

    `moments` are the times' ranks. Ties follow Efron (1977), as in R's coxph: at the k-th of d tied
    events, counted from 0, k/d of each of them has left the risk set.
    """
    at_risk = np.bincount(moments, weights * risk)[::-1].cumsum()[::-1]
    tied, tied_weight, tied_risk = (
        np.bincount(moments, events * each) for each in (1, weights, weights * risk)
    )
    moment = np.repeat(np.arange(len(tied)), tied.astype(np.intp))
    gone = (np.arange(len(moment)) - moment.searchsorted(moment)) / tied[moment]
    still_there = at_risk[moment] - gone * tied_risk[moment]
    weight = tied_weight[moment] / tied[moment]
    met, spared = (np.bincount(moment, x * weight / still_there, len(tied)) for x in (1, gone))
    return met.cumsum()[moments] - events * spared[moments], float(weight @ np.log(still_there))
