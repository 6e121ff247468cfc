"""The files and libraries that a user's code really used, and whether they are as they were.

Only a run shows them, so they cannot be part of a key. Each job leaves a record of them instead,
and a cell whose records no longer hold starts a new edition, in a folder of its own.
"""

import json
import os
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from itertools import count
from pathlib import Path
from typing import Any

from rfbias.storage.files import write
from rfbias.storage.keys import PACKAGE, digest, file_digest, version
from rfbias.storage.user_code import named_files, providers

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/run", "/sys", "/usr", sys.prefix, sys.base_prefix)
_WRITING = os.O_WRONLY | os.O_RDWR
_EVENTS = {"open": 0, "os.rename": 1, "sqlite3.connect": 0, "import": 1}
"""With the argument that names the file. An import has one only for compiled code."""


class Watch:
    """Notes what is read within `on`, by Python's audit events (PEP 578)."""

    def __init__(self) -> None:
        self._read: dict[str, str | None] = {}
        self._written: set[str] = set()
        self._only_named: set[str] = set()
        self._modules: set[str] = set()
        self._started = self._since = time.time()

    @contextmanager
    def on(self) -> Iterator[None]:
        _listen()
        loaded, self._since = set(sys.modules), time.time()
        _active.append(self)
        try:
            yield
        finally:
            _active.remove(self)
            self._modules |= {name.partition(".")[0] for name in sys.modules.keys() - loaded}

    def note(self, name: str, may_write: bool) -> None:
        if name.endswith(".pyc"):
            with suppress(ValueError):
                name = source_from_cache(name)
        # Relative, so that a copy of the whole project watches its own files.
        name = os.path.relpath(name)
        if may_write:
            self._written.add(name)
        if not _is_users(path := Path(name)):
            return
        # What has changed since the call began is the output of a program that it ran.
        is_fresh = self._since <= path.stat().st_mtime <= time.time()
        if not is_fresh:
            self._only_named.discard(name)
        if name in self._read:
            return
        self._read[name] = None  # hashing opens it too
        self._read[name] = None if is_fresh else _checksum(name)
        # A compiled library, such as pyarrow, opens files unheard.
        for named in map(os.path.relpath, named_files(path)):
            if not named.endswith(".log") and named not in self._read:
                self.note(named, may_write=False)
                self._only_named.add(named)

    def record(self, cell: Path) -> None:
        """What the method writes, such as a log, would refit it for ever, and is left out."""
        maybe_output = self._written | self._only_named
        files = {
            name: checksum
            for name, checksum in self._read.items()
            if checksum and Path(name).exists()
            if name not in maybe_output or Path(name).stat().st_mtime < self._started
        }
        libraries = {name: version(name) for module in self._modules for name in providers(module)}
        used = {"files": files, "libraries": libraries}
        write(_records(cell) / f"{digest(used)}.json", json.dumps(used, indent=2))


def current_edition(cell: Path) -> Path:
    """The first of the cell's folders in the cache that is unused, or whose records hold."""
    editions = (cell.with_name(f"{cell.name}-{number}") for number in count(1))
    return next(edition for edition in editions if changed(edition) is None)


def changed(cell: Path) -> str | None:
    """The name of something that the cell's blocks used, and that is no longer as it was."""
    # Blocks first, as a job writes its record before its block.
    has_blocks, records = any(cell.glob("*.zip")), sorted(_records(cell).glob("*.json"))
    for record in records:
        try:
            used = json.loads(record.read_bytes())
            for kind, present in (("files", _checksum), ("libraries", version)):
                for name, recorded in used[kind].items():
                    if present(name) != recorded:
                        return name
        except ValueError, ImportError:  # a damaged record, or a library that is gone
            return str(record)
    return str(_records(cell)) if has_blocks and not records else None


def _records(cell: Path) -> Path:
    """Outside the cache, which may be deleted while the results stay."""
    return cell.parents[1] / "provenance" / "used" / cell.name


def _checksum(name: str) -> str | None:
    try:
        return file_digest(Path(name))
    except OSError:
        return None


def _is_users(path: Path) -> bool:
    """Not a library's or the system's: their files differ between the nodes of a cluster."""
    whole = path.resolve()
    if not whole.is_file() or _LIBRARY_FOLDERS & set(whole.parts):
        return False
    if whole.is_relative_to(PACKAGE) or whole.is_relative_to(sysconfig.get_path("stdlib")):
        return False
    if whole.suffix.lower() in (".py", ".r") or ".." not in path.parts:
        return True
    is_hidden = any(part.startswith(".") and part != ".." for part in path.parts)
    return not (is_hidden or any(map(whole.is_relative_to, _SYSTEM_FOLDERS)))


_active: list[Watch] = []


@cache
def _listen() -> None:
    """Once, as a hook cannot be removed."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if _active and event in _EVENTS:
            name = arguments[_EVENTS[event]]
            may_write = bool(arguments[2] & _WRITING) if event == "open" else event != "import"
            # An error here would be raised in the method's own call. The name may be a descriptor.
            with suppress(OSError, TypeError, ValueError):
                _active[-1].note(os.fsdecode(name), may_write)

    sys.addaudithook(hear)
