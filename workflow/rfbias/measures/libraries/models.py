"""What the libraries' methods share."""

from typing import Any

import numpy as np
import pandas as pd


def has_classes(y: pd.Series) -> bool:
    return pd.api.types.is_integer_dtype(y)


def fitted(kinds: tuple[type, type], X: pd.DataFrame, y: pd.Series, **settings: Any) -> Any:
    """`kinds` are a library's regressor and classifier. The threads must change no result."""
    if has_classes(y):
        y = y.rank(method="dense").astype(int) - 1  # a rare class may be absent from a draw
    return kinds[has_classes(y)](**({"n_jobs": 1} | settings)).fit(X, y)


def plainly_named(X: pd.DataFrame) -> pd.DataFrame:
    """Boosting libraries refuse brackets and commas in names."""
    return X.set_axis([f"x{place}" for place in range(X.shape[1])], axis=1)


def mean_size(contributions: np.ndarray, columns: int) -> np.ndarray:
    """Mean absolute SHAP values. Each row, and each class, ends with the intercept."""
    return np.abs(contributions).reshape(-1, columns + 1).mean(axis=0, dtype=float)[:-1]


def as_numbers(X: pd.DataFrame, coords: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """Factors as contrasts, and then any coordinates. With the column of X for each, or -1."""
    parts = [
        pd.get_dummies(x.cat.remove_unused_categories(), dummy_na=x.hasnans, drop_first=True)
        if x.dtype == "category"
        else x.to_frame()
        for _, x in X.items()
    ]
    owner = np.arange(len(parts)).repeat([part.shape[1] for part in parts])
    values = np.hstack([np.asarray(part, float) for part in (*parts, coords) if part is not None])
    if np.isnan(values).any():
        raise ValueError("This test takes no missing numbers.")
    return values, np.pad(owner, (0, values.shape[1] - len(owner)), constant_values=-1)
