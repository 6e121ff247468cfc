"""The in-memory data set that simulations and users' tables both become."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rfbias.errors import InputError

Kind = Literal["numeric", "ordered", "categorical"]

MAX_ROWS = 2_000_000
MAX_VARIABLES = 50_000
MAX_CELLS = 100_000_000
MAX_CLASSES = 256
MAX_FILE_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Dataset:
    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    values: NDArray[np.float64]
    """Variables by rows. Levels are the codes 0, 1, ...; a missing value is NaN."""
    target: NDArray[np.float64]
    """Class codes 0, 1, ..., or the numbers to predict. Never missing."""
    classes: int
    """0 for regression."""
    groups: NDArray[np.int64] | None = None
    """Codes 0, 1, ... of the subjects or sites whose rows stay together."""
    graded: bool = False
    """The classes are in order, so a trend across them counts as well as each class."""

    @property
    def rows(self) -> int:
        return len(self.target)

    def outputs(self) -> Iterator[NDArray[np.float64]]:
        """Centred numbers whose variances add up to the target's impurity, then any trend."""
        if self.classes > 2:
            raw = ((self.target == label).astype(float) for label in range(self.classes))
        else:
            raw = (self.target * scale for scale in [2**0.5 if self.classes else 1.0])
        trend = [self.trend()[self.target.astype(np.intp)]] if self.graded else []
        return (output - output.mean() for output in chain(raw, trend))

    def trend(self) -> NDArray[np.float64]:
        """A centred rank for each class, or zeros if they have no order.

        It is scaled so that, for noise, the trend varies about as much as all the classes do.
        """
        if not self.graded:
            return np.zeros(self.classes)
        shares = np.bincount(self.target.astype(np.intp), minlength=self.classes) / self.rows
        ranks, freedom = shares.cumsum() - shares / 2 - 0.5, self.classes - 1
        variance = (1 - shares @ shares) * (freedom**-0.5 - 1 / freedom)
        return ranks * np.sqrt(variance / (shares @ ranks**2))


def check_size(rows: int, variables: int, classes: int = 0) -> None:
    """Refuse data past the stated limits."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (variables, MAX_VARIABLES, "columns"),
        (rows * variables, MAX_CELLS, "cells (rows x columns)"),
        (classes, MAX_CLASSES, "classes in the target"),
    ):
        if count > limit:
            raise InputError(f"The data has {count:,} {unit}; the limit is {limit:,}.")
