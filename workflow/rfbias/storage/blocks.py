"""The cache: finished work in blocks of seeds or of variables, each an array in a zip file."""

import io
import itertools
import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rfbias.errors import InputError
from rfbias.storage.files import replacing

_NAME = re.compile(r"(\d+)-(\d+)\.zip")
_MEMBER, _FAILURES = "block.npy", "failures.json"
_DAMAGE = (FileNotFoundError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error, EOFError)


def block_path(folder: Path, span: range) -> Path:
    return folder / f"{span.start}-{span.stop}.zip"


def span_of(block: Path) -> range:
    return range(*map(int, block.stem.split("-")))


def write_block(
    path: Path, columns: dict[str, np.ndarray], failures: dict[int, str] | None = None
) -> None:
    """`failures` are messages, by seed."""
    layout = [(name, column.dtype) for name, column in columns.items()]
    content = io.BytesIO()
    np.save(content, np.rec.fromarrays(list(columns.values()), layout))
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_MEMBER, content.getvalue(), compresslevel=1)
        if failures:
            archive.writestr(_FAILURES, json.dumps(list(failures.items())))


def read_block(path: Path) -> dict[str, np.ndarray]:
    with _opened(path) as archive:
        records = np.load(io.BytesIO(archive.read(_MEMBER)))
    return {name: np.ascontiguousarray(records[name]) for name in records.dtype.names}


def read_failures(folder: Path, count: int) -> dict[int, str]:
    """Those of 0 .. count - 1."""
    failures = {}
    for path in cover(folder, count, count):
        with _opened(path) as archive:
            if _FAILURES in archive.namelist():
                failures.update(json.loads(archive.read(_FAILURES)))
    return {seed: message for seed, message in failures.items() if seed < count}


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    """The zip format's checksum keeps damage from passing for data."""
    content = io.BytesIO(path.read_bytes() if path.exists() else b"")
    try:
        yield zipfile.ZipFile(content)
    except (*_DAMAGE, ValueError, OverflowError):
        path.unlink(missing_ok=True)
        raise InputError(
            f"{path} was damaged or deleted. Run the same command again to compute it anew."
        ) from None


def cover(folder: Path, count: int, block_size: int, coming: Iterable[range] = ()) -> list[Path]:
    """Blocks that hold 0 .. count - 1: those on disk or `coming`, and new ones for the gaps.

    A stored block may reach past its successor's start, or past the count.
    """
    spans: list[range] = []
    done, stored = 0, _stored(folder)
    stored += [span for span in coming if not _holds(stored, span)]
    for span in (*sorted(stored, key=lambda s: (s.start, -s.stop)), range(count, count)):
        spans += _divide(range(done, min(span.start, count)), block_size)
        if span.start >= count:
            break
        if span.stop > done:
            spans.append(span)
            done = span.stop
    return [block_path(folder, span) for span in spans]


def read_blocks(folder: Path, count: int) -> dict[str, np.ndarray]:
    """The rows for 0 .. count - 1, each once. A block has equally many rows for each."""
    parts, done = [], 0
    for path in cover(folder, count, count):
        span, block = span_of(path), read_block(path)
        wanted = slice(done - span.start, count - span.start)
        parts.append({name: x.reshape(len(span), -1)[wanted].ravel() for name, x in block.items()})
        done = span.stop
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def is_stored(folder: Path, span: range) -> bool:
    return _holds(_stored(folder), span)


def _holds(spans: list[range], wanted: range) -> bool:
    reached = wanted.start
    for span in sorted(spans, key=lambda span: span.start):
        if span.start <= reached:
            reached = max(reached, span.stop)
    return reached >= wanted.stop


def _stored(folder: Path) -> list[range]:
    """A block that was cut short is removed. Reading checks the rest."""
    blocks = [path for path in folder.glob("*.zip") if _NAME.fullmatch(path.name)]
    for path in itertools.filterfalse(zipfile.is_zipfile, blocks):
        path.unlink(missing_ok=True)
    return [span_of(path) for path in blocks if path.exists()]


def _divide(gap: range, block_size: int) -> list[range]:
    count = math.ceil(len(gap) / block_size)
    edges = [gap.start + len(gap) * index // count for index in range(count + 1)] if gap else []
    return [range(*pair) for pair in itertools.pairwise(edges)]
