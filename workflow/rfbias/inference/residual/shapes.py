"""Shapes to test, once the controls are taken out of them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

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


class Shapes(NamedTuple):
    raw: Block
    left: Block
    """What the controls leave of them. A wide sparse block only gets each row's length right."""
    concentration: float = 1
    """How many times fewer directions are left than such a block makes it seem."""

    @property
    def width(self) -> int:
        return self.raw.shape[1]


def freed(block: Block, controls: Projection) -> Shapes:
    """Without the shapes that the controls determine."""
    if not isinstance(block, np.ndarray):
        if block.shape[1] > PROBES:
            return _probed(block, controls)
        block = block.toarray(order="F")
    left = controls.residuals(block)
    is_open = squares_by_column(left) > DETERMINED * squares_by_column(block)
    return Shapes(block, left) if is_open.all() else Shapes(block[:, is_open], left[:, is_open])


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
def _probes(width: int) -> np.ndarray:
    return stream(0, "probes").choice([-1, 1], (width, PROBES)) / np.sqrt(PROBES)
