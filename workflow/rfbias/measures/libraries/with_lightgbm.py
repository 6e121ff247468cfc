"""LightGBM's gain, split count and SHAP values."""

from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor

from rfbias.measures.libraries.models import fitted, mean_size, plainly_named


def _booster(X: pd.DataFrame, y: pd.Series, seed: int, threads: int, **settings: Any) -> Any:
    # Left alone, it times two ways to fill histograms and takes the faster.
    fixed = {"random_state": seed, "verbose": -1, "deterministic": True, "force_col_wise": True}
    booster = fitted(
        (LGBMRegressor, LGBMClassifier), plainly_named(X), y, **fixed | settings
    ).booster_
    # It ignores a misspelt setting.
    for name in settings.keys() - LGBMRegressor().get_params().keys():
        if f"\n[{name}: " not in booster.model_to_string(num_iteration=1):
            raise ValueError(f"{name!r} is no setting of LightGBM's, or is an alias for one.")
    return booster


def gain(X: pd.DataFrame, y: pd.Series, **settings: Any) -> np.ndarray:
    return _booster(X, y, **settings).feature_importance("gain")


def split(X: pd.DataFrame, y: pd.Series, **settings: Any) -> np.ndarray:
    return _booster(X, y, **settings).feature_importance("split")


def shap(X: pd.DataFrame, y: pd.Series, **settings: Any) -> np.ndarray:
    booster = _booster(X, y, **settings)
    shares = booster.predict(plainly_named(X), pred_contrib=True, num_threads=settings["threads"])
    return mean_size(shares, X.shape[1])
