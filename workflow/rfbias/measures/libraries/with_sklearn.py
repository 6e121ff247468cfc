"""SHAP values and permutation importance of scikit-learn's forest, on the rows that it saw."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance

from rfbias.measures.libraries.models import fitted


def _forest(X: pd.DataFrame, y: pd.Series, seed: int, threads: int, **settings: Any) -> Any:
    kinds = (RandomForestRegressor, RandomForestClassifier)
    return fitted(kinds, X, y, **{"random_state": seed} | settings)


def permutation(X: pd.DataFrame, y: pd.Series, n_repeats: int = 5, **settings: Any) -> np.ndarray:
    forest, seed = _forest(X, y, **settings), settings["seed"]
    found = permutation_importance(forest, X, y, n_repeats=n_repeats, random_state=seed)
    return found.importances_mean


def shap(X: pd.DataFrame, y: pd.Series, explained_rows: int = 0, **settings: Any) -> np.ndarray:
    from shap import TreeExplainer  # optional, and `permutation` does without it

    rows = X.sample(min(explained_rows or len(X), len(X)), random_state=settings["seed"])
    values = TreeExplainer(_forest(X, y, **settings)).shap_values(rows)
    return np.abs(values).reshape(*rows.shape, -1).mean(axis=(0, 2))
