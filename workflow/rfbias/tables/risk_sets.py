"""Who is at risk at each event's time, and the baseline hazard that follows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from rfbias.tables.ranks import dense

Floats = NDArray[np.float64]
FEWEST_AT_RISK = 5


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
        # With late entry it is a difference, which rounding can lose where risks are far apart.
        at_risk = np.maximum(self._at_risk(weights * risk), tied_risk)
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

    def deviations(self, risk: Floats, weights: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """Each row's columns less their mean among those at risk: at its event, and summed over the
        hazard that it met. Ties follow Breslow (1974).
        """
        moments, events, entered = self
        entered = np.zeros_like(moments) if entered is None else entered
        rows, count = np.arange(len(moments)), moments.max() + 2
        is_tied = np.bincount(moments, events, count) > 0
        # Only the moments with an event count. A row is at risk from `first` until before `last`.
        first, last = (np.append(0, is_tied.cumsum())[each] for each in (entered, moments + 1))
        changes = sparse.csr_array(
            (np.r_[risk * weights, -risk * weights], (np.r_[last, first], np.r_[rows, rows]))
        )
        sums = (changes @ np.column_stack([np.ones(len(rows)), columns]))[:0:-1].cumsum(axis=0)[
            ::-1
        ]
        tied_risk, tied = (
            np.bincount(moments, events * weights * x, count)[is_tied] for x in (risk, 1)
        )
        at_risk = np.maximum(sums[:, :1], tied_risk[:, None])
        means = sums[:, 1:] / at_risk
        steps = tied[:, None] / at_risk * np.column_stack([np.ones(len(means)), means])
        totals = np.pad(steps.cumsum(axis=0), [(1, 0), (0, 0)])
        met = risk[:, None] * (totals[last] - totals[first])
        at_event = events[:, None] * (columns - means[np.maximum(last - 1, 0)])
        return at_event, met[:, :1] * columns - met[:, 1:]

    def survival(self, weights: Floats) -> Floats:
        """Kaplan and Meier's (1958) estimate, by moment.

        With late entry it starts once enough rows are at risk, or one early event would end it.
        """
        tied, rows = np.bincount(self.moments, self.events * weights), self._at_risk(weights**0)
        tied[: np.argmax(rows >= min(FEWEST_AT_RISK, rows.max()))] = 0
        return np.cumprod(1 - tied / np.maximum(self._at_risk(weights), tied + 1e-12))

    def _at_risk(self, amounts: Floats) -> Floats:
        leaving = np.bincount(self.moments, amounts)[::-1].cumsum()[::-1]
        if self.entered is None:
            return leaving
        return leaving - np.bincount(self.entered, amounts, len(leaving) + 1)[:0:-1].cumsum()[::-1]
