"""Published designs with true effects, on which importances and tests are compared."""

import numpy as np
from pydantic import Field

from rfbias.studies.designs.base import (
    Draw,
    Floats,
    Parameters,
    Rows,
    Shape,
    chained,
    coin,
    continuous,
    equicorrelated,
    logistic,
    normal_and_factors,
    normal_and_factors_shape,
    numbered,
)
from rfbias.tables.dataset import MAX_VARIABLES

_ADLER_LEVELS = (10, 20, 50, 100)
_CHAMMA_SIZES = [-3, -2, -1, -0.5, 0.5, 1, 2, 3]


class Friedman1(Parameters):
    rows: Rows = 500
    columns: int = Field(default=10, ge=5, le=MAX_VARIABLES)
    noise: float = Field(default=1, ge=0, le=1000)

    def shape(self) -> Shape:
        return continuous(self.rows, self.columns)

    def draw(self, rng: np.random.Generator) -> Draw:
        """Friedman 1991: a product, a parabola and two slopes, among uniform variables."""
        x = rng.random((self.columns, self.rows))
        signal = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
        target = signal + self.noise * rng.standard_normal(self.rows)
        return Draw(numbered("X", len(x)), x, target, np.arange(len(x)) < 5)


class Adler2022(Parameters):
    rows: Rows = 6000
    effect: float = Field(default=0, ge=0, le=0.5)

    def shape(self) -> Shape:
        return normal_and_factors_shape(self.rows, _ADLER_LEVELS)

    def draw(self, rng: np.random.Generator) -> Draw:
        """Adler and Painsky: the halves of X1's levels move P(y=1) to 0.5 +/- `effect`."""
        values = normal_and_factors(rng, _ADLER_LEVELS, self.rows)
        target = coin(rng, 0.5 + self.effect * np.where(values[1] < 5, 1, -1), self.rows)
        return Draw(numbered("X", 5, 0), values, target, (np.arange(5) == 1) & (self.effect > 0))


class Blesch2023(Parameters):
    rows: Rows = 500

    def shape(self) -> Shape:
        return Shape(self.rows, ("categorical", "numeric") * 2, (10, self.rows) * 2, 0)

    def draw(self, rng: np.random.Generator) -> Draw:
        """Blesch, Watson and Wright: X1 acts only through X4, and X2 only through X3."""

        def deciles(values: Floats) -> np.ndarray:
            return rng.permutation(10)[values.argsort().argsort() * 10 // self.rows]

        weights, normals = np.linspace(-0.5, 0.5, 10), rng.standard_normal((5, self.rows))
        x1, x2, x3 = deciles(normals[0]), normals[1], deciles(0.5 * normals[1] + normals[2])
        x4 = weights[x1] + normals[3]
        target, relevant = weights[x3] + 0.5 * x4 + normals[4], np.arange(4) >= 2
        return Draw(numbered("X", 4), np.array([x1, x2, x3, x4]), target, relevant, ~relevant)


class Chamma2023(Parameters):
    rows: Rows = 1000
    correlation: float = Field(default=0.8, ge=0, le=1)
    products: bool = False

    def shape(self) -> Shape:
        return continuous(self.rows, 50)

    def draw(self, rng: np.random.Generator) -> Draw:
        """Chamma, Engemann and Thirion: twenty of ten blocks of five act, drawn for each seed."""
        blocks = rng.standard_normal((10, 5, self.rows))
        values = np.vstack([equicorrelated(rng, block, self.correlation) for block in blocks])
        relevant = rng.permutation(50) < 20
        active = values[relevant]
        if self.products:
            sizes = np.triu(rng.choice(_CHAMMA_SIZES, (20, 20)), 1)
            signal = np.einsum("ij,ir,jr->r", sizes, active, active)
        else:
            signal = np.einsum("i,ir->r", rng.choice(_CHAMMA_SIZES, 20), active)
        target = signal + rng.standard_normal(self.rows) * np.sqrt(np.mean(signal**2)) / 4
        is_near = relevant.reshape(10, 5).any(axis=1).repeat(5) & (self.correlation > 0)
        return Draw(numbered("X", 50), values, target, relevant, is_near)


class Degenhardt2019(Parameters):
    rows: Rows = 100
    columns: int = Field(default=5000, ge=60, le=MAX_VARIABLES)

    def shape(self) -> Shape:
        return continuous(self.rows, self.columns)

    def draw(self, rng: np.random.Generator) -> Draw:
        """Degenhardt, Seifert and Szymczak: ten proxies each of six hidden uniforms; three act."""
        hidden, spread = rng.random((6, self.rows)), 0.3 * (0.01 + 0.5 * np.arange(10) / 9)
        signal = 0.25 * np.exp(4 * hidden[0]) + 4 * logistic(20 * (hidden[1] - 0.5)) + 3 * hidden[2]
        values = rng.random((self.columns, self.rows))
        proxies = hidden[:, None] + spread[:, None] * rng.standard_normal((6, 10, self.rows))
        values[:60] = proxies.reshape(60, -1)
        target = signal + 0.2 * rng.standard_normal(self.rows)
        return Draw(numbered("X", len(values)), values, target, np.arange(len(values)) < 30)


class Toeplitz(Parameters):
    rows: Rows = 500
    correlation: float = Field(default=0.8, ge=0, lt=1)

    def shape(self) -> Shape:
        return continuous(self.rows, 20)

    def draw(self, rng: np.random.Generator) -> Draw:
        """Every fourth of a chain of twenty acts, each more weakly than the last."""
        values, slopes = chained(rng, 20, self.rows, self.correlation), np.zeros(20)
        slopes[1::4] = 1, 0.6, 0.4, 0.3, 0.25
        target = slopes @ values + rng.standard_normal(self.rows)
        return Draw(numbered("X", 20), values, target, slopes > 0, self.correlation > 0)


class MaskedProxy(Parameters):
    rows: Rows = 300
    columns: int = Field(default=50, ge=2, le=1000)

    def shape(self) -> Shape:
        return continuous(self.rows, self.columns)

    def draw(self, rng: np.random.Generator) -> Draw:
        """From the code of the semi-knockoffs: one of a chain acts, beside a near copy of it."""
        values, true = chained(rng, self.columns, self.rows, 0.6), self.columns // 2
        target = values[true] + 0.5 * rng.standard_normal(self.rows)
        values[true - 1] = values[true] + 0.1 * rng.standard_normal(self.rows)
        return Draw(
            numbered("X", len(values)), values, target, np.arange(len(values)) == true, True
        )
