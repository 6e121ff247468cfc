"""Matrices of a few long columns, and sparse ones for factors of many levels.

NumPy is several times faster if each long column lies in one piece.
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
    return (weights.T @ columns.T).T


def side_by_side(*blocks: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    shape = len(blocks[0]), sum(block.shape[1] for block in blocks)
    return np.concatenate(blocks, axis=1, out=np.empty(shape, dtype, order="F"))


def places_of[Key](blocks: Mapping[Key, Block]) -> dict[Key, np.ndarray]:
    """Of each block's columns, when they stand side by side after a constant."""
    ends = np.cumsum([1, *(block.shape[1] for block in blocks.values())])
    return {key: np.arange(*ends[at : at + 2]) for at, key in enumerate(blocks)}


def by_storage(blocks: list[Block]) -> tuple[list[np.ndarray], list[sparse.csr_array]]:
    filled = [block for block in blocks if block.shape[1]]
    return (
        [block for block in filled if isinstance(block, np.ndarray)],
        [block for block in filled if not isinstance(block, np.ndarray)],
    )


def scaled_rows(block: Block, factors: np.ndarray) -> Block:
    if isinstance(block, np.ndarray):
        return block * factors[:, None]
    data = block.data * factors.repeat(np.diff(block.indptr))
    return sparse.csr_array((data, block.indices, block.indptr), block.shape)


def squares_by_row(block: Block) -> np.ndarray:
    if isinstance(block, np.ndarray):
        return np.einsum("ij,ij->i", block, block)
    return (block**2).sum(axis=1)


def squares_by_column(columns: np.ndarray) -> np.ndarray:
    return np.vecdot(columns.T, columns.T)


def sum_of_squares(block: Block) -> float:
    flat = block.ravel("K") if isinstance(block, np.ndarray) else block.data
    return float(flat @ flat)


def of_length_one(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return centred / np.sqrt(squares_by_column(centred) + TINY)


def sums_by(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Levels by columns."""
    sums = np.empty((codes.max() + 1, values.shape[1]), order="F")
    for index, column in enumerate(values.T):
        sums[:, index] = np.bincount(codes, column)
    return sums


def squares_between(codes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each centred column's sum of squares between the levels."""
    return (sums_by(codes, columns) ** 2 / np.bincount(codes)[:, None]).sum(axis=0)


def indicators(codes: np.ndarray) -> sparse.csr_array:
    """Rows by levels, each column of length 1."""
    return _sparse(codes[:, None], np.ones((len(codes), 1)))


def products(first: Block, second: Block) -> Block:
    """Of every column with every other. Independent columns of length 1 give about length 1."""
    rows = first.shape[0]
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.multiply(first.T[:, None] * rows**0.5, second.T, order="C").reshape(-1, rows).T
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
