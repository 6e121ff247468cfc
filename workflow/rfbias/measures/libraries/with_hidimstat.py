"""hidimstat's tests of adding, with the settings of its own examples.

Its tests are only as good as the model that they are given. So each gets whichever predicts best
in cross-validation: a linear model, boosted trees, or the mean of the two.
"""

import io
import warnings
from contextlib import redirect_stderr
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from hidimstat import CFICV, D0CRT, LOCOCV, ModelXKnockoff
from lightgbm import LGBMRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LassoCV, LogisticRegression, LogisticRegressionCV, RidgeCV
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import scale

from rfbias.measures.libraries.models import as_numbers, has_classes
from rfbias.validation import unknown_name

Learner = Literal["best", "linear", "trees", "both"]
_FOLDS = 5


def dcrt(
    X: pd.DataFrame,
    y: pd.Series,
    *,
    seed: int,
    threads: int = 1,
    coords: Any = None,
    learner: Learner = "best",
    **settings: Any,
) -> np.ndarray:
    """Without screening. A linear model is the lasso, and for two classes that is dCRT-logit."""
    values, target, owner = _data(X, y, coords)
    model = _model(values, target, seed, learner)
    if isinstance(model, RidgeCV) and has_classes(y):
        model, target = (
            LogisticRegressionCV(
                l1_ratios=[1],
                solver="newton-cd-gram",
                scoring="neg_log_loss",
            ),
            y.to_numpy(),
        )
    elif isinstance(model, RidgeCV):
        model = LassoCV(alphas=10)
    test = D0CRT(model, **{"screening_threshold": None, "random_state": seed} | settings)
    test.fit_importance(values, target)
    return _by_bonferroni(test.pvalues_, owner, X.shape[1])


def knockoffs(
    X: pd.DataFrame,
    y: pd.Series,
    *,
    seed: int,
    threads: int = 1,
    coords: Any = None,
    **settings: Any,
) -> np.ndarray:
    """One Gaussian draw. Benjamini and Hochberg's rule makes its p-values the knockoff+ filter."""
    values, target, owner = _data(X, y, coords)
    lasso = LassoCV(eps=0.01, fit_intercept=False)
    fixed = {"preconfigure_lasso_path": False, "random_state": seed}
    test = ModelXKnockoff(lasso, **fixed | settings)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The equi-correlated matrix")  # it mends that itself
        test.fit_importance(values, target)
    # Over several draws, twice the median is its aggregated p-value.
    p_values = np.median(test.pvalues_, axis=0) * min(len(test.pvalues_), 2)
    return _by_bonferroni(p_values, owner, X.shape[1])


def loco(
    X: pd.DataFrame,
    y: pd.Series,
    *,
    seed: int,
    threads: int = 1,
    coords: Any = None,
    learner: Learner = "best",
    **settings: Any,
) -> np.ndarray:
    return _cross_validated(LOCOCV, X, y, seed, coords, learner, settings)


def cfi(
    X: pd.DataFrame,
    y: pd.Series,
    *,
    seed: int,
    threads: int = 1,
    coords: Any = None,
    learner: Learner = "best",
    **settings: Any,
) -> np.ndarray:
    # Its classifier needs every level in every fold.
    is_discrete = (
        (x.dtype == "category" or x.isin((0, 1)).all())
        and x.nunique() > 1
        and x.value_counts().loc[lambda counts: counts > 0].min() >= _FOLDS
        for _, x in X.items()
    )
    kinds = ["categorical" if each else "continuous" for each in is_discrete]
    sampler = LogisticRegression(max_iter=1000)
    fixed = {"feature_types": kinds, "imputation_model_categorical": sampler, "random_state": seed}
    return _cross_validated(CFICV, X, y, seed, coords, learner, fixed | settings)


def _cross_validated(
    method: type, X: pd.DataFrame, y: pd.Series, seed: int, coords: Any, learner: Learner,
    settings: dict[str, Any],
) -> np.ndarray:  # fmt: skip
    """With Nadeau and Bengio's t-test. A factor's contrasts are left out, or drawn, together."""
    values, target, owner = _data(X, y, coords)
    groups = {str(at): np.flatnonzero(owner == at).tolist() for at in range(X.shape[1])}
    model = _model(values, target, seed, learner)
    test = method(model, _folds(seed), features_groups=groups, **settings)
    with redirect_stderr(io.StringIO()):  # it has no switch for its progress bars
        test.fit_importance(values, target)
    return np.ravel(test.pvalues_)


def _data(X: pd.DataFrame, y: pd.Series, coords: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two classes are regressed on, so that the loss is Brier's."""
    if has_classes(y) and y.max() > 1:
        raise ValueError("hidimstat's tests are set up for numbers and for two classes.")
    values, owner = as_numbers(X, coords)
    is_flag = np.isin(values, (0, 1)).all(axis=0)
    return np.where(is_flag, values, scale(values)), scale(y.to_numpy(float)), owner


def _model(values: np.ndarray, target: np.ndarray, seed: int, learner: Learner) -> Any:
    linear = RidgeCV(np.logspace(-3, 3, 7))
    trees = LGBMRegressor(
        num_leaves=8, n_estimators=60, n_jobs=1, verbose=-1, deterministic=True, force_col_wise=True
    )
    both = VotingRegressor([("linear", linear), ("trees", trees)])
    models = {"linear": linear, "trees": trees, "both": both}
    if learner not in get_args(Learner):
        raise unknown_name("learner", learner, get_args(Learner))
    if learner != "best":
        return models[learner]
    errors = [
        cross_val_predict(m, values, target, cv=_folds(seed)) - target for m in (linear, trees)
    ]
    errors.append(np.mean(errors, axis=0))
    return list(models.values())[np.square(errors).mean(axis=1).argmin()]


def _folds(seed: int) -> KFold:
    return KFold(_FOLDS, shuffle=True, random_state=seed)


def _by_bonferroni(p_values: np.ndarray, owner: np.ndarray, columns: int) -> np.ndarray:
    """These tests take a factor's contrasts one by one."""
    each = (p_values[owner == at] for at in range(columns))
    return np.array([min(len(own) * own.min(), 1) if len(own) else 1 for own in each])
