"""The importance that the user's own model gives each column, and what it gives it for nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.inspection import permutation_importance
from sklearn.pipeline import Pipeline

from rfbias.audits.feature_sources import Form, feature_sources, moved
from rfbias.errors import InputError
from rfbias.streams import stream
from rfbias.tables.containers import array_names, as_frame
from rfbias.tables.reading.names import find_column
from rfbias.tables.table import Table

MOST_REFITS = 10
"""With more columns, each refit shuffles several."""
BUILT_IN, PERMUTED = "feature_importances_", "permutation importance"


def judge_model(
    model: Any, X: Any, y: Any, table: Table, drop: list[str], seed: int
) -> tuple[str, pd.DataFrame]:
    """The kind of importance, and a row for each column of X. Only clones are fitted."""
    frame, y, errors = as_frame(X).iloc[table.rows], np.asarray(y).ravel()[table.rows], []
    names = [column.name for column in table.columns[: frame.shape[1]]]
    for at in (find_column(name, names, "drop=") for name in drop):
        # Made constant and not removed, as a pipeline may ask for it by name or position.
        first = np.full(len(frame), frame.iloc[:, at].notna().argmax())
        frame = moved(frame, np.array([at]), first)
    for form in _forms(X):
        try:
            measure, found = _judged(model, frame, y, form, seed)
        except MemoryError:
            raise
        except Exception as error:  # each library has errors of its own
            errors.append(error)
        else:
            return measure, found.set_axis(names)
    raise InputError(
        f"The model could not be fitted to X and y: {type(errors[0]).__name__}: {errors[0]}"
    ) from errors[0]


def _forms(X: Any) -> Iterator[Form]:
    """X as it was given. Boosters refuse a name such as "dose [mg]", and steps may slice arrays."""
    if sparse.issparse(X):
        yield lambda frame: sparse.csr_matrix(frame.to_numpy())
    elif hasattr(X, "columns"):
        yield lambda frame: frame
        yield lambda frame: frame.set_axis(array_names(frame.shape[1]), axis=1)
    yield pd.DataFrame.to_numpy


def _judged(
    model: Any, frame: pd.DataFrame, y: np.ndarray, form: Form, seed: int
) -> tuple[str, pd.DataFrame]:
    count, order = frame.shape[1], stream(seed, "model").permutation(len(frame))
    (measure, own), shuffled = _importance(model, frame, y, form, seed), np.empty(count)
    for first in range(min(count, MOST_REFITS)):
        chosen = np.arange(first, count, MOST_REFITS)
        shuffled[chosen] = _importance(model, moved(frame, chosen, order), y, form, seed)[1][chosen]
    return measure, pd.DataFrame({"model_importance": own, "model_shuffled": shuffled})


def _importance(
    model: Any, frame: pd.DataFrame, y: np.ndarray, form: Form, seed: int
) -> tuple[str, np.ndarray]:
    """Its `feature_importances_` or, without any, what shuffling a column costs it."""
    model, state = clone(model), seed % 2**31
    unseeded = [
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    ]
    model.set_params(**dict.fromkeys(unseeded, state)).fit(given := form(frame), y)
    steps, last = _unwrapped(model)
    if not hasattr(last, BUILT_IN):
        given = given.toarray() if sparse.issparse(given) else given
        found = permutation_importance(model, given, y, n_repeats=3, random_state=state)
        return PERMUTED, found.importances_mean
    own = np.asarray(last.feature_importances_, float)
    return BUILT_IN, feature_sources(steps, frame, form) @ own if steps else own


def _unwrapped(model: Any) -> tuple[list[Any], Any]:
    """The fitted transformers, and the estimator that they feed, within any searches."""
    steps: list[Any] = []
    while not hasattr(model, BUILT_IN):
        if isinstance(model, Pipeline):
            if len(model) > 1:
                steps.append(model[:-1])
            model = model[-1]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        elif hasattr(model, "regressor_"):
            model = model.regressor_
        elif hasattr(getattr(model, "estimator_", None), BUILT_IN):
            if hasattr(model, "support_"):  # such as RFE, which selects the columns too
                steps.append(model)
            model = model.estimator_
        else:
            break
    return steps, model
