"""The job that computes one cell for a block of seeds."""

from pathlib import Path
from typing import Any

import numpy as np

from rfbias.forest.columns import make_columns
from rfbias.forest.settings import ForestSettings
from rfbias.storage.blocks import span_of, write_block
from rfbias.storage.keys import load
from rfbias.studies.designs.base import simulation


def fit_block(
    block: Path,
    threads: int,
    model: str,
    parameters: dict[str, Any],
    draw: str,
    method: str,
    forest: dict[str, Any],
    encoding: str,
) -> None:
    """`model`, `draw` and `method` name code, so that no catalogue is part of a block's key."""
    design, settings, parts = load(model)(**parameters), ForestSettings(**forest), []
    for seed in span_of(block):
        data = simulation(design, load(draw), seed)
        columns = make_columns(data.dataset, encoding)
        parts.append(
            {
                "seed": np.full(len(data.levels), seed),
                "variable": data.dataset.names,
                "kind": data.dataset.kinds,
                "levels": data.levels,
                "relevant": data.relevant,
                "columns": np.bincount(columns.info["variable"]),
                "value": load(method)(data.dataset, columns, settings, seed, threads),
            }
        )
    write_block(block, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
