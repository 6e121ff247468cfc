"""Measures compared on the same data sets, and the places that Monte Carlo error cannot explain."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rfbias.inference.catalogue import TESTS
from rfbias.inference.intervals import Estimate, jackknife_around
from rfbias.studies.scoring.scorecard import ALPHA

PAIRED_CONFIDENCE = 0.99
COLUMNS = ["setting", "encoding", "score", "importance", "rival", *Estimate().as_columns("lead")]


class Ideal(NamedTuple):
    """The range of values that cannot be bettered, and a lead too small to count."""

    low: float
    high: float
    negligible: float = 0


IDEALS = {
    "null_bias": Ideal(0, 0, 0.002),
    "spread_ratio": Ideal(0, 0, 0.1),  # its logarithm: half is as uneven as twice
    "false_alarms": Ideal(0, ALPHA),
    "power": Ideal(1, 1),
    "first": Ideal(1, 1),
    "auc": Ideal(1, 1),
}


def compare(scorecard: pd.DataFrame) -> pd.DataFrame:
    """The rows of comparisons.csv: how much nearer the ideal a measure is than each rival."""
    rows = [
        (one["setting"], one["encoding"], score, one["importance"], other["importance"], *lead)
        for rivals in _contests(scorecard)
        for one, other in combinations(rivals.to_dict("records"), 2)
        for score in IDEALS
        if np.isfinite((lead := _lead(one, other, score)).value)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def rank_measures(scorecard: pd.DataFrame) -> pd.DataFrame:
    """The scorecard with a `place` column, best first within each setting and encoding.

    A measure loses a point for each rival that leads it on a score, or has a score that it lacks.
    Fewest points lost comes first, and equals share a place.
    """
    ranked = []
    for rivals in _contests(scorecard):
        cards = rivals.to_dict("records")
        lost = [sum(_beats(a, b, score) for a in cards for score in IDEALS) for b in cards]
        placed = rivals.assign(place=pd.Series(lost, rivals.index).rank(method="min").astype(int))
        ranked.append(placed.sort_values("place", kind="stable"))
    return pd.concat(ranked, ignore_index=True)


def _contests(scorecard: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Tests, whose scores differ, compete among themselves."""
    cards = scorecard.reset_index(drop=True)
    cards = cards.assign(is_test=cards["importance"].isin(list(TESTS)))
    for _, rivals in cards.groupby(["setting", "encoding", "is_test"], observed=True, sort=False):
        yield rivals


def _beats(one: dict[str, Any], other: dict[str, Any], score: str) -> bool:
    if np.isnan(other[score]):
        return bool(np.isfinite(one[score]))
    return bool(_lead(one, other, score).low > IDEALS[score].negligible)


def _lead(one: dict[str, Any], other: dict[str, Any], score: str) -> Estimate:
    """The same seed is left out of both, so the luck that they share cancels."""
    if not np.isfinite(one[score] + other[score]):
        return Estimate()
    with np.errstate(invalid="ignore"):  # an infinite value leaves the lead without an interval
        ours, theirs = (_distance(each["left_out"][score], score) for each in (one, other))
        return jackknife_around(theirs - ours, PAIRED_CONFIDENCE)


def _distance(values: np.ndarray, score: str) -> np.ndarray:
    """From the ideal, on the side of it where all the seeds together fall."""
    low, high, _ = IDEALS[score]
    return values - high if values[0] > high else low - values if values[0] < low else 0 * values
