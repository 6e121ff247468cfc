"""XGBoost's total gain and SHAP values."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from xgboost import DMatrix, XGBClassifier, XGBRegressor

from rfbias.measures.libraries.models import fitted, mean_size, plainly_named


def _booster(X: pd.DataFrame, y: pd.Series, seed: int, threads: int, **settings: Any) -> Any:
    settings = {"random_state": seed, "enable_categorical": True} | settings
    with warnings.catch_warnings(record=True, action="always") as said:
        model = fitted((XGBRegressor, XGBClassifier), plainly_named(X), y, **settings)
    # It only warns of a misspelt setting.
    for text in (str(warning.message) for warning in said):
        if "are not used" in text:
            raise ValueError(text.strip().splitlines()[-1])
    return model.get_booster()


def gain(X: pd.DataFrame, y: pd.Series, **settings: Any) -> list[float]:
    booster = _booster(X, y, **settings)
    used = booster.get_score(importance_type="total_gain")
    return [used.get(name, 0) for name in booster.feature_names]


def shap(X: pd.DataFrame, y: pd.Series, **settings: Any) -> np.ndarray:
    rows = DMatrix(plainly_named(X), enable_categorical=True)
    return mean_size(_booster(X, y, **settings).predict(rows, pred_contribs=True), X.shape[1])
