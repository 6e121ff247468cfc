"""The tables that forests are timed on. Those that are generated have a fixed seed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import read_table


@dataclass(frozen=True)
class Case:
    X: pd.DataFrame
    y: pd.Series
    encoding: str = "factor"

    @property
    def is_regression(self) -> bool:
        return self.y.dtype != "category"


def levels(rows: int, encoding: str) -> Case:
    rng = np.random.default_rng(0)
    X = pd.DataFrame({f"x{k}": rng.integers(k, size=rows) for k in range(2, 33)})
    return Case(X if encoding == "integer" else X.astype("category"), _coin(rng, rows), encoding)


def dummies(case: Case) -> Case:
    return Case(pd.get_dummies(case.X, dtype=int), case.y, "integer")


def continuous(rows: int, columns: int, classes: int) -> Case:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return Case(X, _outcome(rng, X["x0"] + X["x1"] * X["x2"], classes))


def mixed(rows: int, factor_levels: tuple[int, ...], classes: int) -> Case:
    """Factors beside continuous, count and binary columns."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({f"f{i}": rng.integers(k, size=rows) for i, k in enumerate(factor_levels)})
    signal = rng.normal(size=factor_levels[-1])[X.iloc[:, -1]]
    X = X.astype("category")
    for i in range(4):
        X[f"c{i}"] = rng.lognormal(size=rows)
        X[f"n{i}"] = rng.poisson(4**i, size=rows)
        X[f"b{i}"] = 1 * (rng.random(rows) < 0.5 / (i + 1))
    return Case(X, _outcome(rng, signal + np.log(X["c0"]) + X["b0"], classes))


def genotypes(rows: int, columns: int) -> Case:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.binomial(2, rng.uniform(0.05, 0.5, columns), (rows, columns)))
    return Case(X.add_prefix("x"), _outcome(rng, X.iloc[:, :10].sum(axis=1), 2))


def users_table(file: str, target: str) -> Case:
    """Peers need complete data, so missing values become the lowest value."""
    data = read_table(file, ReadingOptions(target=target)).dataset
    X = pd.DataFrame(data.values.T).add_prefix("x")
    X = X.fillna(X.min() - 1)
    X = X.astype(
        {x: "category" for x, kind in zip(X, data.kinds, strict=True) if kind != "numeric"}
    )
    return Case(
        X, pd.Series(data.target.values, dtype="category" if data.target.has_classes else float)
    )


def _coin(rng: np.random.Generator, rows: int) -> pd.Series:
    return pd.Series(rng.integers(2, size=rows), dtype="category")


def _outcome(rng: np.random.Generator, signal: pd.Series, classes: int) -> pd.Series:
    noisy = signal + rng.normal(size=len(signal))
    return pd.qcut(noisy, classes, labels=False).astype("category") if classes else noisy


SHAPES: dict[str, Callable[[], Case]] = {
    "study, integer": lambda: levels(1000, "integer"),
    "study, factor": lambda: levels(1000, "factor"),
    "study, one-hot, the same 527 columns": lambda: dummies(levels(1000, "onehot")),
    "study, one-hot, ours from the 31 variables": lambda: levels(1000, "onehot"),
    "10,000 x 31, integer": lambda: levels(10_000, "integer"),
    "10,000 x 20 continuous, two classes": lambda: continuous(10_000, 20, 2),
    "10,000 x 20 continuous, five classes": lambda: continuous(10_000, 20, 5),
    "10,000 x 20 continuous, regression": lambda: continuous(10_000, 20, 0),
    "200 x 5000 continuous": lambda: continuous(200, 5000, 2),
    "100,000 x 16 mixed": lambda: mixed(100_000, (3, 8, 20, 50), 2),
    "30,000 x 15, 5000-level factors": lambda: mixed(30_000, (5000, 5000, 5000), 2),
    "5000 x 16 mixed, ten classes": lambda: mixed(5000, (4, 7, 12, 40), 10),
    "150 x 4 continuous, three classes": lambda: continuous(150, 4, 3),
    "40,000 x 8 continuous, three classes": lambda: continuous(40_000, 8, 3),
}

UNTUNED: dict[str, Callable[[], Case]] = {
    "3000 x 14 mixed, four classes": lambda: mixed(3000, (5, 9), 4),
    "800 x 60 continuous, seven classes": lambda: continuous(800, 60, 7),
    "2500 x 13 mixed, regression": lambda: mixed(2500, (15,), 0),
}
