"""Find a user's module or R file, and name its source and libraries without running any of it."""

import ast
import glob
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from rfbias.errors import InputError
from rfbias.storage.keys import R, digest, file_digest, r_packages, version

_distributions = cache(metadata.packages_distributions)
_LONGEST_FILE_NAME = 200
_SCRIPTS = {".r", ".py", ".jl", ".sh"}
_OURS = ("results", ".snakemake")
_IN_PYTHON = re.compile(r"([A-Za-z_]\w*\.)*[A-Za-z_]\w*:[A-Za-z_]\w*", re.ASCII)
_IN_R = re.compile(r"(.+\.[Rr]):[\w.]+")
_R_TEXT = re.compile(r"""#.*|"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'""")
"""Comments are matched only to be passed over."""
_R_PACKAGE = re.compile(r"""([\w.]+)::|(?:library|require|requireNamespace)\(\s*["']?([\w.]+)""")


def is_reference(name: str) -> bool:
    """Whether it is written as `module:function` or `file.R:function`."""
    return bool(_IN_PYTHON.fullmatch(name) or r_file(name))


def r_file(reference: str) -> Path | None:
    return Path(found[1]) if (found := _IN_R.fullmatch(reference)) else None


def look_in_working_folder() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))


def providers(module: str) -> list[str]:
    """The installed libraries that a module comes from."""
    return sorted(set(_distributions().get(module, ())))


def fingerprint(reference: str, declared: Sequence[str] = ()) -> tuple[str, tuple[str, ...]]:
    """A name for a function's source and `declared` files, and the libraries that it uses."""
    script = r_file(reference)
    sources, libraries = _in_r(script, reference) if script else _in_python(reference)
    installed = tuple(sorted(libraries))
    data = {
        str(path): file_digest(path) for entry in declared for path in _declared(entry, reference)
    }
    return digest([sorted(sources), data, list(map(version, installed))]), installed


def _in_r(script: Path, reference: str) -> tuple[list[str], set[str]]:
    """The file, the scripts that it names, and those that they name."""
    if not script.is_file():
        raise InputError(f"For {reference}, there is no {script} in {Path.cwd()}.")
    if not shutil.which("Rscript"):
        raise InputError(
            f"{reference} needs R, and Rscript is not on the path. "
            "Install it with: conda install -c conda-forge r-base"
        )
    files, packages = [script.resolve()], {"base"}
    for path in files:
        if path.suffix.lower() == ".r":
            packages |= set(map("".join, _R_PACKAGE.findall(path.read_text("latin-1"))))
            files += sorted({each.resolve() for each in _named_scripts(path)} - set(files))
    return list(map(file_digest, files)), {R + name for name in packages & r_packages().keys()}


def _in_python(reference: str) -> tuple[list[str], set[str]]:
    """Its module or package, any that it imports and no library provides, and their scripts."""
    look_in_working_folder()
    first = reference.partition(":")[0].partition(".")[0]
    if reference.startswith(f"{first}.py:") and Path(f"{first}.py").is_file():
        raise InputError(f"Write {reference.replace('.py:', ':')}, without .py.")
    if not _files_of(first):
        raise InputError(f"For {reference}, there is no {first}.py in {Path.cwd()}.")
    waiting, seen = [first], {"rfbias", *sys.stdlib_module_names} - {first}
    sources: list[str] = []
    libraries: set[str] = set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        libraries |= set(providers(name))
        files = _files_of(name) if name == first or not providers(name) else []
        for path in files:
            sources += map(file_digest, [path, *_named_scripts(path)])
            waiting += _imports(ast.walk(_parsed(path)))
    return sources, libraries


def _named_scripts(path: Path) -> list[Path]:
    """Only scripts: it takes a run to tell a file that the code reads from its log."""
    return [each for each in named_files(path) if each.suffix.lower() in _SCRIPTS]


def _declared(entry: str, reference: str) -> list[Path]:
    path = Path(entry).expanduser()
    matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    found = [each for match in matches for each in (match, *match.rglob("*")) if each.is_file()]
    if not found:
        raise InputError(f"For {reference}, files has {entry!r}, which matches no file.")
    ours = [Path(name).absolute() for name in _OURS if not path.is_relative_to(name)]
    return [
        each
        for each in found
        if "__pycache__" not in each.parts and not any(map(each.absolute().is_relative_to, ours))
    ]


def _files_of(name: str) -> list[Path]:
    if (spec := find_spec(name)) is None:
        return []
    if spec.submodule_search_locations:
        return sorted(p for at in spec.submodule_search_locations for p in Path(at).rglob("*.py"))
    return [Path(spec.origin)] if spec.origin and spec.origin.endswith(".py") else []


def _parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise InputError(
            f"{path} is not valid Python at line {error.lineno}: {error.msg}."
        ) from None


def _imports(nodes: Iterator[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def named_files(module: Path) -> list[Path]:
    """Those whose names stand in Python or R source, beside it or in the working folder."""
    texts: set[str] = set()
    if module.suffix == ".py":
        nodes = ast.walk(_parsed(module))
        texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    elif module.suffix.lower() == ".r":
        texts = set(map("".join, _R_TEXT.findall(os.fsdecode(module.read_bytes()))))
    names = [text for text in texts if len(text.encode()) < _LONGEST_FILE_NAME]
    return sorted(
        filter(os.path.isfile, {at / name for name in names for at in (module.parent, Path.cwd())})
    )
