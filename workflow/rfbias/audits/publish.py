"""Write an audit's table and page."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rfbias.audits.canonical import Found
from rfbias.audits.config import AnalysisOptions, command_line
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.jobs import read_stages
from rfbias.audits.report.page import Origin, render_page
from rfbias.audits.report.terminal import summary
from rfbias.audits.result import conclude
from rfbias.audits.source import TableSource
from rfbias.storage.files import replacing, write
from rfbias.storage.publishing import publishing
from rfbias.storage.results import as_csv, stamped
from rfbias.storage.versions import versions


def publish(
    marker: Path,
    threads: int,
    names: list[str],
    options: dict[str, Any],
    stages: list[str],
    source: dict[str, Any],
) -> None:
    read = TableSource(**source)
    inquiry = Inquiry.of(read.table.dataset, options["seed"])
    found = read_stages(marker.parents[1] / "cache", stages, inquiry.variables)
    write_results(marker, names, read, AnalysisOptions(**options), inquiry, found)


def write_results(
    marker: Path,
    names: list[str],
    source: TableSource,
    options: AnalysisOptions,
    inquiry: Inquiry,
    found: Found,
) -> None:
    table, reading = source.table, source.shown_options
    result = conclude(table, inquiry, found, options)
    command = command_line(source.file.name, reading, options)
    origin = Origin(source.file.name, source.checksum, command, versions())
    settings = {"file": origin.file, "sha256": origin.checksum}
    settings |= reading.model_dump() | options.model_dump()
    record = {"settings": settings, "versions": origin.versions, "summary": summary(result)}
    variables = result.variables.reset_index()
    arrow = pa.Table.from_pandas(variables, preserve_index=False)
    owner = source.owner(marker.parents[1], table.target_name)
    with publishing(marker, owner, names, record) as (parquet, csv, page):
        with replacing(parquet) as file:
            pq.write_table(arrow.cast(stamped(arrow.schema, settings)), file)
        write(csv, as_csv(variables))
        write(page, render_page(result, origin))
