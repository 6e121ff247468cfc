"""The better of the quick test and the refits, paid for by a weighted Bonferroni bound.

The quick test settles strong variables, which would cost the most refits. The refits find what
shows only beside other variables. Wide tables get the quick test alone.
"""

import numpy as np
from scipy.stats import false_discovery_control

from rfbias.inference import quick, refit
from rfbias.inference.sizes import MOST_REFITTED_VARIABLES
from rfbias.inference.trial import PermutationTest, Trial, Units

QUICK_SHARE = 0.1
"""The share of the error rate that is spent on the quick test."""


def p_values(trial: Trial, units: Units) -> np.ndarray:
    alone = quick.p_values(trial, units)
    if len(trial.columns.codes) > MOST_REFITTED_VARIABLES:
        return alone
    found = alone / QUICK_SHARE
    could_gain = np.flatnonzero(found > 1 / (trial.most_refits + 1) / (1 - QUICK_SHARE))
    if trial.family and (found[could_gain] <= trial.fdr).any():
        could_gain = could_gain[found[could_gain] > _discovered_up_to(trial, trial.family)]
    refitted = refit.p_values(trial, [units[index] for index in could_gain]) / (1 - QUICK_SHARE)
    found[could_gain] = np.minimum(found[could_gain], refitted)
    return np.minimum(found, 1)


def _discovered_up_to(trial: Trial, family: Units) -> float:
    """Refits only lower p-values, so they cannot undo what the quick test alone discovers."""
    found = np.minimum(quick.p_values(trial, family) / QUICK_SHARE, 1)
    return found[false_discovery_control(found) <= trial.fdr].max(initial=0)


test = PermutationTest(p_values)
