"""Rows that resemble their neighbours in the file or in time, other than by being sorted."""

from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from rfbias.inference.dependence.clustering import (
    Clustering,
    Scores,
    inflation,
    misled,
    target_share,
    touched,
)
from rfbias.inference.residual.terms import make_term
from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import binned, dense
from rfbias.tables.series import Series

IN_ORDER = 0.9
_MOST_DATES, _MOST_KEYS = 3, 5
_SHORT_RUN, _LONG_RUNS = 4, 20
_FEW_VALUES = 10
_MOST_KEY_LEVELS = 200


@dataclass(frozen=True)
class Serial:
    date: str
    """The column that orders the rows, or "" for the file's order."""
    place: np.ndarray
    affected: np.ndarray
    inflation: np.ndarray


def find_series(dataset: Dataset, scores: Scores) -> Serial | None:
    in_file = np.arange(dataset.rows)
    for name in dataset.dates[:_MOST_DATES]:
        dates = dataset.values[dataset.names.index(name)]
        is_sorted = is_monotone(dates) and np.nanmax(np.diff(dates) > 0)
        # The file's own order would echo the target within a date, if it is sorted by that.
        ties = in_file if is_sorted else stream(0, "ties").permutation(dataset.rows)
        place = np.argsort(np.lexsort((ties, dates)))
        if dense(dates).max() >= _FEW_VALUES and (found := _serial(name, place, scores)):
            return found

    target = dataset.target.values if dataset.target.times is None else dataset.target.times[0]
    columns = [*zip(dataset.values, dataset.kinds, strict=True)]
    *keys, by_target = _sort_keys(
        [*columns, (target, "categorical" if dataset.target.has_classes else "numeric")],
        [*dataset.codes, dense(target)],
    )
    if by_target:
        return None
    effects = [_effects(*column) for column in islice(compress(columns, keys), _MOST_KEYS)]
    return _serial("", in_file, scores, *effects)


def runs_on(codes: np.ndarray, place: np.ndarray, scores: Scores) -> bool:
    """Whether these clusters are only stretches of a series, each like the one before it."""
    sizes = np.bincount(codes)
    order = np.argsort(np.bincount(codes, place) / sizes)
    means = np.array([np.bincount(codes, output) / sizes for output in scores.target.T])[:, order]
    means -= means.mean(axis=1, keepdims=True)
    likeness = (means[:, 1:] * means[:, :-1]).sum(axis=1) / ((means**2).sum(axis=1) + 1e-300)
    return bool(likeness.max() * np.sqrt(len(sizes)) > 2.5)


def _serial(date: str, place: np.ndarray, scores: Scores, *explained: np.ndarray) -> Serial | None:
    lengths = (_SHORT_RUN, max(len(place) // _LONG_RUNS, _SHORT_RUN))
    stretches = list(map(Series.of(place).blocks, lengths))
    shares = [target_share(codes, scores, *explained) for codes in stretches]
    if not any(shares):
        return None
    own = scores.beyond_target
    found = [
        (Clustering.of(codes, own), share) for codes, share in zip(stretches, shares, strict=True)
    ]
    if not any(misled(*each).any() for each in found):
        return None
    affected = np.any([touched(*each) for each in found], axis=0)
    return Serial(date, place, affected, np.max([inflation(*each) for each in found], axis=0))


def _sort_keys(columns: list[tuple[np.ndarray, str]], codes: list[np.ndarray]) -> np.ndarray:
    """Which columns the file is sorted by, first or within the first."""
    runs = np.array([np.count_nonzero(np.diff(each)) + 1 for each in codes])
    levels = np.array([each.max() + 1 for each in codes])
    has_levels = np.array([kind == "categorical" for _, kind in columns]) | (levels <= _FEW_VALUES)
    # A column that is nearly constant is in few runs however the rows lie.
    varies = np.array([np.bincount(each).max() < len(each) - _FEW_VALUES for each in codes])
    first = runs[has_levels & varies & (runs == levels)]
    stretches = first.min() if len(first) and first.min() <= _LONG_RUNS else 1
    is_grouped = (runs <= levels * stretches) & (runs < len(codes[0]) / _SHORT_RUN)
    return varies & [
        bool(grouped if few else is_monotone(values))
        for (values, _), few, grouped in zip(columns, has_levels, is_grouped, strict=True)
    ]


def is_monotone(values: np.ndarray) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool(max((steps > 0).sum(), (steps < 0).sum()) >= IN_ORDER * np.count_nonzero(steps))


def _effects(values: np.ndarray, kind: str) -> np.ndarray:
    """What a sort key can explain. A count of the rows is a clock, and explains nothing away."""
    codes, steps = dense(values), np.diff(values)
    if kind != "categorical" and np.mean(steps == np.median(steps)) > IN_ORDER and np.median(steps):
        return np.empty((len(values), 0))
    codes = binned(codes, False, _MOST_KEY_LEVELS if kind == "categorical" else 2 * _LONG_RUNS)
    levels = np.eye(codes.max() + 1)[codes] / np.sqrt(np.bincount(codes))
    return np.hstack([levels, make_term(values, "numeric").control])
