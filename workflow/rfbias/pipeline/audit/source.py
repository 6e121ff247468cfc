"""The user's table, recognised by its checksum. No copy of it is ever written."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rfbias.data.dataset import MAX_FILE_BYTES
from rfbias.data.options import ReadingOptions
from rfbias.data.table import Table
from rfbias.errors import InputError
from rfbias.fingerprint import digest, file_digest, source_digest

READING_SOURCES = ("data", "phrases.py")


@dataclass(frozen=True)
class TableSource:
    file: Path
    checksum: str
    """Of the file, then of any that is joined to it."""
    options: ReadingOptions
    cache: Path

    @classmethod
    def of(cls, file: Path, options: ReadingOptions, cache: Path) -> "TableSource":
        return cls(file, _checksum(file, options), options, cache)

    @cached_property
    def key(self) -> str:
        options = self.options.model_dump(exclude={"join"})
        return digest([self.checksum, options, source_digest(*READING_SOURCES)])

    def read(self) -> Table:
        # Imported late: a plan that finds its cache needs no pandas.
        from rfbias.data.reading import read_table

        table = read_table(self.file, self.options)
        if _checksum(self.file, self.options) != self.checksum:
            raise InputError(f"{self.file.name} changed during the audit. Run it again.")
        return table


def input_files(file: Path, options: ReadingOptions) -> list[Path]:
    return [file, Path(options.join)] if options.join else [file]


def _checksum(file: Path, options: ReadingOptions) -> str:
    for path in input_files(file, options):
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path.name} is over the limit of {MAX_FILE_BYTES / 1e9:.0f} GB.")
    return ", ".join(map(file_digest, input_files(file, options)))
