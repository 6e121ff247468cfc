"""Mid-ranks and equal-count bins, from codes that are already in order."""

import numpy as np


def mid_ranks(codes: np.ndarray) -> np.ndarray:
    """Each row's rank as a share of the rows, the same for ties."""
    counts = np.bincount(codes)
    return ((counts.cumsum() - counts / 2) / len(codes))[codes]


def dense(values: np.ndarray) -> np.ndarray:
    """Codes 0, 1, ... in the values' order. NaN is one value, the last."""
    order = values.argsort()
    ordered, codes = values[order], np.zeros_like(order)
    before = ordered[:-1]
    codes[order[1:]] = ((before != ordered[1:]) & (before == before)).cumsum()
    return codes


def binned(codes: np.ndarray, has_missing: bool, most: int) -> np.ndarray:
    """Merge neighbouring codes into about `most` bins. Missing stays a bin of its own, 0."""
    counts = np.bincount(codes)
    if len(counts) <= most:
        return codes
    present = counts[int(has_missing) :]
    bins = ((present.cumsum() - present / 2) * most / present.sum()).astype(np.int64)
    return dense(np.concatenate([[-1] * int(has_missing), bins]))[codes]
