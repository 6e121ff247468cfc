"""The job that computes one cell for a block of seeds."""

from pathlib import Path
from typing import Any

import numpy as np

from rfbias.forest.columns import make_columns
from rfbias.forest.settings import ForestSettings
from rfbias.storage.blocks import span_of, write_block
from rfbias.storage.keys import load


def fit_block(
    block: Path, threads: int, design: str, method: str, encoding: str, **settings: dict[str, Any]
) -> None:
    """`design` and `method` name code, so that no catalogue is part of a block's key."""
    model, forest = load(design)(**settings["parameters"]), ForestSettings(**settings["forest"])
    parts = []
    for seed in span_of(block):
        data = model.simulate(seed)
        columns = make_columns(data.dataset, encoding)
        parts.append(
            {
                "seed": np.full(len(data.levels), seed),
                "variable": data.dataset.names,
                "kind": data.dataset.kinds,
                "levels": data.levels,
                "relevant": data.relevant,
                "columns": np.bincount(columns.info["variable"]),
                "value": load(method)(data.dataset, columns, forest, seed, threads),
            }
        )
    write_block(block, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
