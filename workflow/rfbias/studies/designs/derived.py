"""A column that is computed from others, with noise, where the target follows the computation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from rfbias.studies.designs.base import (
    Draw,
    Floats,
    Parameters,
    Rows,
    Shape,
    coin,
    continuous,
    logistic,
    numbered,
)


def _normals(rng: np.random.Generator, count: int, rows: int) -> Floats:
    return rng.normal(size=(count, rows))


@dataclass(frozen=True)
class Rule:
    function: Callable[[Floats], np.ndarray]
    acting: int
    """How many of the other columns, from the first, have an effect."""
    columns: int
    classes: int = 0
    blur: float = 0.5
    first_slope: float = 0
    draw: Callable[[np.random.Generator, int, int], Floats] = _normals


def five_leaves(x: Floats) -> Floats:
    right = np.where(x[2] > -0.3, np.where(x[3] > 0.2, 2.0, 0.5), -1.0)
    return np.where(x[0] > 0, right, np.where(x[1] > 0.5, 1.0, -1.5))


def _bodies(rng: np.random.Generator, count: int, rows: int) -> Floats:
    age, height = rng.normal(size=rows), rng.normal(1.7, 0.1, rows)
    weight = rng.normal(80, 15, rows) + 60 * (height - 1.7)
    return np.array([age, height, weight, *_normals(rng, count - 3, rows)])


def _species(rng: np.random.Generator, count: int, rows: int) -> Floats:
    return 1.0 * rng.poisson(rng.lognormal(2, 1, (count, rows))) * (rng.random((count, rows)) < 0.6)


def _diversity(counts: Floats) -> Floats:
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    return -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=0)


RULES = {
    "obesity flag": Rule(lambda x: x[2] / x[1] ** 2 > 30, 3, 5, 2, first_slope=0.5, draw=_bodies),
    "points score": Rule(lambda x: (x[:5] > 0.5).sum(axis=0), 5, 7, 2, blur=0.3),
    "three of five": Rule(lambda x: (x[:5] > 0.3).sum(axis=0) >= 3, 5, 7, 2),
    "tree of five leaves": Rule(five_leaves, 4, 6),
    "two thresholds": Rule(lambda x: (x[0] > 0.5) & (x[1] > 0), 2, 4),
    "larger of two": Rule(lambda x: x[:2].max(axis=0), 2, 4),
    "diversity": Rule(_diversity, 10, 10, 2, draw=_species),
    "sum of 50": Rule(lambda x: x.sum(axis=0), 50, 50),
    "sum of 200": Rule(lambda x: x.sum(axis=0), 200, 200),
}

if TYPE_CHECKING:  # which cannot follow a name that is built from a table
    RuleName = str
else:
    RuleName = Literal[*RULES]


class Derived(Parameters):
    rule: RuleName = "obesity flag"
    rows: Rows = 500
    effect: float = Field(default=0, ge=0, le=100)
    blur: float | None = Field(default=None, ge=0, le=100)

    def shape(self) -> Shape:
        rule = RULES[self.rule]
        return continuous(self.rows, 1 + rule.columns, rule.classes)

    def draw(self, rng: np.random.Generator) -> Draw:
        """With an `effect`, the target follows the column's own noise too."""
        rule = RULES[self.rule]
        others, blur = (
            rule.draw(rng, rule.columns, self.rows),
            rule.blur if self.blur is None else self.blur,
        )
        f, own = 1.0 * rule.function(others), rng.normal(size=self.rows)
        f = (f - f.mean()) / (f.std() or 1)
        rest = self.effect * own + rule.first_slope * others[0]
        if rule.classes:
            target = coin(rng, logistic(1.5 * f - 0.5 + rest), self.rows)
        else:
            target = f + rest + rng.normal(size=self.rows)
        place = np.arange(1 + rule.columns)
        relevant = np.where(place == 0, self.effect * blur > 0, place <= rule.acting)
        names = ("derived", *numbered("X", rule.columns))
        return Draw(names, np.vstack([f + blur * own, others]), target, relevant, place == 0)
