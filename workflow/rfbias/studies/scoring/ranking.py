"""Measures compared on the same data sets, and the places that Monte Carlo error cannot explain."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rfbias.inference.intervals import Estimate, jackknife_around
from rfbias.studies.scoring.excess import ERROR_RATES, in_excess

PAIRED_CONFIDENCE = 0.99
COLUMNS = ["setting", "encoding", "score", "importance", "rival", *Estimate().as_columns("lead")]


class Ideal(NamedTuple):
    """The range of values that cannot be bettered, and a lead too small to count."""

    low: float
    high: float
    negligible: float = 0


_PLACING = ("null_bias", "spread_ratio", "false_alarms", "power", "first", "auc")
"""Other scores repeat these, or apply only to the methods that estimate the truth."""


def _ideals(alpha: float) -> dict[str, Ideal]:
    return {
        "null_bias": Ideal(0, 0, 0.002),
        "spread_ratio": Ideal(0, 0, 0.1),  # its logarithm: half is as uneven as twice
        **dict.fromkeys(ERROR_RATES, Ideal(0, alpha)),
        **dict.fromkeys(("power", "first", "auc", "fdr_power"), Ideal(1, 1)),
        **dict.fromkeys(("bias", "rmse"), Ideal(0, 0)),
    }


def compare(scorecard: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The rows of comparisons.csv: how much nearer the ideal a measure is than each rival."""
    rows = [
        (one["setting"], one["encoding"], score, one["importance"], other["importance"], *lead)
        for rivals in _contests(scorecard)
        for one, other in combinations(rivals.to_dict("records"), 2)
        for score, ideal in _ideals(alpha).items()
        if np.isfinite((lead := _lead(one, other, score, ideal)).value)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def rank_measures(scorecard: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The scorecard with a `place` column, best first within each setting and encoding.

    A measure loses a point for each rival that leads it on a score, or has a score that it lacks.
    Fewest points lost comes first, and equals share a place. Tests with too many false
    alarms follow all others.
    """
    ranked, ideals = [], _ideals(alpha)
    loose = in_excess(scorecard, ERROR_RATES, alpha).to_numpy().any(axis=1)
    for rivals in _contests(scorecard.assign(is_loose=loose)):
        cards, is_test = rivals.to_dict("records"), rivals["is_test"].all()
        names = [name for name in _PLACING if is_test or name not in ("false_alarms", "power")]
        lost = [
            sum(_beats(a, b, name, ideals[name]) for a in cards for name in names) for b in cards
        ]
        is_loose = rivals["is_test"] & rivals["is_loose"]
        points = lost + is_loose * (max(lost) + 1)
        placed = rivals.assign(place=points.rank(method="min").astype(int))
        ranked.append(placed.sort_values("place", kind="stable"))
    return pd.concat(ranked, ignore_index=True)


def _contests(scorecard: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Tests, whose scores differ, compete among themselves."""
    cards = scorecard.reset_index(drop=True)
    for _, rivals in cards.groupby(["setting", "encoding", "is_test"], observed=True, sort=False):
        yield rivals


def _beats(one: dict[str, Any], other: dict[str, Any], score: str, ideal: Ideal) -> bool:
    if np.isnan(other[score]):
        return bool(np.isfinite(one[score]))
    return bool(_lead(one, other, score, ideal).low > ideal.negligible)


def _lead(one: dict[str, Any], other: dict[str, Any], score: str, ideal: Ideal) -> Estimate:
    """The same seed is left out of both, so the luck that they share cancels."""
    if not np.isfinite(one[score] + other[score]):
        return Estimate()
    with np.errstate(invalid="ignore"):  # an infinite value leaves the lead without an interval
        ours, theirs = (_distance(each["left_out"][score], ideal) for each in (one, other))
        return jackknife_around(theirs - ours, PAIRED_CONFIDENCE)


def _distance(values: np.ndarray, ideal: Ideal) -> np.ndarray:
    """From the ideal, on the side of it where all the seeds together fall."""
    low, high, _ = ideal
    return values - high if values[0] > high else low - values if values[0] < low else 0 * values
