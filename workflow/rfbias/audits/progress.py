"""The progress bar of an audit whose stages run side by side."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from tqdm import tqdm

from rfbias.forest.machine.compiled import when_compiling

COMPILING = "Compiling for this machine. Later runs will reuse the result."
_FORMAT = "{desc:<32} {percentage:3.0f}% |{bar:24}| {elapsed} so far"


class _Bar(tqdm):
    """tqdm's own lock is for processes. It starts one, which warns of a leak after Ctrl-C."""


_Bar.set_lock(threading.RLock())


class Progress(ExitStack):
    def __init__(self, seconds: float, delay: float = 0) -> None:
        """`seconds` is the typical time of all its parts."""
        super().__init__()
        # tqdm takes None to mean "only on a terminal", and a notebook is none.
        self._bar = _Bar(
            total=seconds * 1.01, bar_format=_FORMAT, leave=False, delay=delay,
            disable=False if "ipykernel" in sys.modules else None,
        )  # fmt: skip
        self._doing: list[str] = []
        self._has_compiled = False

    def __enter__(self) -> Self:
        self.enter_context(self._bar)
        self.enter_context(when_compiling(self._say_so))
        return self

    @contextmanager
    def part(self, doing: str, seconds: float) -> Iterator[Callable[[float], None]]:
        """Gives a function that hears of each share of the part that is done."""
        left = 1.0

        def tick(share: float) -> None:
            nonlocal left
            share = min(share, left)
            left -= share
            self._bar.set_description_str((self._doing or [doing])[-1], refresh=False)
            self._bar.update(seconds * share)

        self._doing.append(doing)
        tick(0)
        yield tick
        self._doing.remove(doing)
        tick(1)

    def _say_so(self) -> None:
        if not self._has_compiled:
            self._has_compiled = True
            self._bar.write(COMPILING, sys.stderr)
