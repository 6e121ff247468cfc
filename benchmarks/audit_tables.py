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


def classes(rows: int, count: int) -> Case:
    """Ten columns, of which two shift the class."""
    X = normals(rows, 10).X
    noisy = X["x0"] + X["x1"] + np.random.default_rng(1).normal(size=rows)
    return Case(X, pd.qcut(noisy, count, labels=False).astype("category"))


def abundances(rows: int, columns: int) -> Case:
    """Sparse counts, as of microbes. The first twenty are commoner in one class."""
    rng = np.random.default_rng(0)
    y, typical = rng.integers(2, size=rows), rng.normal(0, 1.5, columns)
    logs = typical + rng.normal(size=(rows, columns)) + np.outer(y, np.arange(columns) < 20)
    X = pd.DataFrame(rng.poisson(np.exp(logs))).add_prefix("x")
    return Case(X, pd.Series(y, dtype="category"))


TABLES: dict[str, Callable[[], Case]] = {
    "600 x 40 continuous, regression": lambda: continuous(600, 40, 0),
    "3000 x 100 normals": lambda: normals(3000, 100),
    "3000 x 80 mixed and related, regression": lambda: related(3000, 80),
    "8000 x 24 mixed and related, four classes": lambda: related(8000, 24, 4),
    "1500 x 600 genotypes": lambda: genotypes(1500, 600),
    "120 x 3000 normals": lambda: normals(120, 3000),
    "100 x 5000, Degenhardt's": degenhardt,
    "300 x 20,000 normals": lambda: normals(300, 20_000),
    "300,000 x 11 mixed": tall,
}

UNTUNED: dict[str, Callable[[], Case]] = {
    "90 x 2000 sparse counts": lambda: abundances(90, 2000),
    "700 x 15 mixed, six classes": lambda: mixed(700, (3, 7, 20), 6),
    "300 x 120 mixed and related, two classes": lambda: related(300, 120, 2),
}

GROWING: dict[str, tuple[Callable[[], Case], Callable[[], Case]]] = {
    "20,000 x 10: 250 classes and 5": (lambda: classes(20_000, 250), lambda: classes(20_000, 5)),
    "3 columns: 2,000,000 rows and 200,000": (
        lambda: normals(2_000_000, 3),
        lambda: normals(200_000, 3),
    ),
    "50 columns: 2,000,000 rows and 200,000": (
        lambda: normals(2_000_000, 50),
        lambda: normals(200_000, 50),
    ),
}
