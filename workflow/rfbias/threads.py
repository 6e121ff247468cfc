"""Work on several threads. However they nest, no more compute than the outermost call allows."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue


class _Cores:
    """A thread holds one while it computes. Those that wait are served in turn."""

    def __init__(self, free: int) -> None:
        self.free = SimpleQueue[None]()
        self.is_stopped = False
        """Once the outermost call has failed, or was interrupted."""
        for _ in range(free):
            self.free.put(None)


class _Own(threading.local):
    cores: _Cores | None = None


_own = _Own()


@contextmanager
def idle() -> Iterator[None]:
    """Lend this thread's core to others while it waits."""
    if (cores := _own.cores) is None:
        yield
        return
    cores.free.put(None)
    try:
        yield
    finally:
        cores.free.get()


def in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int, at_once: int = 0
) -> Iterator[Result]:
    """`map`, with only a few results waiting at any time.

    `at_once` items are under way, if that is more than the `threads` that may compute.
    """
    if threads == 1:
        yield from map(function, items)
        return
    cores, workers = _own.cores or _Cores(threads), max(threads, at_once)

    def work(item: Item) -> Result:
        cores.free.get()
        _own.cores = cores
        try:
            # Items that are under way at once may be waiting for each other, so they must start.
            if cores.is_stopped and not at_once:
                raise CancelledError
            return function(item)
        finally:
            cores.free.put(None)

    with idle(), ThreadPoolExecutor(workers) as pool:
        running: deque[Future[Result]] = deque()
        try:
            for item in items:
                running.append(pool.submit(work, item))
                if len(running) > 4 * workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except BaseException:
            cores.is_stopped |= _own.cores is None
            raise
