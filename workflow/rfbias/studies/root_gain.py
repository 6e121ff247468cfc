"""The best root-split gain that pure noise offers, by encoding and number of levels."""

from pathlib import Path

import numpy as np

from rfbias.forest.columns import make_columns
from rfbias.forest.forest import Batch, Forest
from rfbias.forest.settings import ForestSettings
from rfbias.storage.blocks import write_block
from rfbias.tables.dataset import ENCODINGS, Dataset
from rfbias.tables.target import Target

SAMPLES = 1000
LEVEL_COUNTS = 12
MOST_LEVELS = 128
ROWS_PER_LEVEL = 30


def explain_bias(block: Path, threads: int, min_levels: int, max_levels: int) -> None:
    rows = root_gains(min_levels, max_levels)
    write_block(block, {name: np.array([row[name] for row in rows]) for name in rows[0]})


def root_gains(min_levels: int, max_levels: int) -> list[dict[str, object]]:
    """Mean and standard error in chi-square units, at level counts spread over the range."""
    low, high = min(min_levels, MOST_LEVELS), min(max_levels, MOST_LEVELS)
    counts = np.unique(np.geomspace(low, high, LEVEL_COUNTS).round().astype(int)).tolist()
    return [_root_gain(encoding, levels) for encoding in ENCODINGS for levels in counts]


def _root_gain(encoding: str, levels: int) -> dict[str, object]:
    # Every level holds both classes equally, so each tree's bootstrap is a fresh sample of noise.
    row = np.arange(2 * levels * max(ROWS_PER_LEVEL // 2, 500 // levels), dtype=np.float64)
    noise = Dataset(("x",), ("categorical",), (row // 2 % levels)[None], Target.of(row % 2, 2))
    columns = make_columns(noise, encoding)
    width = len(columns.info)
    settings = ForestSettings(trees=SAMPLES, mtry=width, node_size=noise.rows // 2)
    forest = Forest(noise, width, settings, seed=levels, routed=False)
    mean, mean_square = forest.sum_of(columns, _root_moments) / SAMPLES
    error = ((mean_square - mean**2) / SAMPLES) ** 0.5
    return {"encoding": encoding, "levels": levels, "mean": float(mean), "se": float(error)}


def _root_moments(batch: Batch) -> np.ndarray:
    fair_coin_impurity = 0.5
    gains = batch.grown.nodes["gain"][batch.grown.roots[:-1]] / fair_coin_impurity
    return np.array([gains.sum(), (gains**2).sum()])
