"""Rare outcomes in tables too large to test whole: the size and false alarms from the sample.

python benchmarks/large_tables.py [--rows 1000000] [--tested 100000] [--seeds 5]
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from designs import Rng, coin, factor, table
from rfbias.inference.residual.answers import ask
from rfbias.tables.dataset import Dataset
from rfbias.tables.sampling import stratified_sample
from rfbias.tables.target import Target


def _columns(rng: Rng, x: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    """Only the first, `x`, adds."""
    columns = {"x": x, "null_follower": x + rng.normal(size=len(x))}
    columns["noise_flag"] = rng.random(len(x)) < 0.3
    return x, columns | {"noise_factor": factor(rng.integers(8, size=len(x)))}


def rare_class(rng: Rng, rows: int) -> Dataset:
    x, columns = _columns(rng, rng.normal(size=rows))
    return table(columns, coin(rng, x - 4.4))


def rare_events(rng: Rng, rows: int) -> Dataset:
    """The flag shortens the follow-up, and does nothing else."""
    x, columns = _columns(rng, rng.normal(size=rows))
    event = rng.exponential(80, rows) / np.exp(x)
    end = rng.exponential(np.where(columns["noise_flag"], 0.3, 1))
    return table(
        columns, x, target=Target.censored(np.minimum(event, end), (event < end).astype(float))
    )


def rare_amounts(rng: Rng, rows: int) -> Dataset:
    x, columns = _columns(rng, rng.normal(size=rows))
    return table(columns, coin(rng, x - 4.4) * rng.gamma(4, size=rows))


def heavy_tail(rng: Rng, rows: int) -> Dataset:
    x, columns = _columns(rng, rng.normal(size=rows))
    return table(columns, np.exp(x + 1.5 * rng.normal(size=rows)))


def rare_exposure(rng: Rng, rows: int, is_class: bool) -> Dataset:
    """Forty rows have it, and forty others an exposure that does nothing."""
    x, columns = _columns(rng, 1.0 * (rng.permutation(rows) < 40))
    columns["noise_exposure"] = rng.permutation(rows) < 40
    return table(columns, coin(rng, 4 * x - 4) if is_class else 2 * x + rng.normal(size=rows))


def scattered_positives(rng: Rng, rows: int) -> Dataset:
    x, drift = lfilter([0.8], [1, -0.6], rng.normal(size=(2, rows)))
    columns = _columns(rng, x)[1] | {"noise_drift": drift}
    return table(columns, coin(rng, x - 6), time=np.arange(float(rows)))


def early_positives(rng: Rng, rows: int) -> Dataset:
    """A series with no positive after its first tenth."""
    x, drift = lfilter([0.8], [1, -0.6], rng.normal(size=(2, rows)))
    time, columns = np.arange(float(rows)), _columns(rng, x)[1] | {"noise_drift": drift}
    return table(columns, coin(rng, x - 3) & (time < rows / 10), time=time)


DESIGNS: dict[str, Callable[[Rng, int], Dataset]] = {
    "a rare class": rare_class,
    "rare events": rare_events,
    "rare amounts among zeros": rare_amounts,
    "a heavy tail": heavy_tail,
    "a rare exposure": partial(rare_exposure, is_class=False),
    "a rare exposure and class": partial(rare_exposure, is_class=True),
    "a series with scattered positives": scattered_positives,
    "a series with early positives": early_positives,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"rows": 1_000_000, "tested": 100_000, "seeds": 5}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    for name, design in (each for each in DESIGNS.items() if given.only in each[0]):
        runs = []
        for seed in range(given.seeds):
            whole = design(np.random.default_rng([seed, 2024]), given.rows)
            full = ask(whole, [], only=["x"])[0].addition
            found, *nulls = ask(stratified_sample(whole, given.tested), []).values()
            run = {"adds, all rows": full.share.value, "sample": found.addition.share.value}
            run["power, all rows"], run["its sample"] = (
                each.p_value <= 0.05 for each in (full, found.addition)
            )
            run["false alarms, adds"] = np.mean([each.addition.p_value <= 0.05 for each in nulls])
            runs.append(run | {"related": np.mean([each.related_p <= 0.05 for each in nulls[1:]])})
        means = pd.DataFrame(runs).mean().items()
        print(f"{name}: " + "; ".join(f"{key} {mean:.4f}" for key, mean in means), flush=True)


if __name__ == "__main__":
    main()
