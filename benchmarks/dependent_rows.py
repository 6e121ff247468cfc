"""Tables whose rows depend on each other, or only look so. Nothing about the rows is declared."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.signal import lfilter

from designs import Design, Rng, coin, factor, proxies, table
from rfbias.studies.designs.spatial import Spatial
from rfbias.tables.dataset import Dataset


def noise(values: np.ndarray) -> dict[str, np.ndarray]:
    return {f"noise_{j}": column for j, column in enumerate(values)}


def series(rng: Rng, memory: float, rows: int = 300, slope: float = 0.4) -> Dataset:
    values = lfilter([1], [1, -memory], rng.normal(size=(12, rows)))
    return table({"x": values[0], **noise(values[2:])}, slope * values[0] + values[1])


def maps(rng: Rng, places: np.ndarray, is_smooth: bool = False, is_binary: bool = False) -> Dataset:
    """The study's design, with its places as two more columns."""
    design = Spatial(
        field="smooth" if is_smooth else "rough", target="binary" if is_binary else "regression"
    )
    drawn = design.draw_at(rng, places)
    columns = {"x": drawn.values[0], "easting": places[0], "northing": places[1]}
    return table(columns | noise(drawn.values[1:]), drawn.target)


def dated(rng: Rng) -> Dataset:
    """The rows are shuffled, and only a date tells their order."""
    data = series(rng, 0.9)
    names, values = (*data.names, "null_date"), np.vstack([data.values, np.arange(data.rows)])
    data = replace(data, names=names, kinds=("numeric",) * 12, values=values, dates=names[-1:])
    return data.take(rng.permutation(data.rows))


def oversampled(rng: Rng) -> Dataset:
    values, y = rng.normal(size=(11, 220)), np.arange(220) < 20
    rows = rng.permutation(np.r_[np.arange(220), rng.integers(20, size=180)])
    return table({"x": values[0] + 1.5 * y, **noise(values[1:])}, y).take(rows)


def repeated(rng: Rng, name: str = "", traits: bool = True, shuffled: bool = True) -> Dataset:
    """40 subjects of 10 rows. Noise is fixed for a subject, or varies around its own mean."""
    subject = np.repeat(np.arange(40), 10)
    offsets, x = rng.normal(size=(9, 40))[:, subject], rng.normal(size=400)
    columns = {"x": x, **noise(offsets[1:] + (not traits) * rng.normal(size=(8, 400)))}
    if traits:
        columns |= {f"noise_{k}0": factor(rng.integers(k, size=40)[subject]) for k in (2, 10, 100)}
    if name:
        columns[name] = factor(subject)
    data = table(columns, x / 2 + 1.5 * offsets[0] + rng.normal(size=400))
    return data.take(rng.permutation(400)) if shuffled else data


def plain(rng: Rng, sorted_by: str = "") -> Dataset:
    values, ward = rng.normal(size=(7, 400)), rng.integers(20, size=400)
    columns = {"x": values[0], "follower": values[0] + values[1] / 2, "ward": factor(ward)}
    y = 2 * (values[0] > 0.5) + rng.normal(size=20)[ward] + rng.normal(size=400)
    columns["of_ward"] = ward % 2 + rng.normal(size=400)
    data = table(columns | noise(values[2:]), y > 0.5 if sorted_by == "class" else y)
    keys = {"class": y > 0.5, "target": y, "x": values[0], "ward": ward}
    return data.take(np.argsort(keys[sorted_by], kind="stable"))


def few_levels(rng: Rng) -> Dataset:
    codes = rng.integers(3, size=(5, 1000))
    columns = {"x": factor(codes[0]), "twin": codes[0] > 0, **noise(codes[1:])}
    return table(columns, coin(rng, codes[0] / 2 - 0.5))


DEPENDENT: dict[str, Design] = {
    "autocorrelation 0.8": lambda rng: series(rng, 0.8),
    "autocorrelation 0.4": lambda rng: series(rng, 0.4),
    "random walks": lambda rng: series(rng, 1),
    "random walks of 60 rows": lambda rng: series(rng, 1, 60, 1),
    "shuffled, with a date": dated,
    "oversampled": oversampled,
    "subjects with an ID": lambda rng: repeated(rng, "subject_id", traits=False),
    "subjects under another name": lambda rng: repeated(rng, "plot", traits=False),
    "subjects known by their traits": repeated,
    "subjects known by their order": lambda rng: repeated(rng, traits=False, shuffled=False),
}
SORT_KEYS = ("class", "target", "x", "ward")
INDEPENDENT: dict[str, Design] = {
    **{f"sorted by {key}": partial(plain, sorted_by=key) for key in SORT_KEYS},
    "chance repeats": few_levels,
    "factors with effects": proxies,
}
