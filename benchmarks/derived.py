"""How often a column that is computed from others is said to add, and how often a real part is.

python benchmarks/derived.py [--rows 500] [--seeds 200] [--part 0.4] [--exact] [--only REGEX]
"""

import argparse
import re
from collections.abc import Callable

import numpy as np

from derived_designs import DERIVED
from rfbias.inference.residual.answers import ask
from rfbias.tables.dataset import Dataset


def rate(design: Callable[..., Dataset], rows: int, seeds: int, **settings: float) -> float:
    """The share of data sets in which the derived column, the first, has p <= 0.05."""
    tables = (design(np.random.default_rng([s, 2027]), rows, **settings) for s in range(seeds))
    answers = [ask(table, [], only=table.names[:1])[0] for table in tables]
    return float(np.mean([answer.addition.p_value <= 0.05 for answer in answers]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--part", type=float, default=0, help="the slope on the column's own noise")
    parser.add_argument("--exact", action="store_true", help="the column has no noise")
    parser.add_argument("--only", default="")
    given, rates = parser.parse_args(), []
    settings = {"part": given.part} | ({"blur": 0} if given.exact else {})
    for name in filter(re.compile(given.only).search, DERIVED):
        rates.append(rate(DERIVED[name], given.rows, given.seeds, **settings))
        print(f"{name}: {rates[-1]:.3f}", flush=True)
    print(f"mean: {np.mean(rates):.3f}")


if __name__ == "__main__":
    main()
