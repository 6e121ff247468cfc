"""One order for variables, levels and rows, whatever the file's."""

import hashlib
from dataclasses import replace

import numpy as np

from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense

_REFINEMENTS = 4


def canonical(dataset: Dataset) -> Dataset:
    # First appearance in the file would echo the target wherever a file is sorted by it.
    shuffled = stream(0, "levels").permutation(dataset.rows)
    codes = dataset.codes.copy()
    factors = {
        at: _by_first_appearance(dataset.values[at], shuffled)
        for at, kind in enumerate(dataset.kinds)
        if kind == "categorical"
    }
    for at, column in factors.items():
        codes[at] = dense(column)
    # Ranks, not values: a date or a unit written another way must not move its column.
    contents = [hashlib.sha256(each.astype(np.int64)).digest() for each in codes]
    order = sorted(
        range(len(codes)), key=lambda i: (contents[i], dataset.kinds[i], dataset.names[i])
    )
    groups, target = dataset.groups, dataset.target
    if target.kind == "classes":
        target = replace(target, values=_by_first_appearance(target.values, shuffled))
    groups = None if groups is None else _by_first_appearance(groups, shuffled).astype(np.int64)
    groupings = {
        name: _by_first_appearance(codes, shuffled).astype(np.int64)
        for name, codes in dataset.groupings.items()
    }
    renumbered = replace(dataset, target=target, groups=groups, groupings=groupings)
    ordered = renumbered.with_variables(order)
    for column, at in zip(ordered.values, order, strict=True):
        column[:] = factors.get(at, column) + 0.0
    return ordered.knowing(codes[order])


def in_order_of_content(dataset: Dataset) -> Dataset:
    """Folds and ties must not depend on the order of the rows, the columns or the levels."""
    order = rows_by_content(dataset)
    return canonical(dataset.take(order).knowing(dataset.codes.take(order, axis=1)))


def _by_first_appearance(codes: np.ndarray, order: np.ndarray) -> np.ndarray:
    present, first = np.unique(codes[order], return_index=True)
    renumbered = np.argsort(np.argsort(first))[present.searchsorted(codes)]
    return np.where(np.isnan(codes), np.nan, renumbered)


def rows_by_content(dataset: Dataset) -> np.ndarray:
    """An order of the rows that no order of rows, columns or levels changes.

    A row is known by its values, and a value by its rank and then by the rows that have it (colour
    refinement; Weisfeiler and Leman 1968).
    """
    target = dataset.target
    columns = [
        (codes, kind != "categorical")
        for codes, kind in zip(dataset.codes, dataset.kinds, strict=True)
    ]
    columns.append((dense(target.values), target.kind != "classes"))
    places = [] if dataset.places is None else [(axis, True) for axis in dataset.places]
    for extra, is_ordered in ((dataset.groups, False), (dataset.time, True), *places):
        columns += [] if extra is None else [(dense(extra), is_ordered)]
    design = (target.weights if target.is_weighted_by_design else None, target.entry)
    columns += [(dense(each), True) for each in design if each is not None]
    columns += [
        (codes, False) for codes in dataset.groupings.values() if len(dataset.groupings) > 1
    ]
    keys = np.ones(dataset.rows, np.uint64)
    for _ in range(_REFINEMENTS):
        # Small enough for their sums to be exact.
        known, keys = (keys % np.uint64(2**31 - 1)).astype(float), np.zeros_like(keys)
        for codes, is_ordered in columns:
            values = mixed(np.bincount(codes, known).astype(np.uint64))
            keys += mixed(values + np.arange(len(values), dtype=np.uint64) * is_ordered)[codes]
        if len(np.unique(keys)) == len(keys):
            break
    return np.argsort(keys, kind="stable")


def mixed(words: np.ndarray) -> np.ndarray:
    """A step of SplitMix64's hash (Steele et al. 2014)."""
    words = (words ^ words >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return words ^ words >> np.uint64(27)
