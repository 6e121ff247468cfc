"""The job that joins a study's blocks into its tables, one cell in memory at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rfbias.storage.blocks import read_blocks
from rfbias.storage.files import replacing, write
from rfbias.storage.ownership import Owner
from rfbias.storage.publishing import publishing
from rfbias.storage.results import as_csv, stamped
from rfbias.storage.versions import versions
from rfbias.studies.scoring.scorecard import scorecard
from rfbias.studies.scoring.summary import summarise

Cells = list[tuple[str, dict[str, Any]]]
"""Each cell's folder in the cache, and its labels."""


def aggregate(
    marker: Path, threads: int, names: list[str], settings: dict[str, Any], cells: Cells
) -> None:
    summaries, scores = [], []
    record = {"settings": settings, "versions": versions()}
    with publishing(marker, Owner(), names, record) as (importances, summary_path, scores_path):
        tables = _cell_tables(marker.parents[1] / "cache", cells, settings["seeds"])
        first = next(tables)
        schema = stamped(first.schema, settings)
        with replacing(importances) as file, pq.ParquetWriter(file, schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                results = table.to_pandas(strings_to_categorical=True)
                summaries.append(summarise(results))
                scores.append(scorecard(results))
        write(summary_path, as_csv(pd.concat(summaries)))
        write(scores_path, as_csv(pd.concat(scores)))


def _cell_tables(cache: Path, cells: Cells, seeds: int) -> Iterator[pa.Table]:
    # One table of all the labels gives an axis one type, also where some cells hold null.
    labels = pa.Table.from_pylist([own for _, own in cells])
    for index, (folder, _) in enumerate(cells):
        values = read_blocks(cache / folder, seeds)
        rows = len(values["seed"])
        repeated = {name: pa.repeat(labels[name][index], rows) for name in labels.column_names}
        yield pa.table(repeated | values)
