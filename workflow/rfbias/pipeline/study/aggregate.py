"""Join a study's blocks into its tables, one cell in memory at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rfbias.analysis.scorecard import scorecard
from rfbias.analysis.summary import summarise
from rfbias.config.study import Cell, parse_study
from rfbias.pipeline.blocks import read_block
from rfbias.pipeline.files import replacing, write
from rfbias.pipeline.ownership import Job
from rfbias.pipeline.publishing import publishing
from rfbias.pipeline.results import as_csv, stamped
from rfbias.pipeline.study.plan import StudyPlan
from rfbias.pipeline.versions import versions


def aggregate(settings: dict[str, Any], marker: str, threads: int) -> None:
    """Write importances.parquet, summary.csv and scorecard.csv."""
    plan = StudyPlan(parse_study({}, settings))
    summaries, scores = [], []
    record = {"settings": settings, "versions": versions()}
    with publishing(Path(marker), Job(), plan.tables, record) as drafts:
        importances, summary_path, scores_path = drafts
        tables = _cell_tables(plan)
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


def _cell_tables(plan: StudyPlan) -> Iterator[pa.Table]:
    # One table of all the labels gives an axis one type, also where some cells hold null.
    labels = pa.Table.from_pylist([_labels(cell) for cell in plan.study.cells])
    for index, cell in enumerate(plan.study.cells):
        table = _join_blocks(plan.blocks_of(plan.cache_name(cell)), plan.study.seeds)
        for position, name in enumerate(labels.column_names):
            table = table.add_column(position, name, pa.repeat(labels[name][index], len(table)))
        yield table


def _labels(cell: Cell) -> dict[str, Any]:
    coordinates = {"encoding": cell.encoding, "importance": cell.importance}
    return {"setting": cell.setting, **cell.axes, **coordinates}


def _join_blocks(paths: list[Path], seeds: int) -> pa.Table:
    parts, done = [], 0
    for block in map(read_block, paths):
        seed = block["seed"]
        parts.append(block.filter(pc.and_(pc.greater_equal(seed, done), pc.less(seed, seeds))))
        done = seed[-1].as_py() + 1
    return pa.concat_tables(parts).combine_chunks()
