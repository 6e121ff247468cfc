"""How often a column that is computed from others is said to add, and how often a real part is.

python benchmarks/derived.py [--rows 500] [--seeds 200] [--part 0.4] [--exact] [--only REGEX]
python benchmarks/derived.py --table FILE TARGET [--rows 500] [--seeds 200] [--exact]
"""

import argparse
import re
from collections.abc import Callable

import numpy as np

from derived_designs import DERIVED, risk_score
from rfbias.inference.residual.answers import ask
from rfbias.tables.dataset import Dataset
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import read_table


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
    parser.add_argument("--table", nargs=2, help="the column is a risk score of its two classes")
    given, designs, rates = parser.parse_args(), DERIVED, []
    settings = ({"part": given.part} if given.part else {}) | ({"blur": 0} if given.exact else {})
    if given.table:
        source = read_table(given.table[0], ReadingOptions(target=given.table[1])).dataset
        designs = {"risk score": risk_score(source)}
    for name in filter(re.compile(given.only).search, designs):
        rates.append(rate(designs[name], given.rows, given.seeds, **settings))
        print(f"{name}: {rates[-1]:.3f}", flush=True)
    print(f"mean: {np.mean(rates):.3f}")


if __name__ == "__main__":
    main()
