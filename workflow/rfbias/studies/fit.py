"""The job that computes a block of seeds for one cell, and for those that share its forests."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rfbias.errors import InputError
from rfbias.forest.columns import make_columns
from rfbias.forest.settings import ForestSettings
from rfbias.measures.compute import compute
from rfbias.measures.target_encoding import encoded
from rfbias.storage.blocks import is_stored, span_of, write_block
from rfbias.storage.keys import load
from rfbias.storage.watching import Watch, changed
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
    sharing: dict[str, str],
    **settings: dict[str, Any],
) -> None:
    """`design` and `method` name code, so that no catalogue is part of a block's key.

    `sharing` has the folder and method of each other cell that is read off the same forests.
    """
    model, forest = load(design)(**settings["parameters"]), ForestSettings(**settings["forest"])
    if model.fingerprint() != data:
        raise InputError("The design's file changed during this run. Run it again.")
    seeds, cache = span_of(block), block.parents[1]
    measures = {
        cache / folder / block.name: load(other)
        for folder, other in sharing.items()
        if not is_stored(cache / folder, seeds)
    }
    watch = Watch()
    # Written last, as it stands for them all.
    measures[block] = _measure(method, encoding, watch, **settings["outside"])
    wanted = list(measures.values())

    def fit(dataset: Dataset, seed: int) -> list[dict[str, np.ndarray]]:
        started, dataset = time.perf_counter(), encoded(dataset, encoding, seed)
        columns, for_others = make_columns(dataset, encoding), dict.fromkeys(wanted, 0.0)
        try:
            found = compute(wanted, dataset, columns, forest, seed, threads, for_others)
        except InputError as error:
            cell = f"{encoding} encoding, {settings['outside'].get('settings') or 'no settings'}"
            raise InputError(
                f"At seed {seed} of the cell {block.parent.name} ({cell}), {method} {error}"
            ) from error
        seconds = np.full(len(dataset.names), time.perf_counter() - started)
        widths = np.bincount(columns.info["variable"])
        return [
            {"columns": widths, "value": values, "seconds": seconds - for_others[measure]}
            for measure, values in zip(wanted, found, strict=True)
        ]

    parts: dict[Path, list[dict[str, Any]]] = {path: [] for path in measures}
    for seed in seeds:
        drawn = model.simulate(seed)
        strong = np.full((len(measures), len(drawn.levels)), np.nan)
        if yardstick and yardstick_is_due(seed):
            dataset, variable = with_strong_variable(drawn.dataset, seed)
            strong[:, variable] = [found["value"][variable] for found in fit(dataset, seed)]
        for rows, found, own in zip(parts.values(), fit(drawn.dataset, seed), strong, strict=True):
            rows.append(
                {
                    "seed": np.full(len(drawn.levels), seed),
                    "variable": drawn.dataset.names,
                    "kind": drawn.dataset.kinds,
                    "levels": drawn.levels,
                    "relevant": drawn.relevant,
                    **found,
                    "borrows": drawn.borrows,
                    "yardstick": own,
                }
            )
    if settings["outside"].get("source"):
        watch.record(block.parent)
        if edited := changed(block.parent):
            raise InputError(f"For {method}, {edited} changed during this run. Run it again.")
    for path, rows in parts.items():
        write_block(path, {name: np.concatenate([each[name] for each in rows]) for name in rows[0]})


def _measure(method: str, encoding: str, watch: Watch, **outside: Any) -> Callable[..., np.ndarray]:
    if not outside:
        return load(method)
    # Imported late, so that our own measures start without pandas.
    from rfbias.measures.outside import open_door

    return open_door(method, encoding, watch, **outside)
