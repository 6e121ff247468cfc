"""How kernels are compiled, and where the machine code is kept.

Compiled code allocates nothing: callers hand it NumPy arrays. That lets it run without Numba's
reference counting.
"""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import platformdirs
from filelock import FileLock
from numba.core import event
from numba.extending import register_jitable

from rfbias.internals import BARE_CODE, linked_only, load_without_compiler, wrap_compile
from rfbias.storage.folders import is_writable, spare_cache
from rfbias.storage.keys import digest, source_digest

_OPTIONS = BARE_CODE | {"error_model": "numpy"}
_LINKED_ONLY = linked_only()


def inline(function: Callable[..., Any]) -> Any:
    """A step of a hot loop, merged into its callers."""
    # Unlike njit, this does not compile again for each literal argument.
    return register_jitable(**_OPTIONS, forceinline=True, pipeline_class=_LINKED_ONLY)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """An entry point from Python: compiled on first use, kept on disk, free of the GIL."""
    folder = cache_folder(function.__module__)
    users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(**_OPTIONS, nogil=True, cache=True)(function)
    finally:
        numba.config.CACHE_DIR = users_setting
    load_without_compiler(dispatcher)

    # Numba's cache has no lock, and runs damaged machine code as readily as sound code.
    def compile_checked(compile_unchecked: Callable[[], object]) -> object:
        seal, pattern = folder / f"{function.__name__}.sha256", f"*.{function.__name__}-*"
        with FileLock(seal.with_suffix(".lock")):
            if not seal.exists() or seal.read_bytes() != _checksum(folder, pattern):
                for stored in folder.rglob(pattern):
                    stored.unlink()
            # On a full disk the kernel is compiled, and only keeping it fails.
            with suppress(OSError):
                compile_unchecked()
                if dispatcher.stats.cache_misses:
                    seal.write_bytes(_checksum(folder, pattern))
            return compile_unchecked()

    wrap_compile(dispatcher, compile_checked)
    return dispatcher


def when_compiling(hear: Callable[[], None]) -> AbstractContextManager[object]:
    """Within it, `hear` is called before a kernel is compiled, and not when one is loaded."""

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            hear()

        def on_end(self, _: object) -> None: ...

    return event.install_listener("numba:compile", Listener())


def _checksum(folder: Path, pattern: str) -> bytes:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(folder.rglob(pattern))))).digest()


@cache
def cache_folder(module: str) -> Path:
    """A writable folder named by all that a module uses: Numba misses edits to callees."""
    name = digest(
        [
            source_digest(f"{module}:kernels"),
            numba.__version__,
            numba.config.BOUNDSCHECK,
            llvmlite.binding.get_host_cpu_name(),
        ]
    )
    for root in (numba.config.CACHE_DIR, platformdirs.user_cache_dir("rfbias")):
        if root and is_writable(Path(root, name)):
            return Path(root, name)
    folder = spare_cache() / name
    folder.mkdir(exist_ok=True)
    return folder
