"""What is predicted: its kind, and the numbers that stand for it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
TargetKind = Literal["numbers", "classes", "grades"]
"""Grades are classes in order: a trend across them counts as well as each class."""


@dataclass(frozen=True)
class Target:
    kind: TargetKind
    values: Floats
    """Class codes 0, 1, ..., or the numbers to predict. Never missing."""
    classes: int = 0

    @classmethod
    def of(cls, values: Floats, classes: int = 0, in_order: bool = False) -> "Target":
        of_classes: TargetKind = "grades" if in_order and classes > 2 else "classes"
        return cls(of_classes if classes else "numbers", values, classes)

    @property
    def has_classes(self) -> bool:
        return self.kind in ("classes", "grades")

    @property
    def labels(self) -> NDArray[np.intp]:
        return self.values.astype(np.intp)

    def take(self, rows: np.ndarray) -> "Target":
        return replace(self, values=self.values[rows])

    def near_unit_scale(self) -> "Target":
        """Numbers divided by a power of two, which changes no digit."""
        if self.has_classes:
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
