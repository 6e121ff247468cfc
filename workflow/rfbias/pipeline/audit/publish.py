"""Write an audit's table and page."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rfbias.analysis.audit.assembly import assemble
from rfbias.analysis.audit.ordering import Stage, canonical
from rfbias.config.audit import command_line
from rfbias.pipeline.audit.store import AuditStore
from rfbias.pipeline.blocks import read_numbers
from rfbias.pipeline.files import replacing, write
from rfbias.pipeline.publishing import publishing
from rfbias.pipeline.results import as_csv, stamped
from rfbias.pipeline.versions import versions
from rfbias.report.audit.page import Origin, render_page
from rfbias.report.audit.terminal import summary


def publish(audit: dict[str, Any], threads: int) -> None:
    """Write variables.parquet, variables.csv and report.html."""
    store = AuditStore.from_data(audit)
    source, table = store.source, store.source.read()
    found: Stage = {}
    for stage in ("sets", "gini", "scores", "predictions"):
        found |= read_numbers(store.stage(stage))
    result = assemble(table, canonical(table.dataset).names, found, store.options)

    # The file's name, not its path: the page is meant to be passed on.
    reading = source.options.model_copy(update={"join": Path(source.options.join).name})
    command = command_line(source.file.name, reading, store.options)
    origin = Origin(source.file.name, source.checksum, command, versions())
    html = render_page(result, origin)
    settings = (
        {"file": origin.file, "sha256": origin.checksum} | reading.model_dump() | audit["options"]
    )
    record = {"settings": settings, "versions": origin.versions, "summary": summary(result)}
    variables = result.variables.reset_index()
    arrow = pa.Table.from_pandas(variables, preserve_index=False)
    job = store.job(table.target_name)
    with publishing(store.marker, job, store.results, record) as (parquet, csv, page):
        with replacing(parquet) as file:
            pq.write_table(arrow.cast(stamped(arrow.schema, settings)), file)
        write(csv, as_csv(variables))
        write(page, html)
