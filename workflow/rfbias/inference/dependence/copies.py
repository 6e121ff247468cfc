"""Rows that repeat more often than chance would have them, as after oversampling."""

import numpy as np

from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense

FEWEST_COPIED = 0.02
TIMES_CHANCE = 4
_FEWEST_DISTINCT = 20


def find_copies(dataset: Dataset) -> np.ndarray | None:
    """A code for each row that its copies share."""
    every = [*dataset.codes, dense(dataset.target.values)]
    # A column that differs in every row, such as a row number, may have been added after copying.
    columns = [codes for codes in every if codes.max() + 1 < dataset.rows]
    if every[-1].max() + 1 == dataset.rows or len(columns) < 2:
        return None
    words = stream(0, "copies").integers(2**63, size=(len(columns), 1), dtype=np.uint64)
    hashes = [
        _mixed(codes.astype(np.uint64) + word) for codes, word in zip(columns, words, strict=True)
    ]
    whole = np.sum(hashes, axis=0)
    groups, pairs = dense(whole), _equal_pairs(whole)
    if not _FEWEST_DISTINCT <= groups.max() + 1 <= (1 - FEWEST_COPIED) * dataset.rows:
        return None
    # Where rows agree by chance, many more agree in all but one column. Copies have no such kin.
    agreeing = np.array([_equal_pairs(codes) for codes in columns]) / _pairs(dataset.rows)
    near = np.array([_equal_pairs(whole - own) - pairs for own in hashes])
    by_chance = max(
        (near * agreeing / np.maximum(1 - agreeing, 0.1)).max(),
        _pairs(dataset.rows) * agreeing.prod(),
    )
    return groups if pairs > TIMES_CHANCE * (by_chance + 1) else None


def _mixed(words: np.ndarray) -> np.ndarray:
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    return (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)


def _equal_pairs(values: np.ndarray) -> float:
    return float(np.sum(_pairs(np.unique(values, return_counts=True)[1])))


def _pairs(count: np.ndarray | int) -> np.ndarray | float:
    return count * (count - 1) / 2
