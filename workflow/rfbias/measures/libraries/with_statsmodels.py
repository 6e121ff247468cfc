"""A generalised linear model with straight terms, and a likelihood-ratio test of each."""

from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import chdtrc, fdtrc

from rfbias.measures.libraries.models import as_numbers, has_classes


def glm(
    X: pd.DataFrame, y: pd.Series, *, event: Any = None, entry: Any = None, exposure: Any = None,
    coords: Any = None,
) -> pd.DataFrame:  # fmt: skip
    """Cox's model for times, Poisson's with an exposure, a logit, or else least squares."""
    values, owner = as_numbers(X, coords)
    is_normal = event is None and exposure is None and not has_classes(y)

    def fitted(kept: np.ndarray) -> tuple[Any, int]:
        """With the number of its coefficients that the data determine."""
        design = np.c_[values[:, kept], np.ones(len(y))]
        rank = int(np.linalg.matrix_rank(design))
        if rank >= len(y):
            raise ValueError("A GLM needs more rows than terms.")
        if event is not None:
            return sm.PHReg(y.to_numpy(), design[:, :-1], event, entry, ties="efron").fit(), rank
        if is_normal:
            return sm.OLS(y.to_numpy(), design).fit(), rank
        if exposure is None and y.max() > 1:
            return sm.MNLogit(y.to_numpy(), design).fit(disp=False), rank * (y.nunique() - 1)
        family = sm.families.Binomial() if exposure is None else sm.families.Poisson()
        return sm.GLM(y.to_numpy(), design, family, exposure=exposure).fit(), rank

    (full, rank), found = fitted(np.ones(len(owner), bool)), np.full((X.shape[1], 4), np.nan)
    for column, row in enumerate(found):
        own = owner == column
        reduced, left = fitted(~own)
        if not (freedom := rank - left):
            row[0] = 1
            continue
        if is_normal:
            ratio = (reduced.ssr - full.ssr) / freedom / full.mse_resid
            row[0] = fdtrc(freedom, full.df_resid, max(ratio, 0))
        else:
            row[0] = chdtrc(freedom, max(2 * (full.llf - reduced.llf), 0))
        if own.sum() == 1 and full.params.ndim == 1:
            row[1:] = full.params[own.argmax()], *full.conf_int()[own.argmax()]
    return pd.DataFrame(found, X.columns, ["p_value", "estimate", "low", "high"])
