"""Simulated tables in which it is known which columns add beyond the others.

A column's name says what it is: `null` adds nothing, and `noise` is unrelated to the target too.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from rfbias.studies.designs.base import chained
from rfbias.studies.designs.benchmarks import Toeplitz
from rfbias.studies.designs.catalogue import simulate
from rfbias.tables.dataset import Dataset
from rfbias.tables.frames import to_dataset
from rfbias.tables.target import Target

Rng = np.random.Generator
Design = Callable[[Rng], Dataset]


def table(columns: dict[str, Any], y: Any, **more: Any) -> Dataset:
    return replace(to_dataset(pd.DataFrame(columns), y), **more)


def factor(codes: np.ndarray) -> pd.Categorical:
    return pd.Categorical(codes)


def correlated(rng: Rng, rows: int, covariance: np.ndarray) -> np.ndarray:
    return np.linalg.cholesky(covariance) @ rng.normal(size=(len(covariance), rows))


def coin(rng: Rng, logit: np.ndarray) -> np.ndarray:
    return rng.random(len(logit)) < expit(logit)


def named(values: np.ndarray, adds: Any) -> dict[str, np.ndarray]:
    return {f"{'x' if adds[j] else 'null'}{j + 1}": x for j, x in enumerate(values)}


def published(name: str, noise: str = "null", **parameters: Any) -> Design:
    """One of the study's designs, with its columns named for what they are."""

    def design(rng: Rng) -> Dataset:
        drawn = simulate({"design": name, **parameters}, int(rng.integers(2**31)))
        # Few columns are reported one by one, and many pooled.
        joint = "_" * (len(drawn.relevant) > 12)
        names = [f"{'x' if true else noise}{joint}{j}" for j, true in enumerate(drawn.relevant, 1)]
        return replace(drawn.dataset, names=tuple(names))

    return design


def toeplitz(rng: Rng) -> Dataset:
    drawn = Toeplitz().draw(rng)
    return table(named(drawn.values, drawn.relevant), drawn.target)


def proxies(rng: Rng, rows: int = 800) -> Dataset:
    postcode, site = rng.integers(40, size=rows), rng.integers(25, size=rows)
    effect, age, noise = (
        rng.normal(size=25)[site],
        rng.normal(size=rows),
        rng.normal(size=(5, rows)),
    )
    income = 0.7 * rng.normal(size=40)[postcode] + 0.7 * noise[0]
    columns = {
        "income": income,
        "site": factor(site),
        "age": age,
        "null_postcode": factor(postcode),
    }
    columns |= {"null_altitude": effect + noise[1] / 2, "null_square": age**2 + noise[2] / 2}
    columns |= {"null_band": factor(np.digitize(age + 0.3 * noise[3], [-1, -0.3, 0.3, 1]))}
    columns |= {"null_smoking": income + noise[4] < -0.5}
    return table(columns, coin(rng, 0.8 * income + 0.7 * effect + 1.2 * np.sin(1.5 * age)))


def weak_factors(rng: Rng) -> Dataset:
    levels = {"strong": 2, "weak4": 4, "weak10": 10, "weak32": 32}
    levels |= {f"noise{count}": count for count in (2, 4, 10, 20, 32)}
    codes = {name: rng.integers(count, size=300) for name, count in levels.items()}
    logit = np.array([2.5, 0.7, 0.9, 1.2]) @ (np.array(list(codes.values())[:4]) % 2 - 0.5)
    return table({name: factor(column) for name, column in codes.items()}, coin(rng, logit))


def pure_pair(rng: Rng, rows: int = 500, columns: int = 1000) -> Dataset:
    values = rng.normal(size=(columns, rows))
    names = [f"{'pair' if j < 2 else 'noise'}_{j}" for j in range(columns)]
    return table(dict(zip(names, values, strict=True)), coin(rng, 2 * values[0] * values[1]))


