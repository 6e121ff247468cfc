"""Places on the scorecard that Monte Carlo error cannot explain away."""

import numpy as np
import pandas as pd

from rfbias.inference.catalogue import TESTS
from rfbias.studies.scoring.scorecard import ALPHA

# The range of values that cannot be bettered, for each score that counts towards a place.
IDEALS = {
    "null_bias": (0.0, 0.0),
    "spread_ratio": (1.0, 1.0),
    "false_alarms": (0.0, ALPHA),
    "power": (1.0, 1.0),
    "first": (1.0, 1.0),
    "auc": (1.0, 1.0),
}


def rank_measures(scorecard: pd.DataFrame) -> pd.DataFrame:
    """The scorecard with a `place` column, best first within each setting and encoding.

    A measure loses a point for each rival that beats it on a score by more than their two
    intervals. Fewest points lost comes first, and equals share a place. Tests, whose scores
    differ, are ranked among themselves.
    """
    cards = scorecard.reset_index(drop=True)
    cards = cards.assign(is_test=cards["importance"].isin(list(TESTS)))
    ranked = []
    for _, rivals in cards.groupby(["setting", "encoding", "is_test"], observed=True, sort=False):
        lost = pd.Series(sum(_defeats(rivals, score) for score in IDEALS), index=rivals.index)
        placed = rivals.assign(place=lost.rank(method="min").astype(int))
        ranked.append(placed.sort_values("place", kind="stable"))
    return pd.concat(ranked, ignore_index=True)


def _defeats(rivals: pd.DataFrame, score: str) -> np.ndarray:
    ends = rivals[[f"{score}_low", f"{score}_high"]].to_numpy(float).T
    ideal = np.array(IDEALS[score])
    if score == "spread_ratio":  # half the spread is as uneven as twice the spread
        with np.errstate(divide="ignore"):
            ends, ideal = np.log(ends), np.log(ideal)
    (low, high), (ideal_low, ideal_high) = ends, ideal
    nearest = np.maximum(np.maximum(low - ideal_high, ideal_low - high), 0)
    furthest = np.maximum(np.maximum(high - ideal_high, ideal_low - low), 0)
    return (furthest[None, :] < nearest[:, None]).sum(axis=1)
