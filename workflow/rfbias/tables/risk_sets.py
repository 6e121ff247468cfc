"""Who is at risk at each event's time, and the baseline hazard that follows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfbias.tables.ranks import dense

Floats = NDArray[np.float64]


class Hazard(NamedTuple):
    by_moment: Floats
    """The cumulative baseline hazard from time 0."""
    at_exit: Floats
    """The same for each row. A tied event is spared a part of its own moment's."""
    at_entry: Floats
    log_at_risk: float
    """The events' weighted sum of log(risk still there)."""

    @property
    def met(self) -> Floats:
        return np.maximum(self.at_exit - self.at_entry, 0)


class RiskSets(NamedTuple):
    """A row is at risk at t if entry < t <= exit (Andersen and Gill 1982)."""

    moments: NDArray[np.intp]
    """The ranks of the exits."""
    events: Floats
    entered: NDArray[np.intp] | None
    """The first moment at which each row is at risk."""

    @classmethod
    def of(cls, times: Floats, events: Floats, entry: Floats | None = None) -> RiskSets:
        entered = None if entry is None else np.unique(times).searchsorted(entry, "right")
        return cls(dense(times), events, entered)

    def hazard(self, risk: Floats, weights: Floats) -> Hazard:
        """Ties follow Efron (1977), as in R's coxph.

        At the k-th of d tied events, counted from 0, k/d of each of them has left the risk set.
        """
        moments, events, entered = self
        tied, tied_weight, tied_risk = (
            np.bincount(moments, events * each) for each in (1, weights, weights * risk)
        )
        at_risk = np.bincount(moments, weights * risk)[::-1].cumsum()[::-1]
        if entered is not None:
            to_come = np.bincount(entered, weights * risk, len(tied) + 1)[:0:-1].cumsum()[::-1]
            # The difference can be lost to rounding where risks are far apart.
            at_risk = np.maximum(at_risk - to_come, tied_risk)
        moment = np.repeat(np.arange(len(tied)), tied.astype(np.intp))
        gone = (np.arange(len(moment)) - moment.searchsorted(moment)) / tied[moment]
        still_there = at_risk[moment] - gone * tied_risk[moment]
        weight = tied_weight[moment] / tied[moment]
        steps, spared = (
            np.bincount(moment, x * weight / still_there, len(tied)) for x in (1, gone)
        )
        total = steps.cumsum()
        at_entry = np.zeros(len(moments)) if entered is None else np.append(0, total)[entered]
        at_exit = total[moments] - events * spared[moments]
        return Hazard(total, at_exit, at_entry, float(weight @ np.log(still_there)))
