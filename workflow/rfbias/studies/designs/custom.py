"""Simulate a user's own design.

Every column starts as a standard normal variable. Correlation is set on that scale, and levels
come from cutting it, so one mechanism serves any mix of kinds (a Gaussian copula).
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import compress
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from rfbias.studies.designs.base import Draw, Floats, coin, equicorrelated, logistic
from rfbias.studies.designs.custom_parameters import CustomParameters, VariableSpec

Codes = NDArray[np.int64]

_FORMS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda x: x,
    "square": lambda x: (x**2 - 1) / np.sqrt(2),
    "step": np.sign,
    "sine": lambda x: np.sin(2 * x) / np.sqrt((1 - np.exp(-8)) / 2),
}
"""Of a standard normal variable, each has mean 0 and variance 1."""


class Custom(CustomParameters):
    def draw(self, rng: np.random.Generator) -> Draw:
        variables = self.variables
        groups = np.arange(self.rows) * (self.subjects or self.rows) // self.rows
        normals = _normals(rng, variables, groups)
        values = {name: _cut(variable, normals[name]) for name, variable in variables.items()}
        terms = {name: _term(variable, values[name]) for name, variable in variables.items()}

        signal = self.subject_effect * rng.standard_normal(groups[-1] + 1)[groups]
        relevant = {name: np.full(v.copies, v.effect != 0) for name, v in variables.items()}
        for name, variable in variables.items():
            signal += variable.effect * terms[name].sum(axis=0)
        for key, effect in self.interactions.items():
            names = key.split("*")
            signal += effect * np.prod([terms[name][0] for name in names], axis=0)
            for name in names:
                relevant[name][0] |= effect != 0
        target = outcome(rng, signal, self.shape().classes, self.noise, self.positives)

        # Last, so that gaps hide values without changing them or the target.
        for name, variable in variables.items():
            if variable.missing:
                units = _units(variable, groups)
                gaps = rng.random((variable.copies, units[-1] + 1)) < variable.missing
                values[name][gaps[:, units]] = np.nan
        return Draw(
            self.column_names(),
            np.ascontiguousarray(np.vstack(list(values.values()))),
            target,
            np.concatenate(list(relevant.values())),
            _linked(variables, relevant),
            groups if self.subjects else None,
        )


def _units(variable: VariableSpec, groups: Codes) -> Codes:
    """For each row, which of the variable's independent draws it takes."""
    return groups if variable.per_subject else np.arange(len(groups))


def _normals(
    rng: np.random.Generator, variables: dict[str, VariableSpec], groups: Codes
) -> dict[str, Floats]:
    normals = {}
    for name, variable in variables.items():
        units = _units(variable, groups)
        own = rng.standard_normal((variable.copies, units[-1] + 1))
        among_copies = 0.0 if variable.follows else variable.correlation
        normals[name] = equicorrelated(rng, own, among_copies)[:, units]
    for name, variable in variables.items():
        if variable.follows:
            r = variable.correlation
            normals[name] = r * normals[variable.follows][0] + np.sqrt(1 - r**2) * normals[name]
    return normals


def _cut(variable: VariableSpec, normals: Floats) -> Floats:
    if variable.kind == "numeric":
        return normals
    cuts = _cut_points(variable.levels, variable.imbalance)
    return np.searchsorted(cuts, normals).astype(np.float64)


@lru_cache(maxsize=256)
def _cut_points(levels: int, imbalance: float) -> Floats:
    shares = np.geomspace(imbalance, 1, levels)
    quantile = NormalDist().inv_cdf
    return np.array([quantile(p) for p in np.cumsum(shares[:-1]) / shares.sum()])


def _term(variable: VariableSpec, values: Floats) -> Floats:
    """What a unit of effect adds to the signal."""
    if variable.kind == "numeric":
        return _FORMS[variable.form](values)
    if variable.kind == "ordered":
        return values / (variable.levels - 1) - 0.5
    return values % 2 - 0.5


def _linked(variables: dict[str, VariableSpec], relevant: dict[str, np.ndarray]) -> np.ndarray:
    """The columns that share a source with a true one."""
    sources = []
    for name, variable in variables.items():
        for copy in range(variable.copies):
            shared = (variable.follows or name, 0)
            sources.append(shared if variable.correlation else (name, copy))
    true = set(compress(sources, np.concatenate(list(relevant.values()))))
    return np.array([source in true for source in sources])


def outcome(
    rng: np.random.Generator,
    signal: Floats,
    classes: int,
    noise: float,
    positives: float | None = None,
) -> Floats:
    if not classes:
        return signal + noise * rng.standard_normal(len(signal))
    if classes == 2:
        return coin(rng, logistic(signal + _intercept(signal, positives)), len(signal))
    # The largest logit plus Gumbel noise is a draw from the softmax.
    logits = np.linspace(-0.5, 0.5, classes)[:, None] * signal
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=0).astype(np.float64)


def _intercept(signal: Floats, positives: float | None) -> float:
    """The shift that makes `positives` the expected share of class 1, by bisection."""
    if positives is None:
        return 0.0
    logit = np.log(positives / (1 - positives))
    low, high = logit - signal.max(), logit - signal.min()
    for _ in range(40):
        middle = (low + high) / 2
        if logistic(signal + middle).mean() < positives:
            low = middle
        else:
            high = middle
    return float(middle)
