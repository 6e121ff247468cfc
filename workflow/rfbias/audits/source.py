"""The user's table, recognised by its checksum. No copy of it is ever written."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from rfbias.errors import InputError
from rfbias.storage.keys import digest, file_digest
from rfbias.storage.ownership import Owner
from rfbias.tables.dataset import check_file
from rfbias.tables.options import ReadingOptions
from rfbias.tables.table import Table


class TableSource:
    def __init__(self, file: str, reading: dict[str, Any], checksum: str = "") -> None:
        self.file, self.options = Path(file), ReadingOptions(**reading)
        self.paths = [self.file, *[Path(self.options.join)] * bool(self.options.join)]
        self.checksum = checksum or self._checksum()

    def as_data(self) -> dict[str, Any]:
        reading = self.options.model_dump()
        return {"file": str(self.file), "reading": reading, "checksum": self.checksum}

    @property
    def shown_options(self) -> ReadingOptions:
        """With a file's name, not its path: results are meant to be passed on."""
        return self.options.model_copy(update={"join": Path(self.options.join).name})

    @cached_property
    def table(self) -> Table:
        # Imported late: a plan that finds its cache needs no pandas.
        import pyarrow as pa

        from rfbias.audits.structure import with_structure
        from rfbias.tables.reading import read_table

        table = read_table(self.file, self.options)
        pa.default_memory_pool().release_unused()  # NumPy cannot use what Arrow has freed
        if self._checksum() != self.checksum:
            raise InputError(f"{self.file.name} changed during the audit. Run it again.")
        return with_structure(table)

    def owner(self, folder: Path, target: str) -> Owner:
        way = str(self.file.resolve())
        with suppress(ValueError):  # on Windows, no way leads to another drive
            way = os.path.relpath(way, folder.resolve())
        return Owner(self.file.name, target, self.options.sheet, self.checksum, digest(way))

    def _checksum(self) -> str:
        for path in self.paths:
            check_file(path)
        return ", ".join(map(file_digest, self.paths))
