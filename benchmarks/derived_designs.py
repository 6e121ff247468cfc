"""Columns that are computed from others, and effects that only trees find."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from designs import Design, Rng, factor, table
from rfbias.studies.designs.base import chained
from rfbias.studies.designs.derived import RULES, Derived
from rfbias.tables.dataset import Dataset


def derived(rule: str, rng: Rng, rows: int, part: float = 0, blur: float | None = None) -> Dataset:
    drawn = Derived(rule=rule, rows=rows, effect=part, blur=blur).draw(rng)
    names = ["x" if part else "null", *(f"other_{j}" for j in range(len(drawn.names) - 1))]
    return table(dict(zip(names, drawn.values, strict=True)), drawn.target)


DERIVED: dict[str, Callable[..., Dataset]] = {rule: partial(derived, rule) for rule in RULES}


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
    x = chained(rng, 11, rows, correlation)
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
