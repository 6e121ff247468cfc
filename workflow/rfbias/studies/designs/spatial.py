"""Maps that are unrelated, but that each resemble themselves from place to place."""

from typing import Literal

import numpy as np
from pydantic import Field

from rfbias.studies.designs.base import Draw, Floats, Parameters, Rows, Shape, continuous, numbered

_MAPS, _WAVES = 7, 300


class Spatial(Parameters):
    rows: Rows = 300
    effect: float = Field(default=0.5, ge=0, le=100)
    field: Literal["rough", "smooth"] = "rough"
    target: Literal["regression", "binary"] = "regression"

    def shape(self) -> Shape:
        return continuous(self.rows, _MAPS, 2 if self.target == "binary" else 0)

    def draw(self, rng: np.random.Generator) -> Draw:
        return self.draw_at(rng, rng.random((2, self.rows)))

    def draw_at(self, rng: np.random.Generator, places: Floats) -> Draw:
        """The first map acts, beside a hidden field. The maps have a little noise of their own."""
        hidden, *maps = fields(rng, places, 1 + _MAPS, self.field == "smooth")
        values = maps + 0.3 * rng.normal(size=np.shape(maps))
        target = hidden + self.effect * values[0] + 0.5 * rng.normal(size=len(hidden))
        if self.target == "binary":
            target = 1.0 * (target > np.median(target))
        relevant = (np.arange(_MAPS) == 0) & (self.effect > 0)
        return Draw(numbered("X", _MAPS), values, target, relevant, places=places)


def fields(
    rng: np.random.Generator,
    places: Floats,
    count: int,
    is_smooth: bool = False,
    reach: float = 0.2,
) -> Floats:
    """Of variance 1, with Gaussian or exponential correlation over a share of the width.

    They are sums of random Fourier features (Rahimi and Recht 2007).
    """
    places, found = (
        places / np.ptp(places, axis=1).max() / reach,
        np.empty((count, places.shape[1])),
    )
    for each in found:
        frequencies = rng.normal(size=(_WAVES, 2))
        frequencies /= 1 if is_smooth else abs(rng.normal(size=(_WAVES, 1)))
        each[:] = np.cos(frequencies @ places + 2 * np.pi * rng.random((_WAVES, 1))).sum(axis=0)
    return np.sqrt(2 / _WAVES) * found
