"""Which columns a pipeline's features were made from."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rfbias.streams import stream
from rfbias.tables.containers import array_names

Form = Callable[[pd.DataFrame], Any]
"""From a frame to what the model is given."""
_TRACED_VALUES, _TRACED_ROWS = 2000, 200


def feature_sources(steps: list[Any], frame: pd.DataFrame, form: Form) -> np.ndarray:
    """Columns by features: each column's share of each feature.

    A feature that keeps a column's name is that column's, though an imputer or a normaliser lets
    the others touch it. Any other is shared by how much it changes when each column does.
    """

    def features(rows: pd.DataFrame) -> pd.DataFrame:
        made = form(rows)
        for step in steps:
            made = step.transform(made)
        return pd.DataFrame(made.toarray() if sparse.issparse(made) else np.asarray(made))

    rng, changes = stream(0, "tracing"), []
    for column in range(frame.shape[1]):
        # A row for each value, each of which then takes another's, so that rare levels show.
        firsts = np.unique(pd.factorize(frame.iloc[:, column])[0], return_index=True)[1]
        others = rng.permutation(len(frame))[:_TRACED_ROWS]
        rows = frame.iloc[np.r_[rng.permutation(firsts)[:_TRACED_VALUES], others]]
        after = moved(rows, np.array([column]), np.roll(np.arange(len(rows)), 1))
        changes.append(_mean_squared_change(features(rows), features(after)))
    shares = np.array(changes)
    given = form(frame[:1])
    names = list(map(str, getattr(given, "columns", array_names(frame.shape[1]))))
    for feature, column in _namesakes(steps, names).items():
        if shares[column, feature]:
            shares[:, feature] = np.arange(len(names)) == column
    return shares / np.maximum(shares.sum(axis=0), np.finfo(float).tiny)


def moved(frame: pd.DataFrame, columns: np.ndarray, order: np.ndarray) -> pd.DataFrame:
    """With the rows of these columns in another order."""
    result = frame.copy()
    for column in columns.tolist():
        result.isetitem(column, frame.iloc[order, column].array)
    return result


def _mean_squared_change(before: pd.DataFrame, after: pd.DataFrame) -> np.ndarray:
    """A change of level, or to or from a gap, counts as 1."""
    is_changed = (before != after) & ~(before.isna() & after.isna())
    numbers = [
        each.infer_objects().select_dtypes("number").astype(float) for each in (before, after)
    ]
    squares = ((numbers[0] - numbers[1]) ** 2).reindex(columns=before.columns)
    return squares.where(np.isfinite(squares), is_changed.astype(float)).mean().to_numpy()


def _namesakes(steps: list[Any], columns: list[str]) -> dict[int, int]:
    """For the features that are named as a column is, that column. A step need not give names."""
    names = columns
    try:
        for step in steps:
            names = list(step.get_feature_names_out(names))
    except AttributeError, ValueError:
        return {}
    position, found = {name: at for at, name in enumerate(columns)}, {}
    for feature, name in enumerate(names):
        while name and name not in position:
            name = name.partition("__")[2]  # a ColumnTransformer puts its steps' names first
        if name:
            found[feature] = position[name]
    return found
