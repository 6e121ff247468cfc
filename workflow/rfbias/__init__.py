"""Measure the bias of random-forest importance, and find the columns that really matter."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rfbias.errors import InputError

if TYPE_CHECKING:
    from rfbias.api import audit, importance
    from rfbias.selector import Selector
    from rfbias.storage.results import read_results

__version__ = "0.3.0"
__all__ = ["InputError", "Selector", "audit", "importance", "read_results"]

# Imported on first use: planning a workflow must not pay for Numba or pandas.
_HOMES = {
    "Selector": "selector",
    "audit": "api",
    "importance": "api",
    "read_results": "storage.results",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rfbias' has no attribute {name!r}")
    return getattr(import_module(f"rfbias.{_HOMES[name]}"), name)
