"""Sampling weights, exposures, late entry and matched sets: beside R, and as designs.

python benchmarks/study_designs.py

It needs `Rscript` with the survey package (environment.yml). Each table is credited in the
documentation of the R package that it comes from.
"""

import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import rfbias
from rfbias.tables.dataset import Dataset
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import table_from_frame

Rng = np.random.Generator
ROWS = 500
TABLES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "nhanes": ("svyglm", "HI_CHOL", {"weights": "WTMEC2YR", "group": ["SDMVSTRA", "SDMVPSU"]}),
    "apistrat": ("svyglm", "api00", {"weights": "pw"}),
    "Insurance": ("glm", "Claims", {"exposure": "Holders"}),
    "heart": ("coxph", "stop", {"event": "event", "entry": "start", "group": "id"}),
    "mgus2": ("coxph", "ptime", {"event": "ending=progression"}),
    "infert": ("clogit", "case", {"group": "stratum"}),
}


def beside_r() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder], check=True)
        for name, (model, target, options) in TABLES.items():
            table = pd.read_csv(Path(folder, f"{name}.csv"))
            theirs = pd.read_csv(Path(folder, f"{name}_r.csv"), index_col=0)["p_value"]
            ours = rfbias.audit(table.drop(columns=target), table[target], **options).variables
            both = pd.DataFrame({model: theirs, "rfbias": ours["adds_p_value"][theirs.index]})
            print(f"{name}\n{both.to_string(float_format='{:.2g}'.format)}\n", flush=True)


def _columns(rng: Rng, rows: int) -> pd.DataFrame:
    """Only `real` has an effect. The design is tied to the columns named `noise_tied`."""
    names = ["real", "noise_tied", "noise_1", "noise_2"]
    frame = pd.DataFrame(rng.normal(size=(rows, len(names))), columns=names)
    return frame.assign(
        noise_tied_flag=1.0 * (rng.random(rows) < 0.3),
        noise_factor=rng.choice(list("abcde"), rows),
    )


def _read(frame: pd.DataFrame, y: np.ndarray, groups: Any = None, **design: Any) -> Dataset:
    return table_from_frame(frame, y, ReadingOptions(), groups, **design).dataset


def survey(rng: Rng, is_binary: bool, by_target: float) -> Dataset:
    """A row's chance of being drawn depends on two columns, and perhaps on its target with them."""
    frame = _columns(rng, 100 * ROWS)
    y = 0.25 * frame["real"].to_numpy() + rng.normal(size=len(frame))
    tied = 0.5 * frame["noise_tied"].to_numpy() + 1.5 * frame["noise_tied_flag"].to_numpy()
    chance = 0.05 + expit(tied - 1 + by_target * y * (1 + tied))
    chance *= ROWS / chance.sum()
    drawn = rng.random(len(frame)) < chance
    y = 1.0 * (y > 0.7) if is_binary else y
    return _read(frame[drawn], y[drawn], weights=1 / chance[drawn])


def counts(rng: Rng, rate: float, overdispersion: float, rows: int = ROWS) -> Dataset:
    """Poisson counts, or negative binomial ones with variance m + overdispersion m^2."""
    frame = _columns(rng, rows)
    tied = 0.7 * frame["noise_tied"] + frame["noise_tied_flag"]
    exposure = np.exp(tied.to_numpy() + 0.5 * rng.normal(size=rows))
    mean = rate * exposure * np.exp(0.25 * frame["real"].to_numpy())
    if overdispersion:
        mean *= rng.gamma(1 / overdispersion, overdispersion, rows)
    return _read(frame, rng.poisson(mean), exposure=exposure)


def late_entry(rng: Rng) -> Dataset:
    """The hazard rises with age, and only those who are alive at their entry are seen."""
    frame = _columns(rng, 2 * ROWS)
    death = 70 * (rng.exponential(size=len(frame)) / np.exp(0.25 * frame["real"])) ** (1 / 5)
    entry = 45 + 6 * frame["noise_tied"] + 15 * frame["noise_tied_flag"]
    end, seen = np.minimum(death, entry + 20), np.flatnonzero(death > entry)[:ROWS]
    design = {"event": (death == end).to_numpy()[seen], "entry": entry.to_numpy()[seen]}
    return _read(frame.iloc[seen], end.to_numpy()[seen], **design)


def start_stop(rng: Rng, is_grouped: bool) -> Dataset:
    """The hazard falls with time. Those who live long enough get a treatment that does nothing."""
    frame = _columns(rng, ROWS)
    death = (rng.exponential(size=ROWS) / np.exp(0.25 * frame["real"].to_numpy())) ** 1.5
    end = np.minimum(death, rng.uniform(0.5, 3, ROWS))
    wait = rng.exponential(0.5, ROWS) * np.exp(0.5 * frame["noise_tied"].to_numpy())
    treated = np.flatnonzero(wait < end)
    subject = np.r_[np.arange(ROWS), treated]
    start, stop = np.r_[np.zeros(ROWS), wait[treated]], np.r_[np.minimum(wait, end), end[treated]]
    frame = frame.iloc[subject].assign(noise_tied_flag=1.0 * (start > 0))
    groups = subject if is_grouped else None
    return _read(frame, stop, groups, event=stop == death[subject], entry=start)


def matched(rng: Rng, size: int) -> Dataset:
    """One case a set, by the conditional logistic model. The tied column follows the real one's
    level in the set, which matching holds fixed."""
    sets = np.arange(ROWS // size).repeat(size)
    frame, level = _columns(rng, len(sets)), rng.normal(size=ROWS // size)[sets]
    frame[["real", "noise_tied"]] += 2 * level[:, None]
    risk = (0.4 * frame["real"].to_numpy() + rng.gumbel(size=len(sets))).reshape(-1, size)
    return _read(frame, (risk == risk.max(axis=1, keepdims=True)).ravel(), sets)


def cluster_sample(rng: Rng) -> Dataset:
    """Weights that depend on the target, within 40 sampling units."""
    frame, unit = _columns(rng, 20 * ROWS), rng.integers(40, size=20 * ROWS)
    frame[["noise_tied", "noise_1"]] += rng.normal(size=(40, 2))[unit]
    y = 0.25 * frame["real"].to_numpy() + rng.normal(size=40)[unit] / 2 + rng.normal(size=len(unit))
    chance = 0.05 + expit(y * (1 + frame["noise_tied"].to_numpy() / 2) - 1)
    drawn = rng.random(len(frame)) < chance * ROWS / chance.sum()
    return _read(frame[drawn], y[drawn], unit[drawn], weights=1 / chance[drawn])


DESIGNS: dict[str, Callable[[Rng], Dataset]] = {
    "weights by columns": partial(survey, is_binary=False, by_target=0),
    "weights by columns, two classes": partial(survey, is_binary=True, by_target=0),
    "informative weights": partial(survey, is_binary=False, by_target=1),
    "informative weights, two classes": partial(survey, is_binary=True, by_target=1),
    "informative weights, grouped": cluster_sample,
    "matched pairs": partial(matched, size=2),
    "matched sets of four": partial(matched, size=4),
    "Poisson counts": partial(counts, rate=0.5, overdispersion=0),
    "rare counts": partial(counts, rate=0.05, overdispersion=0),
    "overdispersed counts": partial(counts, rate=2, overdispersion=1),
    "overdispersed counts, 100 rows": partial(counts, rate=20, overdispersion=0.3, rows=100),
    "late entry": late_entry,
    "start/stop rows": partial(start_stop, is_grouped=False),
    "start/stop rows, grouped": partial(start_stop, is_grouped=True),
}


if __name__ == "__main__":
    beside_r()
