"""Mid-ranks and equal-count bins, from codes that are already in order."""

from collections.abc import Callable

import numpy as np

_CELLS_AT_ONCE = 30_000


def mid_ranks(codes: np.ndarray) -> np.ndarray:
    """Each row's rank as a share of the rows, the same for ties. Rows are the last axis."""
    rows = codes.shape[-1]
    if codes.ndim == 1:
        counts = np.bincount(codes)
        return ((counts.cumsum() - counts / 2) / rows)[codes]
    before = np.arange(codes.size // rows).reshape(*codes.shape[:-1], 1)
    apart = codes + before * (int(codes.max()) + 1)
    counts = np.bincount(apart.ravel())
    return ((counts.cumsum() - counts / 2)[apart] - before * rows) / rows


def dense(values: np.ndarray) -> np.ndarray:
    """Codes 0, 1, ... in the values' order, along the last axis. NaN is one value, the last."""
    order = values.argsort()
    if values.ndim > 1:
        order += np.arange(0, values.size, values.shape[-1]).reshape(*values.shape[:-1], 1)
    ordered, codes = values.ravel()[order], np.zeros(values.size, np.intp)
    before = ordered[..., :-1]
    codes[order[..., 1:]] = ((before != ordered[..., 1:]) & (before == before)).cumsum(axis=-1)
    return codes.reshape(values.shape)


def in_parts(
    function: Callable[[np.ndarray], np.ndarray], values: np.ndarray, dtype: type
) -> np.ndarray:
    """For variables by rows: a few at a time, so that neither Python nor memory is the limit."""
    found: np.ndarray = np.empty(values.shape, dtype)
    step = _CELLS_AT_ONCE // max(values.shape[1], 1) + 1
    for start in range(0, len(values), step):
        found[start : start + step] = function(values[start : start + step])
    return found


def binned(codes: np.ndarray, has_missing: bool, most: int) -> np.ndarray:
    """Merge neighbouring codes into about `most` bins. Missing stays a bin of its own, 0."""
    counts = np.bincount(codes)
    if len(counts) <= most:
        return codes
    present = counts[int(has_missing) :]
    bins = ((present.cumsum() - present / 2) * most / present.sum()).astype(np.int64)
    return dense(np.concatenate([[-1] * int(has_missing), bins]))[codes]
