"""Columns that are computed from others, and effects that only trees find.

In a derived design f is a function of the other columns, of variance 1. The derived column is f
plus noise, and the target follows f. With `part` above 0 it follows the column's own noise too.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import xlogy
from sklearn.ensemble import HistGradientBoostingClassifier

from designs import Design, Rng, coin, correlated, factor, table
from rfbias.tables.dataset import Dataset

Rule = Callable[[Rng, int], tuple[np.ndarray, np.ndarray]]
"""Draws the other columns, and f."""


def on_normals(count: int, function: Callable[[np.ndarray], np.ndarray]) -> Rule:
    def rule(rng: Rng, rows: int) -> tuple[np.ndarray, np.ndarray]:
        x = rng.normal(size=(count, rows))
        return x, function(x)

    return rule


def five_leaves(x: np.ndarray) -> np.ndarray:
    right = np.where(x[2] > -0.3, np.where(x[3] > 0.2, 2.0, 0.5), -1.0)
    return np.where(x[0] > 0, right, np.where(x[1] > 0.5, 1.0, -1.5))


def obesity(rng: Rng, rows: int) -> tuple[np.ndarray, np.ndarray]:
    age, height = rng.normal(size=rows), rng.normal(1.7, 0.1, rows)
    weight = rng.normal(80, 15, rows) + 60 * (height - 1.7)
    return np.array([age, height, weight, *rng.normal(size=(2, rows))]), weight / height**2 > 30


def diversity(rng: Rng, rows: int) -> tuple[np.ndarray, np.ndarray]:
    counts = rng.poisson(rng.lognormal(2, 1, (10, rows))) * (rng.random((10, rows)) < 0.6)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    return counts, -xlogy(shares, shares).sum(axis=0)


def derived(
    rule: Rule, rng: Rng, rows: int, part: float = 0, *,
    is_coin: bool = False, blur: float = 0.5, first_slope: float = 0,
) -> Dataset:  # fmt: skip
    others, f = rule(rng, rows)
    f, own = (f - f.mean()) / f.std(), rng.normal(size=rows)
    rest = part * own + first_slope * others[0]
    y = coin(rng, 1.5 * f - 0.5 + rest) if is_coin else f + rest + rng.normal(size=rows)
    columns = {"x" if part else "null": f + blur * own}
    return table(columns | {f"other_{j}": x for j, x in enumerate(others)}, y)


DERIVED: dict[str, Callable[..., Dataset]] = {
    "obesity flag": partial(derived, obesity, is_coin=True, first_slope=0.5),
    "points score": partial(
        derived, on_normals(7, lambda x: (x[:5] > 0.5).sum(axis=0)), is_coin=True, blur=0.3
    ),
    "three of five": partial(
        derived, on_normals(7, lambda x: (x[:5] > 0.3).sum(axis=0) >= 3), is_coin=True
    ),
    "tree of five leaves": partial(derived, on_normals(6, five_leaves)),
    "two thresholds": partial(derived, on_normals(4, lambda x: (x[0] > 0.5) & (x[1] > 0))),
    "larger of two": partial(derived, on_normals(4, lambda x: x[:2].max(axis=0))),
    "Shannon's diversity": partial(derived, diversity, is_coin=True),
    "sum of 50": partial(derived, on_normals(50, lambda x: x.sum(axis=0))),
    "sum of 200": partial(derived, on_normals(200, lambda x: x.sum(axis=0))),
}


def risk_score(source: Dataset) -> Callable[..., Dataset]:
    """A table's own rows and two classes, and a model's logit that was learnt on other rows."""
    learning, rest = np.array_split(np.random.default_rng(0).permutation(source.rows), 2)
    is_factor = [kind == "categorical" for kind in source.kinds]
    model = HistGradientBoostingClassifier(categorical_features=is_factor, random_state=0)
    model.fit(source.values.T[learning], source.target.values[learning])

    def design(rng: Rng, rows: int, blur: float = 0.3) -> Dataset:
        data = source.take(np.sort(rng.permutation(rest)[:rows]))
        f = model.decision_function(data.values.T)
        others = {
            name: factor(x) if is_levels else x
            for name, x, is_levels in zip(data.names, data.values, is_factor, strict=True)
        }
        score = f / f.std() + blur * rng.normal(size=len(f))
        return table({"null": score} | others, data.target.values > 0)

    return design


def blind_spot(name: str, rng: Rng, correlation: float = 0, rows: int = 1000) -> Dataset:
    """`x` has no effect on average. The nulls are its neighbours in a chain of correlations."""
    x = correlated(rng, rows, correlation ** abs(np.subtract.outer(range(11), range(11))))
    first, second, third, site = x[1], x[4], x[7], rng.integers(20, size=rows)
    columns = {f"null_{j}": x[j] for j in (0, 2, 3, 5, 6, 8, 9)} | {"x": first}
    if name == "slope by site":
        columns |= {"site": factor(site), "null_4": second, "null_7": third}
        signal = rng.normal(0, 0.5, 20)[site] * first
    elif name == "slope by a band":
        columns |= {"band": second, "null_7": third, "null_10": x[10]}
        signal = 0.5 * first * np.sign(np.abs(second) - 0.67)
    else:
        columns |= {"second": second, "third": third, "null_10": x[10]}
        signal = 0.6 * np.sign(first * second * third) + second + third
    return table(columns, signal + rng.normal(size=rows))


BLIND_SPOTS: dict[str, Design] = {
    f"{name}, correlation {correlation}": partial(blind_spot, name, correlation=correlation)
    for name in ("slope by site", "slope by a band", "sign of three")
    for correlation in (0, 0.6)
}
