"""The tests' model of the target, as later stages get it: in arrays with an entry per variable."""

from collections.abc import Iterator

import numpy as np

from rfbias.audits.found import NOBODY, Found
from rfbias.inference.residual.answers import Answer
from rfbias.inference.residual.target_model import Effect

PAIRED = [f"paired_{place}" for place in range(4)]
NEIGHBOURS = [f"neighbour_{place}" for place in range(10)]
FLAGS = ["has_trend", "has_shape", "in_model"]


def model_as_arrays(answers: dict[int, Answer], variables: int) -> Found:
    found = {name: np.full(variables, NOBODY) for name in (*PAIRED, *NEIGHBOURS)}
    found |= {name: np.zeros(variables, bool) for name in FLAGS}
    for variable, answer in answers.items():
        forms = {effect.form for effect in answer.effects}
        paired = [v for effect in answer.effects for v in effect.variables if v != variable]
        row: dict[str, int] = dict(
            zip(FLAGS, ("trend" in forms, "shape" in forms, bool(forms)), strict=True)
        )
        row |= dict(zip(PAIRED, paired, strict=False))
        for name, value in (row | dict(zip(NEIGHBOURS, answer.neighbours, strict=False))).items():
            found[name][variable] = value
    return found


def model_of(found: Found) -> list[Effect]:
    """Without what is adjusted for."""
    return sorted(set(_effects(found)))


def neighbours_of(found: Found, variable: int) -> list[int]:
    """The variables that it depends on, the strongest first."""
    return [int(found[name][variable]) for name in NEIGHBOURS if found[name][variable] != NOBODY]


def _effects(found: Found) -> Iterator[Effect]:
    for variable in np.flatnonzero(found["in_model"]).tolist():
        if found["has_shape"][variable]:
            yield Effect("shape", (variable,))
        elif found["has_trend"][variable]:
            yield Effect("trend", (variable,))
        for other in (int(found[name][variable]) for name in PAIRED):
            if other != NOBODY:
                yield Effect("pair", (min(variable, other), max(variable, other)))
