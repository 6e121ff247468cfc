"""Columns that may name subjects, told from measurements and from ordinary factors."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from rfbias.inference.dependence.order import is_monotone
from rfbias.inference.residual.matrices import squares_between
from rfbias.tables.blocks import FEW_GROUPS, are_few
from rfbias.tables.dataset import MIN_GROUPS, Dataset, has_repeats
from rfbias.tables.ranks import dense

SUBJECT_NAME = re.compile(
    r"(?i:(^|[\W_])id($|[\W_]))|[a-z]I[Dd]$|(?i:^(u?subj(ect)?|patient|participant|person|respondent|volunteer"
    r"|individual|animal|mouse|rat|cow|calf|donor|firm)"
    r"[\W_]?(id|no|nr|num(ber)?|code|name)?$)"
)
MOST_ROWS_OF_UNNAMED = 30
FIXED_TRAITS = 3
"""A factor may have an attribute or two. With this many columns fixed, it is a unit of its own."""
COLUMN_LEVEL, MATERIAL = 0.01, 0.5
"""A column is alike within groups if that is sure, and raises its mean's variance by this share."""
_MOST_CANDIDATES, _MOST_SITES, _MOST_MISSING = 3, 100, 0.05


class Subjects(NamedTuple):
    groupings: dict[str, np.ndarray]
    number: int
    is_named: bool


def candidates(dataset: Dataset, ranks: np.ndarray) -> Iterator[Subjects]:
    """The likeliest first. `ranks` is rows by variables, centred and of length 1."""
    found = []
    for name, codes, is_named in _labels(dataset):
        levels, size = codes.max() + 1, (np.bincount(codes) ** 2).sum() / dataset.rows
        if levels < (MIN_GROUPS if name in dataset.prefixes else 2) or not has_repeats(codes):
            continue
        # A few subjects were followed about equally long. A few kinds of animal need not be.
        is_even = levels >= MIN_GROUPS or size < 1.5 * dataset.rows / levels
        if are_few(codes) and not (is_named and is_even):
            continue
        is_other = _are_others(dataset, codes)
        fixed, alike = (is_other & each for each in within_groups(codes, ranks))
        is_unit = fixed.any() or alike.sum() >= max(2, is_other.sum() / 2)
        if is_named:
            is_likely = levels >= MIN_GROUPS or is_unit or alike.any()
        else:
            is_likely = fixed.sum() >= FIXED_TRAITS or (is_unit and size <= MOST_ROWS_OF_UNNAMED)
        if is_likely:
            subjects = Subjects({name: codes}, int(levels), is_named)
            subjects = subjects if fixed.any() else _within_sites(subjects, dataset, ranks)
            found.append(((is_named, fixed.sum(), alike.sum(), levels), subjects))
    found.sort(key=lambda entry: entry[0], reverse=True)
    return (subjects for _, subjects in found[:_MOST_CANDIDATES])


def _labels(dataset: Dataset) -> Iterator[tuple[str, np.ndarray, bool]]:
    """Each with its codes, and whether its name or form says that it is an identifier."""
    yield from ((name, codes, True) for name, codes in dataset.prefixes.items())
    columns = zip(dataset.names, dataset.kinds, dataset.values, dataset.codes, strict=True)
    for name, kind, values, codes in columns:
        if name in (*dataset.adjusted, *dataset.dates) or are_years(name, values):
            continue
        is_named = bool(SUBJECT_NAME.search(name))
        is_label = kind != "numeric" or _were_handed_out(values, codes)
        if is_named or (is_label and np.isnan(values).mean() <= _MOST_MISSING):
            yield name, _apart_if_missing(codes, values), is_named


def are_years(name: str, values: np.ndarray) -> bool:
    return name.casefold() in ("year", "yr") and bool(1500 < values.min() < values.max() < 2200)


def _were_handed_out(values: np.ndarray, codes: np.ndarray) -> bool:
    """As numbers, in the file's order, or one after another to equally many."""
    if (sizes := np.bincount(codes)).size < FEW_GROUPS or (values % 1 > 0).any():
        return False
    is_counted = np.ptp(values) < 2 * len(sizes) and sizes.var() < sizes.mean() / 3
    return bool(is_counted or is_monotone(values))


def _apart_if_missing(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Rows without a label are no subject together."""
    return dense(np.where(np.isnan(values), -1 - np.arange(len(codes)), codes))


def _are_others(dataset: Dataset, codes: np.ndarray) -> np.ndarray:
    """Not the column itself, nor its levels under other labels."""
    is_other = dataset.codes.max(axis=1) != codes.max()
    for at in np.flatnonzero(~is_other):
        is_paired = len(np.unique(codes * dataset.rows + dataset.codes[at])) == codes.max() + 1
        is_measured = dataset.kinds[at] == "numeric" and (dataset.values[at] % 1 > 0).any()
        is_other[at] = is_measured or not is_paired
    return is_other


def within_groups(codes: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By analysis of variance: which columns are fixed within the groups, and which are alike."""
    rows, sizes = len(codes), np.bincount(codes)
    between = squares_between(codes, ranks)
    freedom = len(sizes) - 1, rows - len(sizes)
    ratio = between / freedom[0] / (np.maximum(1 - between, 1e-12) / freedom[1])
    alike = (fdtrc(*freedom, ratio) < COLUMN_LEVEL / len(ratio)) & (ratio > 1 + MATERIAL)
    return alike & (between > 0.999), alike


def _within_sites(subjects: Subjects, dataset: Dataset, ranks: np.ndarray) -> Subjects:
    """Numbers may start again at each site. Then traits are fixed only within the two together."""
    best, most, [own] = subjects, 2, subjects.groupings.values()
    levels = dataset.codes.max(axis=1) + 1
    for at in levels.argsort(kind="stable")[: min((levels <= _MOST_SITES).sum(), _MOST_SITES)]:
        name, sites = dataset.names[at], dataset.codes[at].astype(np.int64)
        codes = dense(own * _MOST_SITES + sites)
        is_split = 1.5 * subjects.number <= codes.max() < dataset.rows / 2
        fixed = (
            within_groups(codes, ranks)[0].sum() if is_split and name not in dataset.adjusted else 0
        )
        if fixed > most:
            groupings = subjects.groupings | {name: sites}
            best, most = Subjects(groupings, int(codes.max()) + 1, subjects.is_named), fixed
    return best
