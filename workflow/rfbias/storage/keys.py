"""Hashes of settings, of files, and of exactly the source that computes a value."""

import hashlib
import json
import re
import subprocess
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
HASH = "[0-9a-f]" * 16
"""Matches a digest in a file's name, and so no name that a user would choose."""

_IMPORT = re.compile(r"from (rfbias\.[\w.]+|rfbias) import (\([^)]*\)|.*)")
_REFERENCE = re.compile(r'"(rfbias\.[\w.]+):\w+"')
_RESOURCE = re.compile(r'"(\w+\.(?:html|csv|R))"')

R = "R:"
"""Starts the name of a package of R's. R itself is its package base."""


@cache
def version(library: str) -> str:
    if library.startswith(R):
        return r_packages().get(library.removeprefix(R), "")
    return metadata.version(library)


@cache
def r_packages() -> dict[str, str]:
    """The versions of those that are installed. Where one is there twice, R takes the first."""
    code = 'x <- installed.packages(); writeLines(paste("package", x[, 1], x[, "Version"]))'
    listing = subprocess.run(["Rscript", "-e", code], capture_output=True, text=True, check=False)
    return dict(reversed(re.findall(r"^package (\S+) (\S+)$", listing.stdout, re.MULTILINE)))


def digest(content: object) -> str:
    """A short name for plain data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def load(reference: str) -> Any:
    """What `module:name` stands for. Catalogues name code this way, so planning imports none."""
    module, _, name = reference.partition(":")
    return getattr(import_module(module), name)


def source_digest(content: object) -> str:
    """A name for the code that `content` refers to as `module:name`, and all that it uses."""
    return _digest_of_modules(*sorted(set(_REFERENCE.findall(json.dumps(content, default=str)))))


def key(content: object, *libraries: str) -> str:
    """A name for all that fixes a value: settings, the code that they refer to, and libraries."""
    return digest([content, source_digest(content), [version(name) for name in libraries]])


@cache
def _digest_of_modules(*modules: str) -> str:
    texts: dict[str, str] = {}
    waiting = [path for module in modules for path in _paths_of(module)]
    while waiting:
        path = waiting.pop()
        if (name := path.relative_to(PACKAGE).as_posix()) not in texts:
            texts[name], used = _read(path)
            waiting += used
    return digest(texts)


@cache
def _read(path: Path) -> tuple[str, list[Path]]:
    """A file's hash, and the modules and resources that it uses."""
    text = path.read_text(encoding="utf-8")
    modules = _REFERENCE.findall(text)
    for module, names in _IMPORT.findall(text):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    resources = filter(Path.is_file, map(path.with_name, _RESOURCE.findall(text)))
    return digest(text), [*resources, *(found for name in modules for found in _paths_of(name))]


@cache
def _paths_of(module: str) -> list[Path]:
    """None for a name that is no module, nor for the top package, which only passes names on."""
    path = PACKAGE.joinpath(*module.split(".")[1:])
    forms = [] if path == PACKAGE else [path.with_suffix(".py"), path / "__init__.py"]
    return list(filter(Path.is_file, forms))
