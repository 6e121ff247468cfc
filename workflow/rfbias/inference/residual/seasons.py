"""Cycles in a series, which any other series with the same seasons would seem to explain."""

from itertools import islice

import numpy as np
from scipy.special import fdtri
lazy from scipy.ndimage import maximum_filter1d, median_filter

from rfbias.inference.residual.matrices import TINY
from rfbias.tables.target import Target

MOST_WAVES, STRAY_WAVES, FEWEST_CYCLES = 4, 0.05, 2
_PADDING, _NEARBY, _MOST_STEPS = 16, 31, 200_000


def seasonal_waves(time: np.ndarray, target: Target) -> list[np.ndarray]:
    """A cosine and a sine for each peak of the periodogram that stands out (Whittle 1952)."""
    gaps = np.diff(np.unique(time))
    steps = (time - time.min()) / max(np.median(gaps), np.ptp(time) / _MOST_STEPS)
    codes = steps.round().astype(np.intp)
    if (count := codes.max() + 1) < _NEARBY:
        return []
    sums = np.array([np.bincount(codes, output) for output in islice(target.outputs(), 8)])
    # Prewhitening keeps a trend from leaking into every frequency.
    memory = (sums[:, 1:] * sums[:, :-1]).sum() / ((sums[:, :-1] ** 2).sum() + TINY)
    news = sums[:, 1:] - memory * sums[:, :-1]
    power = (abs(np.fft.rfft(news, _PADDING * count)) ** 2).sum(axis=0)
    # An exponential's median is log 2 times its mean.
    usual = median_filter(power[::_PADDING], _NEARBY, mode="mirror").repeat(_PADDING) / np.log(2)
    # That median is itself noisy, about as a chi-square on half as many degrees of freedom is.
    stands_out = power > usual[: len(power)] * fdtri(2, _NEARBY / 2, 1 - STRAY_WAVES / count)
    highest = power >= maximum_filter1d(power, 4 * _PADDING)
    peaks = np.flatnonzero(stands_out & highest)
    peaks = peaks[peaks >= FEWEST_CYCLES * _PADDING]
    strongest = peaks[np.argsort(-power[peaks], kind="stable")[:MOST_WAVES]]
    angles = 2 * np.pi * np.outer(strongest / (_PADDING * count), steps)
    return [np.column_stack([np.cos(each), np.sin(each)]) for each in angles]
