"""A generalised linear model with straight terms, and a likelihood-ratio test of each."""

from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import chdtrc, fdtrc

from rfbias.measures.libraries.models import as_numbers, has_classes


def glm(X: pd.DataFrame, y: pd.Series, *, event: Any = None, coords: Any = None) -> pd.DataFrame:
    """Least squares and its F test for numbers, a logit for classes, or Cox's model for times."""
    values, owner = as_numbers(X, coords)

    def fitted(kept: np.ndarray) -> Any:
        if event is not None:
            return sm.PHReg(y.to_numpy(), values[:, kept], event, ties="efron").fit()
        design = np.c_[values[:, kept], np.ones(len(y))]
        if not has_classes(y):
            return sm.OLS(y.to_numpy(), design).fit()
        return (sm.Logit if y.max() == 1 else sm.MNLogit)(y.to_numpy(), design).fit(disp=False)

    full, found = fitted(owner >= -1), np.full((X.shape[1], 4), np.nan)
    for column, row in enumerate(found):
        own, reduced = owner == column, fitted(owner != column)
        if event is None and not has_classes(y):
            freedom = reduced.df_resid - full.df_resid
            ratio = (reduced.ssr - full.ssr) / max(freedom, 1) / full.mse_resid
            row[0] = fdtrc(freedom, full.df_resid, max(ratio, 0))
        else:
            row[0] = chdtrc(
                full.params.size - reduced.params.size, max(2 * (full.llf - reduced.llf), 0)
            )
        if own.sum() == 1 and full.params.ndim == 1:
            row[1:] = full.params[own.argmax()], *full.conf_int()[own.argmax()]
    return pd.DataFrame(found, X.columns, ["p_value", "estimate", "low", "high"])
