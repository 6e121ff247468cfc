"""Every measure by name. Planning reads this, so it imports no compiled code."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from rfbias.tables.dataset import ENCODINGS, TARGET_ENCODINGS

_GROWING = ("trees", "mtry", "node_size", "min_leaf", "max_depth", "replace", "sample_fraction")
_WITHOUT_FACTORS = ("integer", "onehot", *TARGET_ENCODINGS)
_GAIN, _RISE = "impurity decrease per tree", "rise in out-of-bag error"

Question = Literal["adds", "related"]


@dataclass(frozen=True)
class Method:
    """A way to give each variable a value: a measure of importance, or a test's p-value."""

    function: str
    """`module:name` of a TreeMeasure, or of f(dataset, columns, settings, seed, threads)."""
    label: str
    unit: str
    cost: float
    """Rough time, in Gini forests with its settings, for sizing jobs."""
    reads: tuple[str, ...] = _GROWING
    """The forest settings that can change its values."""
    shares_forest: bool = False
    """Whether it is read off the forest that its settings give, as others can be."""
    needs_out_of_bag: bool = False
    sums_columns: bool = False
    """Whether a one-hot variable's value is the sum over its columns."""
    encodings: tuple[str, ...] = ENCODINGS + TARGET_ENCODINGS
    libraries: tuple[str, ...] = ("numpy",)
    """Their versions are part of its results' key, as its source is."""
    keeps_trees: bool = False
    """Whether it holds all its trees and indicator columns in memory."""
    is_outside: bool = False
    """If so, its function takes a data frame, and settings of its own."""
    extras: tuple[str, ...] = ()
    """The modules that it needs, and that rfbias does not install."""
    is_test: bool = False
    question: Question = "adds"
    """What its p-values ask. What only follows a true variable is related, but adds nothing."""
    is_for_fdr: bool = False
    """Whether its p-values mean something only under Benjamini and Hochberg's rule."""
    least_seconds: float = 0
    """For one fit, however small the data."""
    source: str = ""
    """The fingerprint of a user's code, and of the `files` that the user has declared for it."""
    files: tuple[str, ...] = ()


_SHARING = partial(Method, shares_forest=True)
MEASURES = {
    "gini": _SHARING("rfbias.measures.impurity:gini", "Gini", _GAIN, 1, sums_columns=True),
    "frequency": _SHARING(
        "rfbias.measures.impurity:frequency", "Selection frequency", "splits per tree", 1,
        sums_columns=True,
    ),
    "permutation": _SHARING(
        "rfbias.measures.permutation:raw", "Permutation", _RISE, 2, needs_out_of_bag=True
    ),
    "permutation_scaled": _SHARING(
        "rfbias.measures.permutation:scaled", "Scaled permutation", "standard errors", 2,
        needs_out_of_bag=True,
    ),
    "conditional": Method(
        "rfbias.measures.conditional:conditional", "Conditional permutation", _RISE, 15,
        reads=(*_GROWING, "conditional_threshold"), needs_out_of_bag=True,
    ),
    "air": Method("rfbias.measures.impurity:air", "AIR", _GAIN, 1.2, sums_columns=True),
    "ufi": _SHARING(
        "rfbias.measures.out_of_bag:ufi", "UFI", _GAIN, 1.5, needs_out_of_bag=True,
        sums_columns=True,
    ),
    "score": Method(
        "rfbias.measures.score:score", "Audit score", "noise standard deviations", 3, ("trees",)
    ),
    "share": Method(
        "rfbias.audits.shares:share", "Share", "fraction of the variance explained", 20, (),
        libraries=("numpy", "scipy"), least_seconds=0.2,
    ),
}  # fmt: skip

SKLEARN_MEASURES = {
    "gini": replace(
        MEASURES["gini"],
        function="rfbias.measures.sklearn_forest:gini",
        cost=35,
        shares_forest=False,
        encodings=_WITHOUT_FACTORS,
        libraries=("numpy", "scikit-learn"),
        keeps_trees=True,
    )
}

_LIBRARY = partial(
    Method, reads=(), libraries=("numpy", "pandas", "scikit-learn"), sums_columns=True,
    keeps_trees=True, is_outside=True,
)  # fmt: skip
_SHAP = "mean absolute SHAP"
LIBRARY_MEASURES = {
    "lightgbm_gain": _LIBRARY(
        "rfbias.measures.libraries.with_lightgbm:gain", "LightGBM gain", "total gain", 3,
        extras=("lightgbm",),
    ),
    "lightgbm_split": _LIBRARY(
        "rfbias.measures.libraries.with_lightgbm:split", "LightGBM splits", "splits", 3,
        extras=("lightgbm",),
    ),
    "lightgbm_shap": _LIBRARY(
        "rfbias.measures.libraries.with_lightgbm:shap", "LightGBM SHAP", _SHAP, 30,
        extras=("lightgbm",),
    ),
    "xgboost_gain": _LIBRARY(
        "rfbias.measures.libraries.with_xgboost:gain", "XGBoost gain", "total gain", 4,
        extras=("xgboost",),
    ),
    "xgboost_shap": _LIBRARY(
        "rfbias.measures.libraries.with_xgboost:shap", "XGBoost SHAP", _SHAP, 16,
        extras=("xgboost",),
    ),
    "sklearn_shap": _LIBRARY(
        "rfbias.measures.libraries.with_sklearn:shap", "Forest SHAP", _SHAP, 150,
        extras=("shap",), encodings=_WITHOUT_FACTORS,
    ),
    "sklearn_permutation": _LIBRARY(
        "rfbias.measures.libraries.with_sklearn:permutation", "In-sample permutation",
        "fall in accuracy or R\N{SUPERSCRIPT TWO}", 100, encodings=_WITHOUT_FACTORS,
    ),
}  # fmt: skip

_RIVAL = partial(
    _LIBRARY, unit="p-value", sums_columns=False, keeps_trees=False, is_test=True,
    extras=("hidimstat", "lightgbm"), least_seconds=0.5,
)  # fmt: skip
LIBRARY_TESTS = {
    "dcrt": _RIVAL("rfbias.measures.libraries.with_hidimstat:dcrt", "dCRT", cost=20),
    "loco": _RIVAL("rfbias.measures.libraries.with_hidimstat:loco", "LOCO", cost=60),
    "cfi": _RIVAL("rfbias.measures.libraries.with_hidimstat:cfi", "CFI", cost=50),
    "knockoffs": _RIVAL(
        "rfbias.measures.libraries.with_hidimstat:knockoffs", "Knockoffs", cost=1, is_for_fdr=True
    ),
    "glm": _RIVAL(
        "rfbias.measures.libraries.with_statsmodels:glm", "GLM", cost=1, extras=("statsmodels",),
        least_seconds=0.05,
    ),
}  # fmt: skip

if TYPE_CHECKING:  # which cannot follow a name that is built from a table
    MeasureName = str
else:
    MeasureName = Literal[*MEASURES]
