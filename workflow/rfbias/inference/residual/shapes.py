"""Shapes to test, once the controls are taken out of them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rfbias.inference.residual.batches import agreed
from rfbias.inference.residual.matrices import (
    TINY,
    Block,
    scaled_rows,
    squares_by_column,
    squares_by_row,
    sum_of_squares,
)
from rfbias.inference.residual.projection import Projection
from rfbias.streams import stream

DETERMINED = 0.005
"""With a smaller share of a shape left, what is left is the fit's own error."""
PROBES = 32
MOST_WHITENED, _WHITENED_CELLS = 200, 2_000_000
"""Whitening fills a sparse block, so random sums of its columns stand for a wider one."""


class Shapes(NamedTuple):
    raw: Block
    left: Block
    """What the controls leave of them. A wide sparse block only gets each row's length right."""
    concentration: float = 1
    """How many times fewer directions are left than such a block makes it seem."""

    @property
    def width(self) -> int:
        return self.raw.shape[-1]


def freed(block: Block, controls: Projection) -> Shapes:
    """Without the shapes that the controls determine."""
    if not isinstance(block, np.ndarray):
        if block.shape[1] > PROBES and controls.covariance is None:
            return _probed(block, controls)
        most = int(np.clip(_WHITENED_CELLS // block.shape[0], PROBES, MOST_WHITENED))
        is_narrow = block.shape[1] <= most
        block = block.toarray(order="F") if is_narrow else block @ _probes(block.shape[1], most)
    left = controls.residuals(block)
    is_open = agreed(squares_by_column(left) > DETERMINED * squares_by_column(block))
    return Shapes(block, left) if is_open.all() else Shapes(block[..., is_open], left[..., is_open])


def _probed(block: Block, controls: Projection) -> Shapes:
    """Hutchinson's (1990) estimates, from random sums of the columns."""
    probed, whole = controls.residuals(block @ _probes(block.shape[1])), squares_by_row(block)
    if sum_of_squares(probed) <= DETERMINED * whole.sum():
        return Shapes(probed[:, :0], probed[:, :0])
    left = scaled_rows(block, np.sqrt(squares_by_row(probed) / (whole + TINY)))
    weighted = left if controls.weights is None else scaled_rows(left, controls.weights)
    squares = sum_of_squares(block.T @ controls.weighted(probed))
    return Shapes(block, left, max(squares / sum_of_squares(left.T @ weighted), 1))


@lru_cache(maxsize=8)
def _probes(width: int, count: int = PROBES) -> np.ndarray:
    return stream(0, "probes").choice([-1, 1], (width, count)) / np.sqrt(count)
