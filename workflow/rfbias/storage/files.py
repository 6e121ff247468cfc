"""Write files so that an interruption leaves the old one or the new one, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import AcquireReturnProxy, FileLock, Timeout

from rfbias.errors import InputError
from rfbias.storage.keys import HASH

_PARTIAL = ".rfbias-partial"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    partial = partial_path(path)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def claim(folder: Path) -> AcquireReturnProxy:
    """Lock a folder of results for one run, and clear away what killed runs left in it."""
    try:
        lock = FileLock(folder / "provenance/rfbias.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is using {folder}. Wait for it to end.") from None
    for place in ("", "figures/", "provenance/", "cache/", "cache/*/"):
        for path in folder.glob(f"{place}.*{_PARTIAL}"):
            path.unlink(missing_ok=True)
    for copy in folder.glob(f"cache/table-{HASH}.npz"):  # of a table, left by 0.1.0
        copy.unlink()
    return lock


def partial_path(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid.uuid4().hex}{_PARTIAL}")
