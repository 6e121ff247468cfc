"""Designs in which the effect of `x` is known. Each gives X, y and the audit's arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, ndtr

Drawn = tuple[pd.DataFrame, np.ndarray, dict[str, Any]]
SLOPE = 0.5
"""Of `x`, on the scale of the linear predictor."""


def _confounded(rng: np.random.Generator, rows: int, width: int = 6) -> tuple[pd.DataFrame, Any]:
    """x depends strongly on z0 and on the square of z1, whose effects are too weak to be chosen."""
    X = pd.DataFrame(rng.normal(size=(rows, width))).add_prefix("z")
    X["ward"] = rng.choice(list("abcd"), rows)
    X["x"] = 1.0 * (rng.random(rows) < expit(1.2 * X["z0"] + 0.8 * (X["z1"] ** 2 - 1)))
    weak = 2.5 / rows**0.5 * (X["z0"] + (X["z1"] ** 2 - 1) / 2**0.5)
    return X, (SLOPE * X["x"] + weak + 0.7 * X["z2"] + 0.5 * (X["ward"] == "a")).to_numpy()


def numbers(rng: np.random.Generator, rows: int = 500) -> Drawn:
    X, mean = _confounded(rng, rows)
    return X, mean + rng.normal(size=rows) * (0.5 + X["x"].to_numpy()), {}


def binary(rng: np.random.Generator, rows: int = 600) -> Drawn:
    X, logit = _confounded(rng, rows)
    return X, rng.random(rows) < expit(logit - 1), {}


def counts(rng: np.random.Generator) -> Drawn:
    X, log_rate = _confounded(rng, 500)
    exposure = rng.uniform(0.2, 4, 500)
    mean = exposure * np.exp(log_rate) * rng.gamma(2, 1 / 2, 500)
    return X, rng.poisson(mean), {"exposure": exposure}


def times(rng: np.random.Generator) -> Drawn:
    X, log_hazard = _confounded(rng, 500)
    event, end = rng.exponential(np.exp(-log_hazard)), rng.exponential(1, 500)
    return X, np.minimum(event, end), {"event": event < end}


def wide(rng: np.random.Generator) -> Drawn:
    X = pd.DataFrame(rng.normal(size=(150, 300))).add_prefix("z")
    X["x"] = 0.7 * X["z0"] + 0.7 * X["z1"] + rng.normal(size=150)
    mean = SLOPE * X["x"] + 0.2 * X["z0"] + 0.2 * X["z1"] + X["z2"]
    return X, mean.to_numpy() + rng.normal(size=150), {}


def weighted(rng: np.random.Generator) -> Drawn:
    """Cases are five times as likely to be drawn."""
    X, logit = _confounded(rng, 2000)
    y = rng.random(2000) < expit(logit - 2.5)
    kept = rng.random(2000) < np.where(y, 1, 0.2)
    return X[kept], y[kept], {"weights": np.where(y, 1.0, 5.0)[kept]}


def grouped(rng: np.random.Generator, count: int, is_within: bool) -> Drawn:
    """Within groups, the slope varies about its mean."""
    groups = np.repeat(np.arange(count), rng.integers(4, 20, count))
    X = pd.DataFrame(rng.normal(size=(len(groups), 3))).add_prefix("z")
    X["trait"] = rng.normal(size=count)[groups]
    X["x"] = rng.normal(size=len(groups)) if is_within else groups % 2
    slopes = SLOPE + (0.3 * rng.normal(size=count)[groups] if is_within else 0)
    y = slopes * X["x"] + 0.5 * X["z0"] + rng.normal(size=count)[groups]
    return X, y.to_numpy() + rng.normal(size=len(groups)), {"groups": groups}


def grouped_binary(rng: np.random.Generator) -> Drawn:
    """A Gaussian copula keeps the marginal odds ratio known."""
    groups = np.repeat(np.arange(60), 10)
    X = pd.DataFrame(rng.normal(size=(600, 3))).add_prefix("z").assign(x=groups % 2)
    shared = (0.4**0.5 * rng.normal(size=60))[groups] + 0.6**0.5 * rng.normal(size=600)
    return X, ndtr(shared) < expit(SLOPE * X["x"] + 0.7 * X["z0"] - 0.5), {"groups": groups}


def grouped_times(rng: np.random.Generator) -> Drawn:
    groups = np.repeat(np.arange(40), 10)
    X = pd.DataFrame(rng.normal(size=(400, 3))).add_prefix("z").assign(x=groups % 2)
    shared = (0.4**0.5 * rng.normal(size=40))[groups] + 0.6**0.5 * rng.normal(size=400)
    event = -np.log(ndtr(shared)) * np.exp(-SLOPE * X["x"] - 0.7 * X["z0"]).to_numpy()
    end = rng.exponential(2, 400)
    return X, np.minimum(event, end), {"event": event < end, "groups": groups}


def matched(rng: np.random.Generator) -> Drawn:
    """One case in each set of three."""
    groups = np.repeat(np.arange(150), 3)
    X = pd.DataFrame(rng.normal(size=(450, 3))).add_prefix("z")
    X["x"] = 2 * rng.normal(size=150)[groups] + rng.normal(size=450)
    risk = (SLOPE * X["x"] + 0.7 * X["z0"] + rng.gumbel(size=450)).to_numpy().reshape(-1, 3)
    return X, (risk == risk.max(axis=1, keepdims=True)).ravel(), {"groups": groups}


def series(rng: np.random.Generator) -> Drawn:
    x, z, shared = lfilter([0.44], [1, -0.9], rng.normal(size=(3, 400)))
    X = pd.DataFrame({"x": x, "z": z, "noise": rng.normal(size=400)})
    return X, SLOPE * x + shared + rng.normal(size=400) / 2, {"time": np.arange(400)}


def spatial(rng: np.random.Generator) -> Drawn:
    places = rng.random((300, 2))
    factor = np.linalg.cholesky(np.exp(-np.linalg.norm(places[:, None] - places, axis=2) / 0.2))
    x, z, shared = (factor @ rng.normal(size=(300, 3))).T
    X = pd.DataFrame({"x": x, "z": z, "noise": rng.normal(size=300)})
    return X, SLOPE * x + shared + rng.normal(size=300) / 2, {"coords": places}


DESIGNS: dict[str, Callable[[np.random.Generator], Drawn]] = {
    "numbers": numbers,
    "numbers_60_rows": partial(numbers, rows=60),
    "binary": binary,
    "binary_150_rows": partial(binary, rows=150),
    "counts": counts,
    "times": times,
    "wide": wide,
    "weighted": weighted,
    "between_40_groups": partial(grouped, count=40, is_within=False),
    "between_10_groups": partial(grouped, count=10, is_within=False),
    "within_40_groups": partial(grouped, count=40, is_within=True),
    "within_10_groups": partial(grouped, count=10, is_within=True),
    "grouped_binary": grouped_binary,
    "grouped_times": grouped_times,
    "matched": matched,
    "series": series,
    "spatial": spatial,
}
