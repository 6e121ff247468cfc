"""Which tests have too many false alarms, judged so that a large study seldom names a valid one."""

import numpy as np
import pandas as pd
from scipy.special import betainc

from rfbias.inference.intervals import Z_95
from rfbias.studies.methods import method_named

ERROR_RATES = ("false_alarms", "fdr", "familywise")
_TOLERATED = 1.2
"""Times the level. Enough seeds would show that any approximate test is above the level itself."""
_CHANCE = 0.05
"""Of naming any rate in one table, by Bonferroni's inequality, if all are tolerable."""


def in_excess(table: pd.DataFrame, rates: tuple[str, ...], alpha: float) -> pd.DataFrame:
    """For each row and rate, by a binomial test on the trials that its Wilson interval implies."""
    share, low = (table[[name + end for name in rates]].to_numpy(float) for end in ("", "_low"))
    with np.errstate(divide="ignore", invalid="ignore"):
        trials = Z_95**2 * low * (1 - low) / (share - low) ** 2
        chance = betainc(share * trials, (1 - share) * trials + 1, min(_TOLERATED * alpha, 1))
    is_for_fdr = [method_named(name).is_for_fdr for name in table["importance"]]
    chance[np.outer(np.array(is_for_fdr, bool), np.array(rates) != "fdr")] = 1
    return pd.DataFrame(chance * np.isfinite(share).sum() < _CHANCE, table.index, list(rates))
