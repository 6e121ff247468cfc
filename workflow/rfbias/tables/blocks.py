"""Rows that lie together, as blocks that can be left out or counted whole."""

from dataclasses import replace

import numpy as np

from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense

FEW_GROUPS = 15
FOREST_BLOCKS = 16


def are_few(groups: np.ndarray) -> bool:
    """Too few to be the only evidence, by Kish's (1965) effective number."""
    return bool(len(groups) ** 2 < FEW_GROUPS * (np.bincount(groups) ** 2).sum())


def blocks(dataset: Dataset, fewest: int) -> np.ndarray | None:
    """Many groups as they are. Else they are halved in space and time, as in a k-d tree."""
    groups = dataset.groups
    axes = [x for x in (dataset.places, dataset.time) if x is not None]
    if not axes or (groups is not None and not are_few(groups)):
        return groups
    positions = np.vstack([x / (np.ptp(x, axis=-1).max() or 1) for x in axes])
    codes, count = np.zeros(dataset.rows, np.int64) if groups is None else groups, 0
    while count < (count := int(codes.max()) + 1) < fewest:
        means = np.array([np.bincount(codes, x) for x in positions]) / np.bincount(codes)
        offsets = (positions - means[:, codes]).round(12)
        widest = np.argmax([np.bincount(codes, x**2) for x in offsets], axis=0)
        codes = dense(2 * codes + (offsets[widest[codes], np.arange(len(codes))] > 0))
    return codes


def dealt(units: np.ndarray, hands: int, seed: int = 0, purpose: str = "folds") -> np.ndarray:
    """Each row's hand in a fixed shuffle of its unit."""
    return stream(seed, purpose).permutation(units.max() + 1)[units] % hands


def in_groups(dataset: Dataset) -> Dataset:
    """For forests and shuffles, which know only groups."""
    return replace(dataset, groups=blocks(dataset, FOREST_BLOCKS))
