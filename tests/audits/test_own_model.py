"""`model=`: each column gets the importance that the user's own fit gives it."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFE
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from xgboost import XGBRegressor

import rfbias

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(200, 4)), columns=["a", "dose [mg]", "b", "c"])
Y = 3 * X["dose [mg]"] + RNG.normal(size=200)
GAPS = X.mask(RNG.random(X.shape) < 0.1)


def forest():
    return RandomForestRegressor(5, random_state=0)


def audit(model, table=X):
    return rfbias.audit(table, Y, model=model, trees=20, refits=0)


def judged(model, table=X):
    return audit(model, table).variables["model_importance"].to_numpy()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "table"),
    [
        (KNNImputer(), GAPS),
        (IterativeImputer(random_state=0), GAPS),
        (Normalizer(), X + 5),
        (make_column_transformer((KNNImputer(), list(X))), GAPS),
        (KNNImputer(), GAPS.to_numpy()),
    ],
)
def test_a_step_that_mixes_the_columns_leaves_each_its_own_feature(step, table):
    model = make_pipeline(step, forest())
    found = judged(model, table)
    assert found == pytest.approx(model.fit(table, Y)[-1].feature_importances_)
    assert found.argmax() == 1


def test_components_are_shared_out_by_their_loadings():
    model = make_pipeline(PCA(), forest())
    found = judged(model)
    pca, fitted = model.fit(X, Y)
    assert found == pytest.approx(fitted.feature_importances_ @ pca.components_**2, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: GridSearchCV(model, {"min_samples_leaf": [1]}, cv=2),
        lambda model: make_pipeline("passthrough", GridSearchCV(model, {}, cv=2)),
        lambda model: GridSearchCV(make_pipeline(KNNImputer(), model), {}, cv=2),
        lambda model: TransformedTargetRegressor(model),
        lambda model: RFE(model, n_features_to_select=4),
    ],
)
def test_a_wrapped_forest_keeps_its_own_importance(wrap):
    assert judged(wrap(forest())) == pytest.approx(forest().fit(X, Y).feature_importances_)


def test_the_methods_name_the_kind_of_importance():
    assert "(permutation importance)" in audit(Ridge()).methods
    assert "(feature_importances_)" in audit(forest()).methods


@pytest.mark.parametrize("booster", [LGBMRegressor(verbose=-1), XGBRegressor()])
def test_a_name_that_a_booster_refuses_is_no_obstacle(booster):
    booster.set_params(n_estimators=5, n_jobs=1, random_state=0)
    assert judged(booster) == pytest.approx(booster.fit(X.to_numpy(), Y).feature_importances_)


@pytest.mark.parametrize("table", [X, X.to_numpy()], ids=["frame", "array"])
def test_a_step_may_slice_an_array(table):
    own = forest().fit(X.iloc[:, 1:3], Y).feature_importances_
    model = make_pipeline(FunctionTransformer(lambda rows: rows[:, 1:3]), forest())
    assert judged(model, table) == pytest.approx([0, *own, 0])


def test_a_dropped_column_is_kept_from_the_model():
    found = rfbias.audit(X.assign(leak=Y), Y, drop="leak", model=forest(), trees=20, refits=0)
    importance = found.variables["model_importance"]
    assert importance["leak"] == 0 and importance["dose [mg]"] > 0.8


def test_any_failure_of_the_model_is_one_message():
    with pytest.raises(rfbias.InputError, match=r"could not be fitted.*ZeroDivisionError"):
        judged(make_pipeline(FunctionTransformer(lambda _: 1 / 0), forest()))