def _with_follower(rng: Rng, rows: int) -> tuple[np.ndarray, dict[str, Any]]:
    x = rng.normal(size=rows)
    return x, {"x": x, "null_follower": x + rng.normal(size=rows), "noise": rng.normal(size=rows)}


def rare_exposure(rng: Rng, rows: int = 1000) -> Dataset:
    """A 2% exposure at 3% positives."""
    x, columns = _with_follower(rng, rows)
    columns["noise_exposure"] = rng.random(rows) < 0.02
    columns["null_exposure"] = x + rng.normal(size=rows) > 2**0.5 * ndtri(0.98)
    return table(columns, coin(rng, x - 3.93))


def heavy_tails(rng: Rng, rows: int = 400) -> Dataset:
    x = rng.standard_t(2.5, rows)
    columns = {
        "x": x,
        "null_follower": x + rng.standard_t(2, rows),
        "null_exp": np.exp(x / 3 + rng.normal(size=rows)),
    }
    columns |= {"noise_cauchy": rng.standard_cauchy(rows), "noise_rare": rng.random(rows) < 0.05}
    return table(columns, x + rng.lognormal(0, 1.2, rows))


def unequal_variance(rng: Rng, rows: int = 400) -> Dataset:
    x, columns = _with_follower(rng, rows)
    scale, group, flag = rng.normal(size=rows), rng.integers(8, size=rows), rng.random(rows) < 0.1
    columns |= {"null_scale": scale, "null_group": factor(group), "null_flag": flag}
    spread = np.exp(scale / 2) * (1 + group / 4) * (1 + 2 * flag)
    return table(columns, 2 * x + spread * rng.normal(size=rows))


def many_levels(rng: Rng, rows: int = 3000) -> Dataset:
    place, shop = rng.integers(1000, size=rows), rng.integers(200, size=rows)
    x, effect = rng.normal(size=1000)[place] + rng.normal(size=rows), rng.normal(size=200)[shop]
    columns = {"x": x, "null_1000": factor(place), "noise_1000": factor(rng.zipf(1.3, rows) % 1000)}
    columns |= {"shop": factor(shop), "null_of_shop": effect + rng.normal(size=rows)}
    return table(columns, coin(rng, x + effect))


def missing_values(rng: Rng, rows: int = 500) -> Dataset:
    x, columns = _with_follower(rng, rows)
    other = rng.normal(size=rows)
    columns["null_follower"][rng.random(rows) < expit(x - 1)] = np.nan
    columns["null_factor"] = factor(
        np.where(x + rng.normal(size=rows) > 1, np.nan, rng.integers(4, size=rows))
    )
    columns["other"] = np.where(rng.random(rows) < 0.3, np.nan, other)
    return table(columns, x + other + rng.normal(size=rows))


def three_classes(rng: Rng, rows: int = 500) -> Dataset:
    x, columns = _with_follower(rng, rows)
    marker = rng.normal(size=rows)
    columns |= {"marker": marker, "null_sum": x + marker + rng.normal(size=rows)}
    columns["null_band"] = factor(np.digitize(marker + rng.normal(size=rows), [-1, 0, 1]))
    logits = np.array([1.5 * x, marker - 1, -x]) + rng.gumbel(size=(3, rows))
    return table(columns, factor(logits.argmax(axis=0)))


def subjects(rng: Rng, count: int = 40, size: int = 10) -> Dataset:
    groups = np.repeat(np.arange(count), size)
    x, columns = _with_follower(rng, len(groups))
    offsets = rng.normal(size=(4, count))[:, groups]
    columns |= {
        "noise_by_subject": offsets[0],
        "noise_clustered": offsets[1] + rng.normal(size=len(x)),
    }
    columns |= {"noise_factor_by_subject": factor(rng.integers(4, size=count)[groups])}
    return table(columns, x / 2 + 2 * offsets[2] + rng.normal(size=len(x)), groups=groups)


