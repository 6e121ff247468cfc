"""Write an audit's table, figures and page."""

import hashlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rfbias.audits.config import AnalysisOptions, command_line
from rfbias.audits.found import Found
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.outline import fingerprint
from rfbias.audits.report.figures import as_file
from rfbias.audits.report.manuscript import render_table
from rfbias.audits.report.page import Origin, render_page
from rfbias.audits.report.terminal import summary
from rfbias.audits.result import Audit, conclude
from rfbias.audits.source import TableSource
from rfbias.storage.files import claim, replacing, write
from rfbias.storage.keys import digest
from rfbias.storage.ownership import Ledger, Owner
from rfbias.storage.publishing import publishing
from rfbias.storage.results import as_csv, stamped
from rfbias.storage.versions import versions


def write_results(
    marker: Path, source: TableSource, options: AnalysisOptions, inquiry: Inquiry, found: Found
) -> None:
    audit = conclude(source.table, inquiry, found, options, source.shown_options)
    command = command_line(source.file.name, audit.reading, options)
    origin = Origin(source.file.name, source.checksum, command, versions())
    _write(marker, audit, origin, source.owner(marker.parents[1], audit.table.target_name))


def save(audit: Audit, folder: Path, overwrite: bool) -> None:
    """An audit made in Python. Its data is known by its values, as it has no file."""
    data, folder = audit.table.dataset, folder.expanduser()
    checksum = hashlib.sha256(data.values.tobytes() + data.target.values.tobytes()).hexdigest()
    given = audit.reading.model_dump(exclude_defaults=True)
    given |= audit.options.model_dump(exclude_defaults=True, exclude={"figure_format", "no_titles"})
    arguments = [f"{name}={value!r}" for name, value in given.items()]
    arrays: dict[str, object] = {"groups": data.groups, "coords": data.places, "time": data.time}
    arrays |= {"event": data.target.times, "entry": data.target.entry}
    arrays |= {"exposure": data.target.exposure, "weights": audit.table.weights_name}
    named = {"groups" if name == "group" else name for name in given}
    arguments += [
        f"{name}=..." for name in arrays if arrays[name] is not None and name not in named
    ]
    call = f"rfbias.audit({', '.join(['X', 'y', *arguments, *['model=...'] * audit.has_model])})"
    origin = Origin("a data frame", checksum, call, versions())
    owner = Owner(origin.file, audit.table.target_name, "", checksum, checksum)
    Ledger.of(folder).check(owner, audit.options.result_files, overwrite)
    with claim(folder):
        _write(
            folder / "provenance" / f"report-{digest([call, fingerprint(data)])}.json",
            audit,
            origin,
            owner,
        )


def _write(marker: Path, audit: Audit, origin: Origin, owner: Owner) -> None:
    settings = {"file": origin.file, "sha256": origin.checksum}
    settings |= audit.reading.model_dump() | audit.settings
    record = {"settings": settings, "versions": origin.versions, "summary": summary(audit)}
    variables, options = audit.variables.reset_index(), audit.options
    arrow = pa.Table.from_pandas(variables, preserve_index=False)
    files: list[bytes | str] = [as_csv(variables), as_csv(audit.effects), render_table(audit)]
    shown = {}
    for name in options.figures:
        image, data = as_file(audit, name, options.figure_format, not options.no_titles)
        files += [image, as_csv(data)]
        is_for_page = options.figure_format == "png" and not options.no_titles
        shown[name] = image if is_for_page else as_file(audit, name)[0]
    files.append(render_page(audit, origin, shown))
    with publishing(marker, owner, options.result_files, record) as (parquet, *drafts):
        with replacing(parquet) as file:
            pq.write_table(arrow.cast(stamped(arrow.schema, settings)), file)
        for draft, content in zip(drafts, files, strict=True):
            write(draft, content)
