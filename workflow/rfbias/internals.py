"""Every use of a library's private interface. Each saves over a tenth of a whole command."""

import threading
from typing import Any

NO_REFERENCE_COUNTS = {"_nrt": False}
"""Numba's reference counting costs more than splitting a small node."""


def load_without_compiler(dispatcher: Any) -> None:
    """Numba imports its whole compiler before it reads a cache."""
    from numba.core.runtime import rtsys  # late, as planning imports this module

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return dispatcher._cache._load_overload(signature, context)

    dispatcher._cache.load_overload = load


def cancel_idle_timers() -> None:
    """Snakemake's scheduler leaves timers behind, and Python would wait a second for them."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
