"""Other designs under one name, so that one study can compare tests of adding on them all."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rfbias.studies.designs import benchmarks, experiments
from rfbias.studies.designs.base import Draw, Parameters, Rows, Shape
from rfbias.studies.designs.derived import RULES, Derived
from rfbias.studies.designs.spatial import Spatial

CASES: dict[str, tuple[type[Parameters], dict[str, Any]]] = {
    "Blesch": (benchmarks.Blesch2023, {}),
    "Chamma linear": (benchmarks.Chamma2023, {}),
    "Chamma products": (benchmarks.Chamma2023, {"products": True}),
    "Strobl 2008": (experiments.Strobl2008, {}),
    "Toeplitz": (benchmarks.Toeplitz, {}),
    "masked proxy": (benchmarks.MaskedProxy, {}),
    **{rule: (Derived, {"rule": rule}) for rule in RULES},
    "rough field": (Spatial, {}),
    "smooth field": (Spatial, {"field": "smooth"}),
    "binary field": (Spatial, {"target": "binary"}),
}

if TYPE_CHECKING:  # which cannot follow a name that is built from a table
    CaseName = str
else:
    CaseName = Literal[*CASES]


class Conditional(Parameters):
    case: CaseName = "Blesch"
    rows: Rows | None = None

    def shape(self) -> Shape:
        return self._design().shape()

    def draw(self, rng: np.random.Generator) -> Draw:
        return self._design().draw(rng)

    def _design(self) -> Parameters:
        design, settings = CASES[self.case]
        return design(**settings | ({"rows": self.rows} if self.rows else {}))
