"""The likeliest way in which a table's rows depend on each other, and how to allow for it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rfbias.inference.dependence.clustering import Scores
from rfbias.inference.dependence.copies import find_copies
from rfbias.inference.dependence.serial import Serial, find_series, runs_on
from rfbias.inference.dependence.subjects import find_subjects
from rfbias.tables.dataset import Dataset
from rfbias.tables.series import are_few


@dataclass(frozen=True)
class Dependence:
    kind: Literal["copies", "subjects", "series"]
    column: str
    """That names the subjects or orders the series; "" for copies or the file's order."""
    allowed: Dataset
    """With the groups or the time that allow for it."""
    affected: np.ndarray
    """The variables whose tests must."""
    inflation: np.ndarray | float = np.inf
    """A bound on the factor by which ignoring it understates the variance of each one's test."""

    @property
    def tested(self) -> Dataset:
        """Copies say nothing new, so the tests do without them."""
        if self.kind != "copies" or self.allowed.groups is None:
            return self.allowed
        originals = np.sort(np.unique(self.allowed.groups, return_index=True)[1])
        return replace(self.allowed.take(originals), groups=None)


def find_dependence(dataset: Dataset) -> Dependence | None:
    """None if there is no sign of any, or if the user has said how the rows belong together."""
    if dataset.independent or dataset.time is not None:
        return None
    if dataset.groups is not None:
        # A few groups are judged by what varies within them, so that must not be a series.
        scores = Scores.of(dataset).within(dataset.groups)
        return (
            _as_series(dataset, find_series(dataset, scores)) if are_few(dataset.groups) else None
        )
    every, scores = np.ones(len(dataset.names), bool), Scores.of(dataset)
    subjects, series = find_subjects(dataset, scores), find_series(dataset, scores)
    copies = find_copies(dataset)
    # Copies make any measurement look like a subject's. Real subjects hold more than one row's.
    if copies is not None and not (subjects and subjects.codes.max() < 0.5 * copies.max()):
        return Dependence("copies", "", replace(dataset, groups=copies), every)
    if subjects and not (series and runs_on(subjects.codes, series.place, scores)):
        name = dataset.names[subjects.variable]
        return Dependence(
            "subjects", name, replace(dataset, groups=subjects.codes), subjects.affected
        )
    return _as_series(dataset, series)


def _as_series(dataset: Dataset, series: Serial | None) -> Dependence | None:
    if series is None:
        return None
    allowed = replace(dataset, time=1.0 * series.place)
    return Dependence("series", series.date, allowed, series.affected, series.inflation)
