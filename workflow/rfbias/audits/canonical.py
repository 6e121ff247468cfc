"""One order for variables and levels, whatever the file's, and arrays that follow it."""

import hashlib
from dataclasses import replace

import numpy as np

from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense

Found = dict[str, np.ndarray]


def members_by_leader(leader: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(leader, kind="stable")
    leaders, starts = np.unique(leader[order], return_index=True)
    return dict(zip(leaders.tolist(), np.split(order, starts[1:]), strict=True))


def canonical(dataset: Dataset) -> Dataset:
    # First appearance in the file would echo the target wherever a file is sorted by it.
    shuffled = stream(0, "levels").permutation(dataset.rows)
    values = dataset.values + 0.0
    contents = []
    for column, codes, kind in zip(values, dataset.codes, dataset.kinds, strict=True):
        if kind == "categorical":
            column[:] = _by_first_appearance(column, shuffled)
            codes = dense(column)
        # Ranks, not values: a date or a unit written another way must not move its column.
        contents.append(hashlib.sha256(codes.astype(np.int64).tobytes()).digest())
    order = sorted(
        range(len(values)), key=lambda i: (contents[i], dataset.kinds[i], dataset.names[i])
    )
    groups, target, dates = dataset.groups, dataset.target, set(dataset.dates)
    if target.kind == "classes":
        target = replace(target, values=_by_first_appearance(target.values, shuffled))
    return replace(
        dataset,
        names=tuple(dataset.names[index] for index in order),
        kinds=tuple(dataset.kinds[index] for index in order),
        values=values[order],
        target=target,
        groups=None if groups is None else _by_first_appearance(groups, shuffled).astype(np.int64),
        dates=tuple(dataset.names[index] for index in order if dataset.names[index] in dates),
    )


def _by_first_appearance(codes: np.ndarray, order: np.ndarray) -> np.ndarray:
    present, first = np.unique(codes[order], return_index=True)
    renumbered = np.argsort(np.argsort(first))[present.searchsorted(codes)]
    return np.where(np.isnan(codes), np.nan, renumbered)
