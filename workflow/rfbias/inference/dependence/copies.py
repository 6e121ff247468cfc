"""Rows that were made from others, as by oversampling. They say nothing new."""

import numpy as np
lazy from scipy.spatial import KDTree

from rfbias.streams import stream
from rfbias.tables.canonical import mixed
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense

FEWEST_COPIED = 0.02
TIMES_CHANCE = 4
FEWEST_AXES, STRAIGHT, OFF_LINE = 4, 0.95, 0.002
"""With so many measurements, chance next to never puts a row between two others: at an angle of
that cosine, and within that share of the line's length."""
_FEWEST_DISTINCT, _MOST_AXES, _MOST_CLASSES, _NEIGHBOURS, _PROBES = 20, 12, 20, 100, 50


def made_from_others(dataset: Dataset) -> np.ndarray:
    """Whether each row is a later copy of another, or lies between two of its class."""
    is_made = np.zeros(dataset.rows, bool)
    if (groups := _copies(dataset)) is not None:
        is_made = ~np.isin(np.arange(dataset.rows), np.unique(groups, return_index=True)[1])
    is_measured = (dataset.codes.max(axis=1) > _FEWEST_DISTINCT) & (dataset.values % 1 > 0).any(
        axis=1
    )
    values = dataset.values[is_measured & ~np.isnan(dataset.values).any(axis=1)][:_MOST_AXES]
    if dataset.target.classes <= _MOST_CLASSES and len(values) >= FEWEST_AXES:
        points = (values / values.std(axis=1, keepdims=True)).T
        for label in range(dataset.target.classes):
            own = np.flatnonzero((dataset.target.values == label) & ~is_made)
            is_made[own] = _interpolated(points[own])
    return is_made


def _interpolated(points: np.ndarray) -> np.ndarray:
    """SMOTE (Chawla et al. 2002) draws a row on the line between two. None do, if few would."""
    found = np.zeros(len(points), bool)
    probes = points[stream(0, "copies").permutation(len(points))[:_PROBES]]
    if len(points) < _FEWEST_DISTINCT:
        return found
    # Columns that follow each other put any row between two.
    spread = np.linalg.svd(probes - probes.mean(axis=0), compute_uv=False)
    if spread[FEWEST_AXES - 1] < 0.1 * spread[0] or _lie_between(probes, points).mean() < 0.1:
        return found
    # Once most are gone, the far ends of the rest's lines are among their neighbours.
    for _ in range(2):
        found[~found] = _lie_between(points[~found], points[~found])
    return found


def _lie_between(some: np.ndarray, points: np.ndarray) -> np.ndarray:
    tree, found = KDTree(points), []
    for part in np.array_split(some, len(some) // _PROBES + 1):
        distances, nearest = tree.query(part, range(1, min(_NEIGHBOURS, len(points)) + 1))
        directions = (points[nearest] - part[:, None]) / (distances[:, :, None] + 1e-12)
        cosines = directions @ directions.mT
        at, first, second = np.nonzero(cosines < -STRAIGHT)
        a, b = distances[at, first], distances[at, second]
        off_line = np.sqrt(abs(1 - cosines[at, first, second] ** 2)) * a * b / (a + b) ** 2
        found.append(np.bincount(at, off_line < OFF_LINE, len(part)) > 0)
    return np.concatenate(found)


def _copies(dataset: Dataset) -> np.ndarray | None:
    """A code for each row that its copies share, if they are more than chance would have."""
    every = [*dataset.codes, dense(dataset.target.values)]
    # A column that differs in every row, such as a row number, may have been added after copying.
    columns = [codes for codes in every if codes.max() + 1 < dataset.rows]
    if every[-1].max() + 1 == dataset.rows or len(columns) < 2:
        return None
    words = stream(0, "copies").integers(2**63, size=(len(columns), 1), dtype=np.uint64)
    hashes = [
        mixed(codes.astype(np.uint64) + word) for codes, word in zip(columns, words, strict=True)
    ]
    whole = np.sum(hashes, axis=0)
    groups, pairs = dense(whole), _equal_pairs(whole)
    if not _FEWEST_DISTINCT <= groups.max() + 1 <= (1 - FEWEST_COPIED) * dataset.rows:
        return None
    # Where rows agree by chance, many more agree in all but one column. Copies have no such kin.
    agreeing = np.array([_equal_pairs(codes) for codes in columns]) / _pairs(dataset.rows)
    near = np.array([_equal_pairs(whole - own) - pairs for own in hashes])
    if dataset.rows * agreeing.prod() > FEWEST_COPIED:
        return None
    by_chance = (near * agreeing / np.maximum(1 - agreeing, 0.1)).max()
    return groups if pairs > TIMES_CHANCE * (by_chance + 1) else None


def _equal_pairs(values: np.ndarray) -> float:
    return float(np.sum(_pairs(np.unique(values, return_counts=True)[1])))


def _pairs(count: np.ndarray | int) -> np.ndarray | float:
    return count * (count - 1) / 2
