"""A column that names subjects, told from an ordinary factor that has an effect."""

import re
from dataclasses import dataclass

import numpy as np

from rfbias.inference.dependence.clustering import (
    COLUMN_LEVEL,
    Clustering,
    Scores,
    misled,
    target_share,
    touched,
)
from rfbias.inference.residual.terms import make_term
from rfbias.tables.dataset import Dataset

SUBJECT_NAME = re.compile(
    r"(?i:(^|[\W_])id($|[\W_])|subj|patient|participant|person$|individual|animal|donor)|[a-z]I[Dd]$"
)
FEWEST_SUBJECTS, FEWEST_NAMED_SUBJECTS = 15, 5
MOST_ROWS_OF_UNNAMED = 30
FIXED_TRAITS = 3
"""A factor may have an attribute or two. With this many columns fixed, it is a unit of its own."""
_MOST_CANDIDATES = 10


@dataclass(frozen=True)
class Subjects:
    variable: int
    codes: np.ndarray
    affected: np.ndarray
    """The variables whose tests must allow for them."""
    harm: float


def find_subjects(dataset: Dataset, scores: Scores) -> Subjects | None:
    plausible = [
        (bool(SUBJECT_NAME.search(name)), variable, codes)
        for variable, (name, codes) in enumerate(zip(dataset.names, dataset.codes, strict=True))
        if _could_be_subjects(np.bincount(codes), bool(SUBJECT_NAME.search(name)))
    ]
    candidates = []
    for is_named, variable, codes in plausible:
        # A measurement with an effect also makes equal values alike, but smoothly.
        is_measured = dataset.kinds[variable] != "categorical" and not is_named
        smooth = [make_term(dataset.values[variable], "numeric").control] if is_measured else []
        if share := target_share(codes, scores, *smooth, tries=1 if is_named else len(plausible)):
            candidates.append((is_named, share, variable, codes))
    candidates.sort(key=lambda candidate: candidate[:3], reverse=True)
    found = [_judged(dataset, scores, *candidate) for candidate in candidates[:_MOST_CANDIDATES]]
    return max(filter(None, found), key=lambda subjects: subjects.harm, default=None)


def _could_be_subjects(sizes: np.ndarray, is_named: bool) -> bool:
    rows = sizes.sum()
    if is_named:
        return bool(FEWEST_NAMED_SUBJECTS <= len(sizes) <= rows / 1.2)
    # As if of equal size: most values of a count or a category are in a few large levels.
    return bool(rows**2 / (sizes**2).sum() >= FEWEST_SUBJECTS and len(sizes) <= rows / 2)


def _judged(
    dataset: Dataset, scores: Scores, is_named: bool, share: float, variable: int, codes: np.ndarray
) -> Subjects | None:
    columns, own = (Clustering.of(codes, each) for each in (scores.columns, scores.beyond_target))
    others = np.arange(len(dataset.names)) != variable
    fixed, alike = others & (columns.shown(COLUMN_LEVEL) > 0.999), others & misled(own, share)
    is_factor = dataset.kinds[variable] == "categorical"
    most_are_alike = (
        alike.sum() >= max(2, others.sum() / 2) and columns.size <= MOST_ROWS_OF_UNNAMED
    )
    is_unit = is_named or fixed.sum() >= FIXED_TRAITS
    # Values of a measurement that repeat, with targets that are much alike, are a fingerprint.
    is_fingerprint = not is_factor and (columns.size - 1) * share > 1
    if not (is_unit or is_fingerprint or most_are_alike or (fixed & misled(columns, share)).any()):
        return None
    affected = touched(own, share) | fixed | ~others
    if not is_unit:
        same = [j for j in np.flatnonzero(fixed).tolist() if dataset.codes[j].max() == codes.max()]
        affected[[j for j in (variable, *same) if dataset.kinds[j] == "categorical"]] = False
    return Subjects(variable, codes.astype(np.int64), affected, is_named + fixed.sum() + share)
