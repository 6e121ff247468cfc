"""Other people's answers, each with the settings that it holds for."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Every source grew deep trees on a full bootstrap sample.
_DEEP = {
    "node_size": (None, 1),
    "min_leaf": (1,),
    "max_depth": (None,),
    "replace": (True,),
    "sample_fraction": (None, 1),
}


@dataclass(frozen=True)
class Published:
    quantity: str
    """A column of the scorecard, or `means` or `means_per_column`, by number of levels."""
    value: Any
    source: str
    settings: dict[str, Any]
    """The value, or a tuple of the values, that each setting must have."""

    def holds_for(self, given: Mapping[str, Any]) -> bool:
        return all(
            given[name] in (wanted if isinstance(wanted, tuple) else (wanted,))
            for name, wanted in (_DEEP | self.settings).items()
        )


def _levels() -> Iterator[Published]:
    study = {"rows": 1000, "min_levels": 2, "max_levels": 32, "target": "binary", "trees": 100}
    # mtry is the square root of 527 columns under one-hot, else of 31.
    onehot = study | {"encoding": "onehot", "importance": "gini", "mtry": (None, 22)}
    ranger = "R's ranger 0.18.0, 40 seeds"
    yield Published("means", {2: 3.4, 4: 6.6, 10: 12.7, 16: 17.1, 32: 22.9}, ranger, onehot)
    per_column = {2: 1.69, 4: 1.64, 10: 1.27, 16: 1.07, 32: 0.72}
    yield Published("means_per_column", per_column, ranger, onehot)

    means: dict[tuple[str, str], dict[int, float]] = {}
    with Path(__file__).with_name("randomforest_levels.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            by_levels = means.setdefault((row["encoding"], row["importance"]), {})
            by_levels[int(row["levels"])] = float(row["mean"])
    for (encoding, importance), by_levels in means.items():
        cell = study | {"encoding": encoding, "importance": importance, "mtry": (None, 5)}
        yield Published("means", by_levels, "R's randomForest 4.7-1.2, 200 seeds", cell)


LEVELS = tuple(_levels())

# randomForest with the bootstrap. R's defaults, 500 trees and mtry 2, reproduce the table.
_STROBL = {"rows": 120, "trees": 500, "mtry": (None, 2), "encoding": "factor"}
STROBL_2007 = tuple(
    Published(
        "first",
        share,
        "Strobl et al. 2007, Table 3",
        _STROBL | {"importance": importance, "effect": effect},
    )
    for importance, shares in (
        ("permutation_scaled", (0.234, 0.497, 0.770, 0.956)),
        ("permutation", (0.194, 0.413, 0.701, 0.928)),
    )
    for effect, share in zip((0.05, 0.1, 0.15, 0.2), shares, strict=True)
)

LI_2019 = tuple(
    Published(
        "auc",
        auc,
        "Li et al. 2019 (negatives clipped to 0)",
        {"rows": 1000, "trees": 100, "mtry": 10, "true_among": 10, "importance": importance},
    )
    for importance, auc in (("ufi", 0.724), ("gini", 0.118))
)
