"""Other people's answers, offered only to cells that were run with the same settings."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rfbias.config.study import Cell

_LEVELS_STUDY = {"design": "levels", "rows": 1000, "min_levels": 2, "max_levels": 32}

# Mean Gini in the levels study under one-hot, by number of levels: ranger 0.18.0, 40 seeds.
_RANGER_SUMMED = {2: 3.4, 4: 6.6, 10: 12.7, 16: 17.1, 32: 22.9}
_RANGER_PER_COLUMN = {2: 1.69, 4: 1.64, 10: 1.27, 16: 1.07, 32: 0.72}

# Strobl et al. 2007, Table 3, randomForest with the bootstrap: share with X2 first, by effect.
_STROBL_FIRST = {
    "permutation_scaled": {0.05: 0.234, 0.1: 0.497, 0.15: 0.770, 0.2: 0.956},
    "permutation": {0.05: 0.194, 0.1: 0.413, 0.15: 0.701, 0.2: 0.928},
}

# From the notebook of Li et al. 2019, with deep trees. It clips negative importances to zero.
_LI_AUC = {"ufi": 0.724, "gini": 0.118}


@dataclass(frozen=True)
class PublishedMeans:
    by_levels: dict[int, float]
    source: str


@dataclass(frozen=True)
class PublishedScore:
    value: float
    source: str


def published_means(cell: Cell, per_column: bool = False) -> PublishedMeans | None:
    """Mean importance by number of levels in the levels study, as R gives it."""
    mtry = 22 if cell.encoding == "onehot" else 5  # the square roots of 527 and 31 columns
    if not _matches(cell, _LEVELS_STUDY | {"target": "binary"}, trees=100, mtry=(None, mtry)):
        return None
    if (cell.encoding, cell.importance) == ("onehot", "gini"):
        means = _RANGER_PER_COLUMN if per_column else _RANGER_SUMMED
        return PublishedMeans(means, "R's ranger 0.18.0, 40 seeds")
    if means := _random_forest_means().get((cell.encoding, cell.importance), {}):
        return PublishedMeans(means, "R's randomForest 4.7-1.2, 200 seeds")
    return None


def published_scores(cell: Cell) -> dict[str, PublishedScore]:
    """Published values by the name of their scorecard column."""
    # R's defaults, 500 trees and mtry 2, are the settings that reproduce Strobl's table.
    if _matches(cell, {"design": "strobl2007", "rows": 120}, trees=500, mtry=(None, 2)):
        share = _STROBL_FIRST.get(cell.importance, {}).get(cell.design["effect"])
        if share is not None and cell.encoding == "factor":
            return {"first": PublishedScore(share, "Strobl et al. 2007, Table 3")}
    is_li = _matches(cell, {"design": "li2019", "rows": 1000}, trees=100, mtry=(10,))
    if is_li and cell.importance in _LI_AUC:
        source = "Li et al. 2019 (negatives clipped to 0)"
        return {"auc": PublishedScore(_LI_AUC[cell.importance], source)}
    return {}


def _matches(cell: Cell, design: dict[str, Any], trees: int, mtry: tuple[int | None, ...]) -> bool:
    """Every source grew deep trees on a full bootstrap sample."""
    forest = cell.forest
    return (
        design.items() <= cell.design.items()
        and forest["trees"] == trees
        and forest["mtry"] in mtry
        and forest["node_size"] in (None, 1)
        and forest["min_leaf"] == 1
        and forest["replace"]
        and forest["sample_fraction"] in (None, 1)
    )


@cache
def _random_forest_means() -> dict[tuple[str, str], dict[int, float]]:
    means: dict[tuple[str, str], dict[int, float]] = {}
    with Path(__file__).with_name("randomforest_levels.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            by_levels = means.setdefault((row["encoding"], row["importance"]), {})
            by_levels[int(row["levels"])] = float(row["mean"])
    return means
