"""The job that joins a study's blocks into its tables, one cell in memory at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rfbias.storage.blocks import read_blocks
from rfbias.storage.files import replacing, write
from rfbias.storage.ownership import Owner
from rfbias.storage.publishing import publishing
from rfbias.storage.results import as_csv, stamped
from rfbias.storage.versions import versions
from rfbias.studies.scoring.ranking import compare
from rfbias.studies.scoring.scorecard import scorecard
from rfbias.studies.scoring.summary import summarise
from rfbias.studies.scoring.true_variables import true_variables

Cells = list[tuple[str, dict[str, Any]]]
"""Each cell's folder in the cache, and its labels."""


def aggregate(
    marker: Path,
    threads: int,
    names: list[str],
    settings: dict[str, Any],
    cells: Cells,
    skipped: list[dict[str, Any]],
) -> None:
    summaries, scores, truths = [], [], []
    record = {"settings": settings, "versions": versions()}
    with publishing(marker, Owner(), names, record) as (importances, *paths):
        tables = _cell_tables(marker.parents[1] / "cache", cells, settings["seeds"])
        first = next(tables)
        schema = stamped(first[0].schema, settings)
        with replacing(importances) as file, pq.ParquetWriter(file, schema) as writer:
            for table, seconds in chain([first], tables):
                writer.write_table(table)
                results = table.to_pandas(strings_to_categorical=True)
                summaries.append(summarise(results).assign(seconds_per_fit=seconds))
                scores.append(scorecard(results))
                truths.append(true_variables(results))
        summaries += [pd.DataFrame([row | {"seeds": 0, "biased": False}]) for row in skipped]
        cards, truths = pd.concat(scores), [rows for rows in truths if len(rows)] or truths[:1]
        made = (
            pd.concat(summaries),
            cards.drop(columns="left_out"),
            compare(cards),
            pd.concat(truths),
        )
        for path, rows in zip(paths, made, strict=True):
            write(path, as_csv(rows))


def _cell_tables(cache: Path, cells: Cells, seeds: int) -> Iterator[tuple[pa.Table, float]]:
    """Each with its median seconds, which stay out of the table as the seed does not fix them."""
    labels = {name: _of_one_type([own[name] for _, own in cells]) for name in cells[0][1]}
    for index, (folder, _) in enumerate(cells):
        values = read_blocks(cache / folder, seeds)
        seconds = float(f"{np.median(values.pop('seconds')):.3g}")
        repeated = {name: pa.repeat(labels[name][index], len(values["seed"])) for name in labels}
        yield pa.table(repeated | values), seconds


def _of_one_type(values: list[Any]) -> pa.Array:
    """An axis such as [sqrt, 0.5] becomes text. Null fits any type."""
    kinds = {float if type(value) is int else type(value) for value in values if value is not None}
    return pa.array([v if v is None or len(kinds) < 2 else str(v) for v in values])
