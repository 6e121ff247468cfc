"""How often a default study calls an unbiased measure biased.

python benchmarks/bias_alarms.py IMPORTANCES.parquet, from the default study with many seeds
"""

import sys
from dataclasses import replace

import numpy as np

from rfbias import read_results
from rfbias.studies.scoring.cells import split_cells
from rfbias.studies.scoring.summary import summarise_cell

SEEDS, DRAWS = 100, 1000
PER_SEED = ("values", "relevant", "columns", "borrows", "yardstick")


def main() -> None:
    cells = [c for c in split_cells(read_results(sys.argv[1])) if c.labels["importance"] != "gini"]

    def is_alarmed(seeds: np.ndarray) -> bool:
        parts = (replace(c, **{name: getattr(c, name)[seeds] for name in PER_SEED}) for c in cells)
        return any(summarise_cell(part)["biased"] for part in parts)

    count, rng = len(cells[0].values), np.random.default_rng(0)
    apart = [is_alarmed(seeds) for seeds in np.arange(count // SEEDS * SEEDS).reshape(-1, SEEDS)]
    drawn = [is_alarmed(rng.permutation(count)[:SEEDS]) for _ in range(DRAWS)]
    print(
        f"{sum(apart)} of {len(apart)} disjoint studies, {np.mean(drawn):.3f} of overlapping ones"
    )


if __name__ == "__main__":
    main()
