"""Is a column, or a set of them, related to the target?"""

import numpy as np
from scipy.stats import false_discovery_control

from rfbias.audits.canonical import Found, members_by_leader
from rfbias.audits.inquiry import Inquiry
from rfbias.inference.sizes import MOST_TESTED_ROWS
from rfbias.inference.trial import Trial
from rfbias.storage.keys import load


def tests(
    inquiry: Inquiry, found: Found, test: str, trees: int, most_refits: int, fdr: float
) -> Found:
    """For each variable of the span: the p-value of the set that it leads, else NaN."""
    sets = members_by_leader(found["leader"])
    chosen = [first for first in sets if first in inquiry.span]
    p_values = np.full(inquiry.variables, np.nan)
    if chosen and most_refits:
        sample = inquiry.with_rare_classes_and_rows(MOST_TESTED_ROWS)
        trial = Trial(
            sample.dataset, sample.columns, trees, most_refits, inquiry.seed, inquiry.threads,
            family=list(sets.values()), fdr=fdr,
        )  # fmt: skip
        p_values[chosen] = load(test).p_values(trial, [sets[first] for first in chosen])
    return {"p_of_leader": p_values[inquiry.span]}


def adjust(found: Found) -> Found:
    """A set counts as one test, and its members share the result."""
    leaders, set_of = np.unique(found["leader"], return_inverse=True)
    p_values = found["p_of_leader"][leaders]
    adjusted = p_values if np.isnan(p_values).all() else false_discovery_control(p_values)
    return {"p_value": p_values[set_of], "p_adjusted": np.atleast_1d(adjusted)[set_of]}
