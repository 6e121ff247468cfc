"""The designs of the published experiments, at their published sizes by default."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from rfbias.studies.designs.base import (
    Copies,
    Draw,
    Levels,
    Parameters,
    Rows,
    Shape,
    coin,
    equicorrelated,
    logistic,
    normal_and_factors,
    normal_and_factors_shape,
    numbered,
    of_one_kind,
    uniform_codes,
)
from rfbias.validation import refusal

_NOWLING_NOISE = 5
_STROBL_LEVELS = (2, 4, 10, 20)
_STROBL_COEFFICIENTS = np.array([5, 5, 2, 0, -5, -5, -2, 0, 0, 0, 0, 0], dtype=np.float64)
_LI_LEVELS = tuple(range(2, 52))


class LevelsStudy(Parameters):
    rows: Rows = 1000
    min_levels: Levels = 2
    max_levels: Levels = 32
    target: Literal["binary", "regression"] = "binary"

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.min_levels > self.max_levels:
            raise refusal("min_levels", self.min_levels, f"2 to max_levels ({self.max_levels})")
        return self

    def shape(self) -> Shape:
        counts = tuple(range(self.min_levels, self.max_levels + 1))
        return of_one_kind(self.rows, "categorical", counts, 2 if self.target == "binary" else 0)

    def draw(self, rng: np.random.Generator) -> Draw:
        """Harris: a noise factor for each level count, and a target unrelated to all of them."""
        values = uniform_codes(rng, self.shape().levels, self.rows)
        binary = self.target == "binary"
        target = coin(rng, 0.5, self.rows) if binary else rng.standard_normal(self.rows)
        names = numbered("X", len(values), first=self.min_levels)
        return Draw(names, values, target, np.zeros(len(values), dtype=np.bool_))


class Correlated(Parameters):
    rows: Rows = 1000
    copies: Copies = 5
    agreement: float = Field(default=0.75, ge=0, le=1)

    def shape(self) -> Shape:
        return of_one_kind(self.rows, "categorical", (2,) * (_NOWLING_NOISE + self.copies), 2)

    def draw(self, rng: np.random.Generator) -> Draw:
        """Nowling: fair coins, and copies that take the label with probability `agreement`."""
        target = coin(rng, 0.5, self.rows)
        values = uniform_codes(rng, self.shape().levels, self.rows)
        copies = values[_NOWLING_NOISE:]
        np.copyto(copies, target, where=rng.random(copies.shape) < self.agreement)
        names = numbered("noise_", _NOWLING_NOISE) + numbered("copy_", self.copies)
        relevant = (np.arange(len(values)) >= _NOWLING_NOISE) & (self.agreement > 0)
        return Draw(names, values, target, relevant)


class Strobl2007(Parameters):
    rows: Rows = 120
    effect: float = Field(default=0, ge=0, le=0.5)

    def shape(self) -> Shape:
        return normal_and_factors_shape(self.rows, _STROBL_LEVELS)

    def draw(self, rng: np.random.Generator) -> Draw:
        """A normal variable and four factors; the binary X2 moves P(y=1) to 0.5 +/- `effect`."""
        values = normal_and_factors(rng, _STROBL_LEVELS, self.rows)
        target = coin(rng, 0.5 + self.effect * (2 * values[1] - 1), self.rows)
        relevant = np.array([False, self.effect > 0, False, False, False])
        return Draw(numbered("X", len(values)), values, target, relevant)


class Strobl2008(Parameters):
    rows: Rows = 100
    correlation: float = Field(default=0.9, ge=0, le=1)

    def shape(self) -> Shape:
        return of_one_kind(self.rows, "numeric", (self.rows,) * len(_STROBL_COEFFICIENTS), 0)

    def draw(self, rng: np.random.Generator) -> Draw:
        """A linear model in which X4 has no effect, but is correlated with three that have."""
        values = rng.standard_normal((len(_STROBL_COEFFICIENTS), self.rows))
        values[:4] = equicorrelated(rng, values[:4], self.correlation)
        # Not a matrix product: BLAS may round differently with another number of threads.
        signal = (_STROBL_COEFFICIENTS[:, None] * values).sum(axis=0)
        target = signal + 0.5 * rng.standard_normal(self.rows)
        linked = (np.arange(len(values)) < 4) & (self.correlation > 0)
        return Draw(numbered("X", len(values)), values, target, _STROBL_COEFFICIENTS != 0, linked)


class Li2019(Parameters):
    rows: Rows = 1000
    true_among: int = Field(default=10, ge=5, le=len(_LI_LEVELS))

    def shape(self) -> Shape:
        return of_one_kind(self.rows, "ordered", _LI_LEVELS, 2)

    def draw(self, rng: np.random.Generator) -> Draw:
        """Xj is uniform on 0..j. Five of the first `true_among` matter, drawn for each seed."""
        chosen = rng.choice(self.true_among, size=5, replace=False)
        values = uniform_codes(rng, _LI_LEVELS, self.rows)
        signal = (values[chosen] / (chosen + 1)[:, None]).mean(axis=0)
        target = coin(rng, logistic(2 * signal), self.rows)
        return Draw(
            numbered("X", len(values)), values, target, np.isin(np.arange(len(values)), chosen)
        )
