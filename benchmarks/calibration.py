"""False alarms and power of the audit's tests, by simulation. Nothing is declared but groups.

python benchmarks/calibration.py SUITE [--seeds 400] [--only REGEX] [--table FILE TARGET]
"""

import argparse
import re
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from dependent_rows import DEPENDENT, INDEPENDENT
from derived_designs import BLIND_SPOTS
from designs import DESIGNS, Design, published, pure_pair, real_columns
from fresh_designs import FRESH
from noise_levels import NOISE_DESIGNS
from rfbias.audits.config import AnalysisOptions
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.run import run_stages
from rfbias.audits.verdicts import p_values_of
from rfbias.inference.dependence.finding import with_found_structure
from rfbias.tables.dataset import Dataset
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import read_table
from unseen_designs import UNSEEN

LEVEL = 0.05
Tester = Callable[[Dataset], pd.DataFrame]


def audited(dataset: Dataset) -> pd.DataFrame:
    """Each column's p-values, as a default audit gives them."""
    inquiry, options = Inquiry.of(with_found_structure(dataset)[1], 0), AnalysisOptions()
    found = run_stages(inquiry, options, ["sets", "questions"])
    return p_values_of(pd.DataFrame(found, inquiry.dataset.names).assign(set=""), options, "")


def hits(design: Design, seeds: int, tester: Tester = audited) -> pd.DataFrame:
    """Whether each p-value is within the level, by seed and column."""
    tables = [tester(design(np.random.default_rng([seed, 2024]))) for seed in range(seeds)]
    return pd.concat(tables, keys=range(seeds), names=["seed", "column"]) <= LEVEL


def is_named(found: pd.Series, prefixes: tuple[str, ...]) -> np.ndarray:
    return np.array([name.startswith(prefixes) for name in found.index.get_level_values(-1)])


def rates(found: pd.Series, nulls: tuple[str, ...]) -> str:
    """Columns that differ only in a final number are pooled, except for the worst."""
    each = found.groupby("column").mean()
    null = each[is_named(each, nulls)]
    pooled = each.groupby(lambda name: re.sub(r"_\d+$", "", name)).mean()
    listed = ", ".join(f"{name} {rate:.3f}" for name, rate in pooled.items())
    return f"false alarms {null.mean():.3f}, at worst {null.max():.3f} | {listed}"


def adds(found: pd.DataFrame) -> str:
    return rates(found["adds_p_value"], ("null", "noise"))


def related(found: pd.DataFrame) -> str:
    return rates(found["p_value"], ("noise",))


def matters(found: pd.DataFrame) -> str:
    confirmed = found["p_adjusted"]
    false = (confirmed & is_named(confirmed, ("noise",))).groupby("seed").sum()
    rate = (false / confirmed.groupby("seed").sum().clip(lower=1)).mean()
    return f"false discovery rate {rate:.3f}, {rates(confirmed, ('noise',))}"


SUITES: dict[str, tuple[dict[str, Design], Callable[[pd.DataFrame], str]]] = {
    "adds": (DESIGNS, adds),
    "blind": (BLIND_SPOTS, adds),
    "fresh": (FRESH, adds),
    "unseen": (UNSEEN, adds),
    "related": (NOISE_DESIGNS, related),
    "rows": (DEPENDENT | INDEPENDENT, matters),
    "wide": (
        {"Degenhardt": published("degenhardt2019", "noise"), "a pure pair in 1000": pure_pair},
        matters,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--seeds", type=int, default=400)
    parser.add_argument("--only", default="")
    parser.add_argument("--table", nargs=2, help="use its columns under a simulated target")
    given = parser.parse_args()
    designs, summary = SUITES[given.suite]
    if given.table:
        source = read_table(given.table[0], ReadingOptions(target=given.table[1])).dataset
        designs = {given.table[0]: partial(real_columns, source)}
    for name, design in designs.items():
        if re.search(given.only, name):
            start, found = time.process_time(), summary(hits(design, given.seeds))
            print(
                f"{name} ({(time.process_time() - start) / given.seeds:.2f} s): {found}", flush=True
            )


if __name__ == "__main__":
    main()
