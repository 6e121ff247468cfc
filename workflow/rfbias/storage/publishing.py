"""Put a step's results in place, with a marker that says which settings they belong to.

The results' names say nothing of their settings, so a marker named by their key does. Snakemake
runs the step for the marker alone: it needs no memory of its own to see staleness, and does not
delete earlier results before a job that may fail.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from rfbias.storage.files import partial_path, write
from rfbias.storage.keys import key
from rfbias.storage.ownership import Ledger, Owner


@dataclass(frozen=True)
class Publication:
    folder: Path
    step: str
    orders: dict[str, Any]
    """With the results' `names`."""
    inputs: Any = ""
    """Whatever else fixes the results."""

    @property
    def names(self) -> list[str]:
        return self.orders["names"]

    @property
    def results(self) -> list[Path]:
        return [self.folder / name for name in self.names]

    @cached_property
    def marker(self) -> Path:
        """A marker whose results were deleted or changed in size is removed: its step is due."""
        path = self.folder / "provenance" / f"{self.step}-{key([self.orders, self.inputs])}.json"
        try:
            sizes = list(json.loads(path.read_bytes())["bytes"].values())
            if sizes == [result.stat().st_size for result in self.results]:
                return path
        except FileNotFoundError, KeyError, ValueError:
            pass
        path.unlink(missing_ok=True)
        return path

    @property
    def is_done(self) -> bool:
        return self.marker.exists()


@contextmanager
def publishing(
    marker: Path, owner: Owner, names: list[str], record: dict[str, Any]
) -> Iterator[list[Path]]:
    """Yield drafts of the results, and put them in place only once all are written."""
    folder, step = marker.parents[1], marker.name.partition("-")[0]
    drafts = {name: partial_path(folder / name) for name in names}
    try:
        yield list(drafts.values())
        ledger = Ledger.of(folder)
        # Planning has settled whose folder this is, but a file may have come since.
        ledger.check(owner, names, overwrite=True)
        sizes = {name: draft.stat().st_size for name, draft in drafts.items()}
        ledger.replace(owner, step, drafts)
        write(marker, json.dumps(record | {"bytes": sizes}, indent=2))
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
