"""Matrices of a few long columns, and sparse ones for factors of many levels.

NumPy is several times faster if each long column lies in one piece. A dense block may have
a leading axis, for a batch of variables that are tested alike: see batches.py.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import sparse

from rfbias.errors import InputError
from rfbias.tables.ranks import dense

type Block = np.ndarray | sparse.csr_array
"""Rows by directions. Which of the two it is changes the cost, and not the model."""
TINY = 1e-300
"""Keeps 0 / 0 at 0."""
_STEPS_PER_UNKNOWN = 20


def weighted_sums(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights.mT @ columns.mT).mT


def side_by_side(*blocks: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    *batch, rows, _ = max((block.shape for block in blocks), key=len)
    whole, start = np.empty((*batch, sum(b.shape[-1] for b in blocks), rows), dtype).mT, 0
    for block in blocks:
        whole[..., start : (start := start + block.shape[-1])] = block
    return whole


def by_column(function: Callable[[np.ndarray], np.ndarray], block: np.ndarray) -> np.ndarray:
    """For a batch too, a function of a matrix that treats each column on its own."""
    if block.ndim == 2:
        return function(block)
    batch, rows, width = block.shape
    found = function(block.mT.reshape(batch * width, rows).T)
    return found.T.reshape(batch, width, len(found)).mT


def transposed(block: Block) -> Block:
    return block.mT if isinstance(block, np.ndarray) else block.T


def scaled(block: Block, factor: np.ndarray) -> Block:
    """There is a factor for each of a batch."""
    return block * (factor[..., None, None] if isinstance(block, np.ndarray) else factor)


def places_of[Key](blocks: Mapping[Key, Block]) -> dict[Key, np.ndarray]:
    """Of each block's columns, when they stand side by side after a constant."""
    ends = np.cumsum([1, *(block.shape[1] for block in blocks.values())])
    return {key: np.arange(*ends[at : at + 2]) for at, key in enumerate(blocks)}


def by_storage(blocks: list[Block]) -> tuple[list[np.ndarray], list[sparse.csr_array]]:
    filled = [block for block in blocks if block.shape[-1]]
    return (
        [block for block in filled if isinstance(block, np.ndarray)],
        [block for block in filled if not isinstance(block, np.ndarray)],
    )


def scaled_rows(block: Block, factors: np.ndarray) -> Block:
    if isinstance(block, np.ndarray):
        return block * factors[..., None]
    data = block.data * factors.repeat(np.diff(block.indptr))
    return sparse.csr_array((data, block.indices, block.indptr), block.shape)


def squares_by_row(block: Block) -> np.ndarray:
    if isinstance(block, np.ndarray):
        return np.einsum("...ij,...ij->...i", block, block)
    return (block**2).sum(axis=1)


def squares_by_column(columns: np.ndarray) -> np.ndarray:
    return np.vecdot(columns.mT, columns.mT)


def sum_of_squares(block: Block) -> np.ndarray:
    """One number, or one for each of a batch."""
    if block.ndim > 2:
        return np.einsum("bij,bij->b", block, block)
    flat = block.ravel("K") if isinstance(block, np.ndarray) else block.data
    return flat @ flat


def of_length_one(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=-2, keepdims=True)
    return centred / np.sqrt(squares_by_column(centred) + TINY)[..., None, :]


def sums_by(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Levels by columns."""
    sums = np.empty((*values.shape[:-2], values.shape[-1], codes.max() + 1))
    for index in np.ndindex(sums.shape[:-1]):
        sums[index] = np.bincount(codes, values.mT[index])
    return sums.mT


def squares_between(codes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each centred column's sum of squares between the levels."""
    return (sums_by(codes, columns) ** 2 / np.bincount(codes)[:, None]).sum(axis=0)


def indicators(codes: np.ndarray) -> sparse.csr_array:
    """Rows by levels, each column of length 1."""
    return _sparse(codes[:, None], np.ones((len(codes), 1)))


def products(first: Block, second: Block) -> Block:
    """Of every column with every other. Independent columns of length 1 give about length 1."""
    rows = first.shape[-2]
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        pairs = np.multiply(
            first.mT[..., None, :] * rows**0.5, second.mT[..., None, :, :], order="C"
        )
        return pairs.reshape(*pairs.shape[:-3], -1, rows).mT
    (first_at, first_values), (second_at, second_values) = _entries(first), _entries(second)
    cells = first_at[:, :, None].astype(np.int64) * second.shape[1] + second_at[:, None]
    values = first_values[:, :, None] * second_values[:, None]
    return _sparse(dense(cells.ravel()).reshape(rows, -1), values.reshape(rows, -1))


def _entries(block: Block) -> tuple[np.ndarray, np.ndarray]:
    """Columns and values, row by row. Every row of a sparse block has as many."""
    if isinstance(block, np.ndarray):
        return np.broadcast_to(np.arange(block.shape[1]), block.shape), block
    return block.indices.reshape(block.shape[0], -1), block.data.reshape(block.shape[0], -1)


def _sparse(columns: np.ndarray, values: np.ndarray) -> sparse.csr_array:
    at, flat = columns.ravel(), values.ravel()
    lengths = np.sqrt(np.bincount(at, flat**2) + TINY)
    starts = np.arange(0, len(at) + 1, columns.shape[1])
    return sparse.csr_array((flat / lengths[at], at, starts), (len(columns), len(lengths)))


def conjugate_gradients(
    times: Callable[[np.ndarray], np.ndarray], right: np.ndarray, enough: np.ndarray
) -> np.ndarray:
    """Solve times(x) = right for each column (Hestenes and Stiefel 1952).

    A column has converged once the squared length of what is left of it is `enough` or less.
    """
    solution, left, direction = np.zeros_like(right), right, right
    squares = squares_by_column(left)
    # Without rounding, as many steps as unknowns would do.
    for _ in range(_STEPS_PER_UNKNOWN * (len(right) + 1)):
        if not (is_open := squares > enough).any():
            return solution
        moved = times(direction)
        step = is_open * squares / np.where(is_open, np.vecdot(direction.T, moved.T), 1)
        solution, left = solution + step * direction, left - step * moved
        squares, before = squares_by_column(left), squares
        direction = left + is_open * squares / np.where(is_open, before, 1) * direction
    raise InputError(
        "A least-squares fit did not converge. Leave out a factor of very many levels."
    )
