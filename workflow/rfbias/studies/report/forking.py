"""Spread work that holds the GIL, such as drawing, over forked processes."""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

_inherited: list[Callable[[Any], Any]] = []


def map_in_processes(function: Callable[[Any], Any], items: list[Any], workers: int) -> list[Any]:
    """Children inherit `function`, its data and the imports. Forking is safe only on Linux."""
    if workers == 1 or sys.platform != "linux":
        return list(map(function, items))
    _inherited[:] = [function]
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(_call_inherited, items))


def _call_inherited(item: Any) -> Any:
    return _inherited[0](item)
