"""The job that joins a study's blocks into its tables, one cell in memory at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rfbias.errors import InputError
from rfbias.phrases import counted
from rfbias.storage.blocks import read_blocks, read_failures
from rfbias.storage.files import replacing, write
from rfbias.storage.ownership import Owner
from rfbias.storage.publishing import publishing
from rfbias.storage.results import as_csv, stamped
from rfbias.storage.versions import versions
from rfbias.studies.quantities import PER_VALUE, QUANTITIES
from rfbias.studies.scoring.cells import failures
from rfbias.studies.scoring.ranking import compare
from rfbias.studies.scoring.scorecard import scorecard
from rfbias.studies.scoring.summary import summarise
from rfbias.studies.scoring.variables import null_variables, true_variables

Cells = list[tuple[str, dict[str, Any], dict[str, bool]]]
"""Each cell's folder in the cache, its labels, and how its values are read."""
_EMPTY = "It gave no values."


def aggregate(
    marker: Path,
    threads: int,
    names: list[str],
    settings: dict[str, Any],
    cells: Cells,
    skipped: list[dict[str, Any]],
) -> None:
    cache, alpha = marker.parents[1] / "cache", settings["alpha"]
    _refuse_cells_that_always_fail(cache, cells, settings["seeds"])
    summaries, scores, truths, nulls, failed = [], [], [], [], []
    record = {"settings": settings, "versions": versions()}
    with publishing(marker, Owner(), names, record) as (importances, *paths):
        tables = _cell_tables(cache, cells, settings["seeds"])
        first = next(tables)
        schema = stamped(first[0].schema, settings)
        with replacing(importances) as file, pq.ParquetWriter(file, schema) as writer:
            for table, seconds in chain([first], tables):
                writer.write_table(table)
                results = table.to_pandas(strings_to_categorical=True)
                summaries.append(summarise(results).assign(seconds_per_fit=seconds))
                scores.append(scorecard(results, alpha))
                truths.append(true_variables(results, alpha))
                nulls.append(null_variables(results, alpha))
                failed.append(failures(results))
        summaries += [pd.DataFrame([row | {"seeds": 0, "biased": False}]) for row in skipped]
        cards = pd.concat(scores)
        made = (
            pd.concat(summaries),
            cards.drop(columns=["left_out", "is_test"]),
            compare(cards, alpha),
            *map(_joined, (truths, nulls, failed)),
        )
        for path, rows in zip(paths, made, strict=True):
            write(path, as_csv(rows))


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([rows for rows in parts if len(rows)] or parts[:1])


def _refuse_cells_that_always_fail(cache: Path, cells: Cells, seeds: int) -> None:
    """Their blocks are removed, as no key may see the cause: a missing package, say."""
    messages = []
    for folder, labels, _ in cells:
        if len(failed := read_failures(cache / folder, seeds)) == seeds:
            place = ", ".join(filter(None, [f"{labels['encoding']} encoding", labels["setting"]]))
            messages.append((folder, f"{labels['importance']} ({place})", failed[0]))
    for folder, _, _ in messages:
        for block in (cache / folder).glob("*.zip"):
            block.unlink()
    if messages:
        _, cell, message = messages[0]
        others = f" So did {counted(len(messages) - 1, 'other cell')}." if messages[1:] else ""
        raise InputError(f"{cell} failed at every seed.{others} At seed 0: {message}")


def _cell_tables(cache: Path, cells: Cells, seeds: int) -> Iterator[tuple[pa.Table, float]]:
    """Each with its median seconds, which stay out of the table as the seed does not fix them."""
    labels = {name: _of_one_type([own[name] for _, own, _ in cells]) for name in cells[0][1]}
    for index, (folder, _, reading) in enumerate(cells):
        values = read_blocks(cache / folder, seeds)
        seconds = float(f"{np.nanmedian(values['seconds']):.3g}")
        values |= _as_read(values, **reading)
        values["failure"] = _failure_column(values, read_failures(cache / folder, seeds), seeds)
        repeated = {name: pa.repeat(labels[name][index], len(values["seed"])) for name in labels}
        yield pa.table(repeated | {name: values[name] for name in PER_VALUE}), seconds


def _as_read(
    values: dict[str, np.ndarray], is_test: bool, asks_adding: bool, is_estimator: bool
) -> dict[str, np.ndarray]:
    return {
        "value": values["p_value" if is_test else "estimate"],
        "truth": np.where(is_estimator, values["truth"], np.nan),
        "is_test": np.full(len(values["seed"]), is_test),
        "is_null": ~values["relevant"] & (asks_adding | ~values["borrows"]),
    }


def _failure_column(values: dict[str, np.ndarray], raised: dict[int, str], seeds: int) -> pa.Array:
    """A test that only estimates has no `value`, and is judged by what it does give."""
    given = (values[name] for name in ("value", *QUANTITIES) if not np.isnan(values[name]).all())
    is_empty = np.isnan(next(given, values["value"])).reshape(seeds, -1).all(axis=1)
    messages = [raised.get(seed, _EMPTY) if is_empty[seed] else "" for seed in range(seeds)]
    return pa.array(messages).take(values["seed"])


def _of_one_type(values: list[Any]) -> pa.Array:
    """An axis such as [sqrt, 0.5] becomes text. Null fits any type."""
    kinds = {float if type(value) is int else type(value) for value in values if value is not None}
    return pa.array([v if v is None or len(kinds) < 2 else str(v) for v in values])
