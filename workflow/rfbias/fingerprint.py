"""Hashes of settings and of the source that computes a result."""

import hashlib
import json
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent


def digest(content: object) -> str:
    """A short name for plain data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


@cache
def source_digest(*parts: str) -> str:
    """A short name for the code and templates in these files and folders of the package."""
    paths = [path for part in parts for path in (PACKAGE / part, *(PACKAGE / part).rglob("*"))]
    return digest(
        {
            path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8")
            for path in paths
            if path.suffix in (".py", ".html", ".css", ".csv") and not path.name.startswith(".")
        }
    )


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
