"""Every use of a library's private interface. tests/test_internals.py watches each."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

BARE_CODE = {"_nrt": False, "no_cfunc_wrapper": True}
"""Numba's reference counting costs more than splitting a small node. C calls no kernel."""


def load_without_compiler(dispatcher: Any) -> None:
    """Numba imports its whole compiler before it reads a cache."""
    from numba.core.runtime import rtsys  # late, as planning imports this module

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return dispatcher._cache._load_overload(signature, context)

    dispatcher._cache.load_overload = load


def wrap_compile(dispatcher: Any, wrapper: Callable[[Callable[[], object]], object]) -> None:
    """Numba has no hook around the step in which a first call loads or compiles its code."""
    original = dispatcher.compile
    dispatcher.compile = lambda signature: wrapper(partial(original, signature))


def cancel_idle_timers() -> None:
    """Snakemake's scheduler leaves timers behind, and Python would wait a second for them."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
