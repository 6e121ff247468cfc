"""Hazard ratios that change with time.

Left in the residuals, they make the length of follow-up look like a cause. Everything here is rows
by periods: `seen` and `expected` events.
"""

import numpy as np
from scipy.special import chdtrc

from rfbias.inference.residual.matrices import TINY
from rfbias.tables.risk_sets import Hazard, RiskSets

MOST_PERIODS, MOST_DRIFTING, STRAY_DRIFTS = 12, 10, 0.05


def by_period(sets: RiskSets, hazard: Hazard, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In periods with equal numbers of events."""
    moments, events = sets.moments, sets.events
    count = min(round(events.sum() ** (1 / 3)), MOST_PERIODS)
    cuts = np.unique(np.quantile(moments[events > 0], np.arange(1, count) / count, method="lower"))
    period = cuts.searchsorted(moments)
    ends = hazard.by_moment[[*cuts, -1]]
    by_end = np.minimum(hazard.at_exit[:, None], ends)
    met = np.diff(np.maximum(by_end - hazard.at_entry[:, None], 0), prepend=0)
    return events[:, None] * (period[:, None] == np.arange(len(ends))), risk[:, None] * met


def drifting(columns: np.ndarray, seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Those whose slope differs among the periods, by a score test (Schoenfeld 1980)."""
    means = columns.T @ expected / (expected.sum(axis=0) + TINY)
    scores = columns.T @ seen - means * seen.sum(axis=0)
    information = (columns**2).T @ expected - means**2 * expected.sum(axis=0)
    information = np.maximum(information, 1e-9 * information.max(initial=0) + TINY)
    apart = (scores**2 / information).sum(axis=1)
    chi_square = apart - scores.sum(axis=1) ** 2 / information.sum(axis=1)
    best = np.argsort(-chi_square, kind="stable")[:MOST_DRIFTING]
    p_values = chdtrc(max(seen.shape[1] - 1, 1), chi_square[best])
    return columns[:, best[p_values * columns.shape[1] < STRAY_DRIFTS]]


def drift(
    columns: np.ndarray, seen: np.ndarray, expected: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """By row: the events that a slope for each period explains, beyond one for all periods."""
    centred, informations, scores = [], [], []
    for surplus, share in zip(weights * (seen - expected).T, weights * expected.T, strict=True):
        centred.append(each := columns - share @ columns / (share.sum() + TINY))
        informations.append(each.T * share @ each)
        scores.append(surplus @ each)
    common = np.linalg.lstsq(sum(informations), sum(scores), 1e-9)[0]
    slopes = (
        np.linalg.lstsq(information, score - information @ common, 1e-9)[0]
        for information, score in zip(informations, scores, strict=True)
    )
    steps = np.array([each @ slope for each, slope in zip(centred, slopes, strict=True)])
    return np.vecdot(expected, steps.T)
