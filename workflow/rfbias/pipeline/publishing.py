"""Put a step's results in place, with a marker that says which settings they belong to.

The results' names say nothing of their settings, so a marker named by their key does. Snakemake
asks for the marker alone: it needs no memory of its own to see staleness, and does not delete
earlier results before a job that may fail.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rfbias.pipeline.files import partial_path, write
from rfbias.pipeline.ownership import Job, Ledger


def marker_path(folder: Path, step: str, key: str) -> Path:
    """A marker whose outputs were deleted or cut short is removed, so that its step re-runs."""
    marker = folder / "provenance" / f"{step}-{key}.json"
    try:
        sizes = json.loads(marker.read_bytes())["bytes"]
        is_true = all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (FileNotFoundError, KeyError, ValueError):
        is_true = False
    if not is_true:
        marker.unlink(missing_ok=True)
    return marker


def check_folder(folder: Path, job: Job, outputs: list[Path], overwrite: bool) -> None:
    Ledger.of(folder).check(job, _names(folder, outputs), overwrite)


@contextmanager
def publishing(
    marker: Path, job: Job, outputs: list[Path], record: dict[str, Any]
) -> Iterator[list[Path]]:
    """Yield drafts of the outputs, and put them in place only once all are written."""
    folder, step = marker.parent.parent, marker.name.partition("-")[0]
    drafts = dict(zip(_names(folder, outputs), map(partial_path, outputs), strict=True))
    try:
        yield list(drafts.values())
        ledger = Ledger.of(folder)
        # Planning has settled whose folder this is, but a file may have come since.
        ledger.check(job, list(drafts), overwrite=True)
        sizes = {name: draft.stat().st_size for name, draft in drafts.items()}
        ledger.replace(job, step, drafts)
        write(marker, json.dumps(record | {"bytes": sizes}, indent=2))
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _names(folder: Path, outputs: list[Path]) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in outputs]
