"""The job that computes one cell for a block of seeds."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rfbias.errors import InputError
from rfbias.forest.columns import make_columns
from rfbias.forest.settings import ForestSettings
from rfbias.measures.target_encoding import encoded
from rfbias.storage.blocks import span_of, write_block
from rfbias.storage.keys import load
from rfbias.studies.yardstick import with_strong_variable, yardstick_is_due
from rfbias.tables.dataset import Dataset


def fit_block(
    block: Path,
    threads: int,
    design: str,
    method: str,
    encoding: str,
    data: str,
    yardstick: bool,
    **settings: dict[str, Any],
) -> None:
    """`design` and `method` name code, so that no catalogue is part of a block's key."""
    model, forest = load(design)(**settings["parameters"]), ForestSettings(**settings["forest"])
    if model.fingerprint() != data:
        raise InputError("The design's file changed during this run. Run it again.")
    measure = _measure(method, encoding, **settings["outside"])

    def fit(dataset: Dataset, seed: int) -> dict[str, np.ndarray]:
        started, dataset = time.perf_counter(), encoded(dataset, encoding, seed)
        columns = make_columns(dataset, encoding)
        try:
            values = measure(dataset, columns, forest, seed, threads)
        except InputError as error:
            cell = f"{encoding} encoding, {settings['outside'].get('settings') or 'no settings'}"
            raise InputError(
                f"At seed {seed} of the cell {block.parent.name} ({cell}), {method} {error}"
            ) from error
        seconds = np.full(len(values), time.perf_counter() - started)
        widths = np.bincount(columns.info["variable"])
        return {"columns": widths, "value": values, "seconds": seconds}

    parts = []
    for seed in span_of(block):
        drawn = model.simulate(seed)
        found, strong = fit(drawn.dataset, seed), np.full(len(drawn.levels), np.nan)
        if yardstick and yardstick_is_due(seed):
            dataset, variable = with_strong_variable(drawn.dataset, seed)
            strong[variable] = fit(dataset, seed)["value"][variable]
        parts.append(
            {
                "seed": np.full(len(drawn.levels), seed),
                "variable": drawn.dataset.names,
                "kind": drawn.dataset.kinds,
                "levels": drawn.levels,
                "relevant": drawn.relevant,
                **found,
                "borrows": drawn.borrows,
                "yardstick": strong,
            }
        )
    write_block(block, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def _measure(method: str, encoding: str, **outside: Any) -> Callable[..., np.ndarray]:
    if not outside:
        return load(method)
    # Imported late, so that our own measures start without pandas.
    from rfbias.measures.outside import open_door

    return open_door(method, encoding, **outside)
