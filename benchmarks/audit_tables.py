"""The tables that whole audits are timed on. All are generated from a fixed seed."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from designs import published
from shapes import Case, continuous, genotypes, mixed


def normals(rows: int, columns: int) -> Case:
    """Independent columns, of which two matter."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return Case(X, (X["x0"] + X["x1"] + rng.normal(size=rows) > 0).astype("category"))


def degenhardt() -> Case:
    data = published("degenhardt2019")(np.random.default_rng(0))
    return Case(pd.DataFrame(data.values.T, columns=data.names), pd.Series(data.target.values))


def related(rows: int, columns: int, classes: int = 0) -> Case:
    """Measurements, counts, flags and factors, which all but every tenth share five causes."""
    rng = np.random.default_rng(0)
    causes, X = rng.normal(size=(5, rows)), {}
    for index in range(columns):
        value = (index % 10 > 0) * causes[rng.integers(5)] + rng.normal(size=rows)
        X[f"x{index}"] = [
            value,
            rng.poisson(np.exp(value / 2)),
            1 * (value > 0.5),
            pd.qcut(value, 3 + index % 9, labels=[f"l{k}" for k in range(3 + index % 9)]),
        ][index % 4]
    y = pd.Series(causes.sum(axis=0) + causes[0] * causes[1] + rng.normal(size=rows))
    return Case(pd.DataFrame(X), pd.qcut(y, classes) if classes else y)


def tall() -> Case:
    case = mixed(300_000, (4, 30), 2)
    return Case(case.X.drop(columns=["c3", "n3", "b3"]), case.y)


TABLES: dict[str, Callable[[], Case]] = {
    "3000 x 100 normals": lambda: normals(3000, 100),
    "100 x 5000, Degenhardt's": degenhardt,
    "3000 x 80 mixed and related, regression": lambda: related(3000, 80),
    "300,000 x 11 mixed": tall,
    "300 x 20,000 normals": lambda: normals(300, 20_000),
}

UNTUNED: dict[str, Callable[[], Case]] = {
    "1500 x 600 genotypes": lambda: genotypes(1500, 600),
    "8000 x 24 mixed and related, four classes": lambda: related(8000, 24, 4),
    "600 x 40 continuous, regression": lambda: continuous(600, 40, 0),
}
