"""Matrices of a few long columns. NumPy is several times faster if each lies in one piece."""

import numpy as np


def weighted_sums(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights.T @ columns.T).T


def side_by_side(*blocks: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    shape = len(blocks[0]), sum(block.shape[1] for block in blocks)
    return np.concatenate(blocks, axis=1, out=np.empty(shape, dtype, order="F"))


def squares_by_row(columns: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", columns, columns)


def squares_by_column(columns: np.ndarray) -> np.ndarray:
    return np.vecdot(columns.T, columns.T)


def of_length_one(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return centred / np.maximum(np.sqrt(squares_by_column(centred)), 1e-150)


def sums_by(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Levels by columns."""
    sums = np.empty((codes.max() + 1, values.shape[1]), order="F")
    for index, column in enumerate(values.T):
        sums[:, index] = np.bincount(codes, column)
    return sums


def products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of every column with every other. Independent columns of length 1 give about length 1."""
    rows = len(first)
    return np.multiply(first.T[:, None] * rows**0.5, second.T, order="C").reshape(-1, rows).T
