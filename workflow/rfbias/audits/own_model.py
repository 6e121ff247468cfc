"""The importance that the user's own model gives each column, and what it gives it for nothing."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.inspection import permutation_importance
from sklearn.pipeline import Pipeline

from rfbias.errors import InputError
from rfbias.streams import stream
from rfbias.tables.containers import as_frame

MOST_REFITS = 10
"""With more columns, each refit shuffles several."""
_TRACED_ROWS = 2000


def model_importances(model: Any, X: Any, y: Any, seed: int) -> pd.DataFrame:
    """A row for each column of X. Only clones of the model are fitted."""
    y = np.asarray(y)
    y = y[:, 0] if y.ndim == 2 else y
    known = np.ones(len(y), bool) if y.dtype.names else ~pd.isna(y)
    frame, y = as_frame(X)[known], y[known]
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        frame = frame.set_axis(range(frame.shape[1]), axis=1)
    count, order = frame.shape[1], stream(seed, "model").permutation(len(frame))
    shuffled = np.empty(count)
    try:
        own = _importance(model, frame, y, seed)
        for first in range(min(count, MOST_REFITS)):
            chosen = np.arange(first, count, MOST_REFITS)
            shuffled[chosen] = _importance(model, _moved(frame, chosen, order), y, seed)[chosen]
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"The model could not be fitted to X and y: {error}") from error
    return pd.DataFrame({"model_importance": own, "model_shuffled": shuffled})


def _moved(frame: pd.DataFrame, columns: np.ndarray, order: np.ndarray) -> pd.DataFrame:
    moved = frame.copy()
    for column in columns.tolist():
        moved.isetitem(column, frame.iloc[order, column].array)
    return moved


def _importance(model: Any, frame: pd.DataFrame, y: np.ndarray, seed: int) -> np.ndarray:
    """Its `feature_importances_` or, without any, what shuffling a column costs it."""
    model = clone(model)
    unseeded = [
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    ]
    model.set_params(**dict.fromkeys(unseeded, seed % 2**31)).fit(frame, y)
    last = getattr(model, "best_estimator_", model)
    steps: list[Pipeline] = []
    while isinstance(last, Pipeline):
        steps, last = steps + [last[:-1]] * (len(last) > 1), last[-1]
    if not hasattr(last, "feature_importances_"):
        found = permutation_importance(model, frame, y, n_repeats=3, random_state=seed % 2**31)
        return found.importances_mean
    own = np.asarray(last.feature_importances_, float)
    return _sources(steps, frame) @ own if steps else own


def _sources(steps: list[Pipeline], frame: pd.DataFrame) -> Any:
    """Columns by features: who made each. A change to a column shows, whatever the names."""

    def features(rows: Any) -> pd.DataFrame:
        for step in steps:
            rows = step.transform(rows)
        return pd.DataFrame(rows.toarray() if sparse.issparse(rows) else np.asarray(rows))

    made = []
    for column in range(frame.shape[1]):
        codes = pd.factorize(frame.iloc[:, column])[0]
        # A row for each value, each of which then takes the next one's, so that rare levels show.
        firsts = np.unique(codes, return_index=True)[1]
        firsts = firsts[:: -(-len(firsts) // _TRACED_ROWS)]
        rows = frame.iloc[np.r_[firsts, : min(len(frame), 200)]]
        before = features(rows)
        after = features(_moved(rows, np.array([column]), np.roll(np.arange(len(rows)), 1)))
        made.append(((before != after) & ~(before.isna() & after.isna())).any().to_numpy())
    return np.array(made) / np.maximum(np.sum(made, axis=0), 1)