def uneven_groups(rng: Rng) -> Dataset:
    """Most rows are in a few groups, which also hold most of the positives."""
    sizes = rng.geometric(np.where(np.arange(60) < 12, 0.05, 0.5))
    groups = np.repeat(np.arange(60), sizes)
    offsets, x = rng.normal(size=(4, 60))[:, groups], rng.normal(size=len(groups))
    columns = {"x": x, "noise_by_subject": offsets[0], "noise_skewed": np.exp(offsets[1])}
    columns |= {
        "noise_clustered": offsets[2] + rng.normal(size=len(x)),
        "null_follower": x + rng.normal(size=len(x)),
    }
    return table(columns, coin(rng, x + 2 * offsets[3] + 2 * (groups < 12) - 2), groups=groups)


def censored(rng: Rng, rows: int = 400) -> Dataset:
    """The year of entry decides how long a row is followed, and nothing else."""
    x, columns = _with_follower(rng, rows)
    entry, arm = rng.random(rows), rng.random(rows) < 0.3
    columns |= {"noise_entry": entry, "noise_arm": arm}
    event = rng.exponential(size=rows) / np.exp(x)
    end = np.minimum(2.05 - 2 * entry, rng.exponential(np.where(arm, 0.4, 4)))
    return table(
        columns, x, target=Target.censored(np.minimum(event, end), (event < end).astype(float))
    )


def wide(rng: Rng, rows: int = 150, columns: int = 300) -> Dataset:
    """More columns than rows, in chains."""
    values = chained(rng, columns, rows, 0.6)
    slopes = np.zeros(columns)
    slopes[[5, 50, 100, 200]] = 1, 0.8, 0.6, 0.5
    near = np.convolve(slopes, [1, 1, 1], "same") > 0
    kinds = np.where(slopes > 0, "x", np.where(near, "null neighbour", "null"))
    columns_ = {f"{kind}_{j}": x for j, (kind, x) in enumerate(zip(kinds, values, strict=True))}
    return table(columns_, slopes @ values + rng.normal(size=rows))


def real_columns(source: Dataset, rng: Rng, rows: int = 1000) -> Dataset:
    """A table's own columns under a simulated target: a slope, a step, a bend and a product."""
    data = source.take(np.sort(rng.permutation(source.rows)[:rows]))
    varied = [
        j
        for j, x in enumerate(source.values)
        if np.unique(x, return_counts=True)[1].max() < 0.8 * len(x)
    ]
    chosen = np.random.default_rng(0).permutation(varied)[:4]
    a, b, c, d = (
        pd.Series(data.values[j]).rank(pct=True).fillna(0.5).to_numpy() - 0.5 for j in chosen
    )
    logit = 3 * a + 1.5 * (b > 0) + 6 * (c**2 - 1 / 12) + 8 * a * d - 0.7
    names = [
        f"{'x' if j in chosen else 'null'} {name}".replace("_", " ")
        for j, name in enumerate(data.names)
    ]
    return replace(data, names=tuple(names), target=Target.of(1.0 * coin(rng, logit), 2), dates=())


DESIGNS: dict[str, Design] = {
    "Blesch": published("blesch2023"),
    "Chamma, linear": published("chamma2023"),
    "Chamma, products": published("chamma2023", products=True),
    "Toeplitz": toeplitz,
    "Strobl 2008": published("strobl2008"),
    "proxies": proxies,
    "weak factors": weak_factors,
    "Adler and Painsky": published("adler2022", effect=0.2),
    "2% exposure, 3% positives": rare_exposure,
    "heavy tails": heavy_tails,
    "unequal variance": unequal_variance,
    "1000 levels": many_levels,
    "missing values": missing_values,
    "three classes": three_classes,
    "40 groups": subjects,
    "8 groups": lambda rng: subjects(rng, 8, 50),
    "uneven groups": uneven_groups,
    "censoring by column": censored,
    "300 columns, 150 rows": wide,
}
