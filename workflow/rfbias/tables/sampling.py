"""A sample that stands for a table too large to test whole.

It is stratified, so that what is rare stays in it, and each row is weighted by the inverse of its
sampling fraction (Horvitz and Thompson 1952), so that sizes stay the table's.
"""

from dataclasses import replace

import numpy as np

from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense
from rfbias.tables.target import Target

_RESERVED_SHARE = 0.5
"""Of the sample. Every stratum may claim an equal part of it, however rare it is."""
_CERTAIN_SHARE = 0.1
"""Of the sample, for the rows that have a column's rare value."""
_RARE_IN_SAMPLE, _MOST_LEVELS = 100, 64


def simple_sample(dataset: Dataset, most: int) -> Dataset:
    """For work in which the target plays no part."""
    if dataset.rows <= most:
        return dataset
    return dataset.take(np.flatnonzero(_lottery(dataset.rows) < most))


def stratified_sample(dataset: Dataset, most: int, by_target_alone: bool = False) -> Dataset:
    return draw(dataset, most, by_target_alone)[1]


def draw(dataset: Dataset, most: int, by_target_alone: bool = False) -> tuple[np.ndarray, Dataset]:
    """The rows' positions, and the sample. A test that ignores weights needs `by_target_alone`."""
    if dataset.rows <= most:
        return np.arange(dataset.rows), dataset
    strata, lottery = _strata(dataset.target, most), _lottery(dataset.rows)
    is_certain = np.zeros(dataset.rows, bool)
    if not by_target_alone:
        is_certain = _have_rare_values(dataset, most)

    strata = dense(np.where(is_certain, np.inf, strata))
    sizes, certain = np.bincount(strata), int(is_certain.sum())
    wanted, is_proportional = _allocation(sizes[:-1] if certain else sizes, most - certain)
    wanted = np.append(wanted, certain)[: len(sizes)]
    within_stratum = np.argsort(np.lexsort((lottery, strata)))
    within_stratum -= (sizes.cumsum() - sizes)[strata]
    rows = np.flatnonzero(within_stratum < wanted[strata])
    sample = dataset.take(rows)
    if is_proportional and not certain:
        return rows, sample
    weights = (sizes / wanted)[strata[rows]] * len(rows) / dataset.rows
    if sample.target.is_weighted_by_design:
        weights *= sample.target.case_weights
        target = replace(sample.target, weights=weights / weights.mean())
    else:
        target = replace(sample.target, weights=weights, is_certain=is_certain[rows])
    return rows, replace(sample, target=target)


def _lottery(count: int) -> np.ndarray:
    """The same whatever the seed, so that a verdict does not hang on it."""
    return stream(0, "rows").permutation(count)


def _strata(target: Target, most: int) -> np.ndarray:
    """Classes; events and the censored; or the few numbers that hold most of the variance."""
    if target.has_classes:
        return dense(target.values)
    if target.times is not None:
        return dense(target.times[1])
    squares = (target.case_weights * (target.values - np.median(target.values))) ** 2
    is_far = squares > np.quantile(squares, 1 - _RESERVED_SHARE / 2 * most / len(squares))
    return dense(is_far & (squares[is_far].sum() > squares.sum() / 2))


def _have_rare_values(dataset: Dataset, most: int) -> np.ndarray:
    """Rows with a factor's rare level, or without a number's usual value. The rarest come first."""
    rarity = np.full(dataset.rows, dataset.rows)
    for values, kind in zip(dataset.values, dataset.kinds, strict=True):
        if kind != "numeric" and not (values >= _MOST_LEVELS).any():
            codes = np.nan_to_num(values, nan=_MOST_LEVELS).astype(np.intp)
        else:
            filled = np.nan_to_num(values, nan=np.inf)
            codes = (filled == np.median(filled)).astype(np.intp)
            if codes.mean() < 0.5:
                continue
        rarity = np.minimum(rarity, np.bincount(codes)[codes])
    room = int(_CERTAIN_SHARE * most)
    return rarity < min(_RARE_IN_SAMPLE * dataset.rows / most, np.partition(rarity, room)[room])


def _allocation(sizes: np.ndarray, total: int) -> tuple[np.ndarray, bool]:
    """The same fraction of each stratum, or its reserve if larger; and whether none needed that."""
    reserve = np.minimum(sizes, max(int(_RESERVED_SHARE * total / len(sizes)), 1))
    fractions = np.unique([0, *reserve / sizes, 1])
    totals = np.maximum(np.outer(fractions, sizes), reserve).sum(axis=1)
    in_proportion = np.interp(total, totals, fractions) * sizes
    wanted = np.diff(np.maximum(in_proportion, reserve).cumsum().round(), prepend=0)
    return wanted.clip(1, sizes), bool((in_proportion >= reserve).all())
