"""A sample that stands for a table too large to test whole.

It is stratified by the target, so that rare outcomes stay in it, and each row is weighted by the
inverse of its sampling fraction (Horvitz and Thompson 1952), so that sizes stay the table's.
"""

from dataclasses import replace

import numpy as np

from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense
from rfbias.tables.series import Series
from rfbias.tables.target import Target

STRETCH_ROWS = 100
_RESERVED_SHARE = 0.5
"""Of the sample. Every stratum may claim an equal part of it, however rare it is."""


def simple_sample(dataset: Dataset, most: int) -> Dataset:
    """For work in which the target plays no part."""
    if dataset.rows <= most:
        return dataset
    return dataset.take(np.flatnonzero(_lottery(dataset.rows) < most))


def stratified_sample(dataset: Dataset, most: int) -> Dataset:
    """A series is drawn in stretches, as each row is judged given the ones before it."""
    if dataset.rows <= most:
        return dataset
    strata, stretches, place = _strata(dataset.target), None, np.arange(dataset.rows)
    lottery = _lottery(dataset.rows)
    if dataset.time is not None:
        series = Series.of(dataset.time, dataset.groups)
        stretches, place = series.blocks(STRETCH_ROWS), np.argsort(series.order)
        # A stretch belongs to the rarest stratum that any of its rows does.
        rarity = np.argsort(np.argsort(-np.bincount(strata), kind="stable"))[strata]
        rarest = np.zeros(stretches.max() + 1, np.intp)
        np.maximum.at(rarest, stretches, rarity)
        strata, lottery = dense(rarest[stretches]), lottery[stretches]

    sizes = np.bincount(strata)
    wanted, is_proportional = _allocation(sizes, most)
    order = np.lexsort((place, lottery, strata))
    within_stratum = np.argsort(order) - (sizes.cumsum() - sizes)[strata]
    rows = np.flatnonzero(within_stratum < wanted[strata])
    sample, weights = dataset.take(rows), (sizes / wanted)[strata[rows]]
    target = replace(sample.target, weights=None if is_proportional else weights / weights.mean())
    return replace(sample, target=target, stretches=None if stretches is None else stretches[rows])


def _lottery(count: int) -> np.ndarray:
    """The same whatever the seed, so that a verdict does not hang on it."""
    return stream(0, "rows").permutation(count)


def _strata(target: Target) -> np.ndarray:
    """Classes; events and the censored; or the value that most rows have, such as 0, and others."""
    if target.has_classes:
        return dense(target.values)
    if target.times is not None:
        return dense(target.times[1])
    is_usual = target.values == np.median(target.values)
    return dense(is_usual & (is_usual.mean() > 0.5))


def _allocation(sizes: np.ndarray, total: int) -> tuple[np.ndarray, bool]:
    """The same fraction of each stratum, or its reserve if larger; and whether none needed that."""
    reserve = np.minimum(sizes, max(int(_RESERVED_SHARE * total / len(sizes)), 1))
    fractions = np.unique([0, *reserve / sizes, 1])
    totals = np.maximum(np.outer(fractions, sizes), reserve).sum(axis=1)
    in_proportion = np.interp(total, totals, fractions) * sizes
    wanted = np.diff(np.maximum(in_proportion, reserve).cumsum().round(), prepend=0)
    return wanted.clip(1, sizes), bool((in_proportion >= reserve).all())
