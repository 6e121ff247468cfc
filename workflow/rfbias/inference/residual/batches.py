"""Variables whose blocks have the same form are tested at once, along a leading axis.

The same code tests a single variable, whose blocks lack that axis. On few rows, a test is mostly
Python's own work, which a batch does once.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

import numpy as np

from rfbias.inference.residual.matrices import Block
from rfbias.threads import in_order

ROWS_IN_BATCH = 20_000
"""Of all its variables together, so that its arrays stay in the CPU's cache."""


class _Uneven(Exception):
    """Its argument gives each of a batch the code of those that it agrees with."""


def agreed(is_kept: np.ndarray) -> np.ndarray:
    """Flags for a block's columns. A batch that differs in them is divided, and starts again."""
    if is_kept.ndim == 1:
        return is_kept
    if (is_kept != is_kept[0]).any():
        raise _Uneven(np.unique(is_kept, axis=0, return_inverse=True)[1])
    return is_kept[0]


def together(blocks: Sequence[Block]) -> Block:
    """A batch of these. Narrower ones are filled up with columns of zeros."""
    if len(blocks) == 1:
        return blocks[0]
    batch = np.zeros((len(blocks), max(b.shape[1] for b in blocks), blocks[0].shape[0])).mT
    for own, block in zip(batch, blocks, strict=True):
        own[:, : block.shape[1]] = block
    return batch


def one_by_one(count: int, *values: np.ndarray | float) -> list[list[float]]:
    """For each of a batch, its own of these values. They may lack the batch's axis."""
    return np.array([np.broadcast_to(each, count) for each in values]).T.tolist()


def in_batches[Item, Result](
    function: Callable[[list[Item]], Iterable[Result]], items: Iterable[Item],
    form: Callable[[Item], Hashable], rows: int, threads: int,
) -> Iterator[tuple[int, Result]]:  # fmt: skip
    """Each item's position and result. One whose `form` is None is tested alone."""

    def batches() -> Iterator[dict[int, Item]]:
        waiting: dict[Hashable, dict[int, Item]] = {}
        for at, item in enumerate(items):
            own = form(item) if 2 * rows <= ROWS_IN_BATCH else None
            waiting.setdefault(own, {})[at] = item
            if own is None or rows * len(waiting[own]) >= ROWS_IN_BATCH:
                yield waiting.pop(own)
        yield from waiting.values()

    def results(batch: dict[int, Item]) -> list[tuple[int, Result]]:
        try:
            return list(zip(batch, function([*batch.values()]), strict=True))
        except _Uneven as uneven:
            parts: dict[int, dict[int, Item]] = {}
            for code, (at, item) in zip(uneven.args[0], batch.items(), strict=True):
                parts.setdefault(code, {})[at] = item
        return [each for part in parts.values() for each in results(part)]

    for found in in_order(results, batches(), threads):
        yield from found
