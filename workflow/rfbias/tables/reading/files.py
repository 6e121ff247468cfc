"""Telling formats apart by content, since extensions are often wrong."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZipFile

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.tables.dataset import check_file
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.arff_files import read_arff
from rfbias.tables.reading.delimited import read_delimited
from rfbias.tables.reading.grid import Grid
from rfbias.tables.reading.limits import check_bytes, check_text_size, read_within_limit
from rfbias.tables.reading.parquet_files import read_parquet
from rfbias.tables.reading.r_files import read_r
from rfbias.tables.reading.statistical import read_statistical
from rfbias.tables.reading.transposing import transposed_source
from rfbias.tables.reading.typed import TypedSource
from rfbias.tables.reading.workbook import read_workbook

_START_BYTES = 1_000_000
"""Enough to get past the comments that open an ARFF file."""
_SIGNATURES = {
    "Parquet": rb"PAR1",
    "zip": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d1AY",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "PDF": rb"%PDF",
    "Feather": rb"ARROW1\0",
    "SPSS": rb"\$FL[23]",
    "SPSS portable": rb"(?s:.{40})ASCII SPSS PORT FILE",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "R": rb"RD[XAB][23]\r?\n|X\n\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n",
    "ARFF": rb"(?i:(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation\s)",
}
_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
}
_WORKBOOK_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}


def open_source(path: Path, options: ReadingOptions) -> Grid | TypedSource:
    check_file(path)
    with _reading(path, "a file"), path.open("rb") as file:
        kind = _recognise(file)
    if kind == "zip":
        with _reading(path, kind), ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
            parts = archive.namelist()
        kind = next((_WORKBOOK_PARTS[part] for part in parts if part in _WORKBOOK_PARTS), kind)
    with _reading(path, kind):
        source = _read(path, kind, options)
    if options.transpose and isinstance(source, TypedSource):
        return transposed_source(source)
    return source


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except PermissionError:
        raise InputError(f"You have no permission to read {path}.") from None
    # Parsers meet a file that is cut short with any error, from IndexError to AssertionError.
    except Exception as error:
        reason = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        raise InputError(
            f"{path.name} was recognised as {kind}, but reading it failed: {reason}. "
            "Check that it was copied whole, or export the table as CSV."
        ) from None


def _recognise(stream: IO[bytes]) -> str:
    start = stream.read(_START_BYTES)
    stream.seek(0)
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start)), "text")


def _read(path: Path, kind: str, options: ReadingOptions) -> Grid | TypedSource:
    if kind == "Parquet":
        return read_parquet(path)
    if kind in ("xls", *_WORKBOOK_PARTS.values()):
        return read_workbook(path, kind, options)
    if kind.startswith(("SPSS", "Stata", "SAS")):
        return read_statistical(path, kind, options)
    with _unpacked(path, kind) as stream, _reading(path, inner := _recognise(stream)):
        if inner == "R":
            return read_r(read_within_limit(stream), options)
        if inner not in ("text", "ARFF"):
            raise InputError(
                f"{path.name} is a {kind} file, which is not read. Export the table as CSV."
                if inner == kind != "zip"
                else f"{path.name} is a {kind} archive that holds {inner} data. Unpack it."
            )
        check_text_size(stream)
        stream.seek(0)
        return (read_arff if inner == "ARFF" else read_delimited)(stream.read(), options)


@contextmanager
def _unpacked(path: Path, kind: str) -> Iterator[IO[bytes]]:
    if kind != "zip":
        with _UNPACKERS[kind](path) if kind in _UNPACKERS else path.open("rb") as stream:
            yield stream
        return
    with ZipFile(path) as archive:
        # macOS adds a hidden twin of each file.
        files = [
            member.filename
            for member in archive.infolist()
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        ]
        if len(files) != 1:
            raise InputError(
                f"{path.name} is a zip archive of {len(files)} files: {listed(files)}. "
                "Unpack it, and give the one with the table."
            )
        with archive.open(files[0]) as stream:
            yield stream
