"""Every measure by name. Planning reads this, so it imports no compiled code."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from rfbias.tables.dataset import ENCODINGS

_GROWING = ("trees", "mtry", "node_size", "min_leaf", "replace", "sample_fraction")
_GAIN, _RISE = "impurity decrease per tree", "rise in out-of-bag error"


@dataclass(frozen=True)
class Method:
    """A way to give each variable a value: a measure of importance, or a test's p-value."""

    function: str
    """`module:name` of a TreeMeasure, or of f(dataset, columns, settings, seed, threads)."""
    label: str
    unit: str
    cost: float
    """Rough time, in Gini forests, for sizing jobs."""
    reads: tuple[str, ...] = _GROWING
    """The forest settings that can change its values."""
    needs_out_of_bag: bool = False
    sums_columns: bool = False
    """Whether a one-hot variable's value is the sum over its columns."""
    encodings: tuple[str, ...] = ENCODINGS
    libraries: tuple[str, ...] = ("numpy",)
    """Their versions are part of its results' key, as its source is."""
    keeps_trees: bool = False
    """Whether it holds all its trees and indicator columns in memory."""


MEASURES = {
    "gini": Method("rfbias.measures.impurity:gini", "Gini", _GAIN, 1, sums_columns=True),
    "frequency": Method(
        "rfbias.measures.impurity:frequency", "Selection frequency", "splits per tree", 1,
        sums_columns=True,
    ),
    "permutation": Method(
        "rfbias.measures.permutation:raw", "Permutation", _RISE, 2, needs_out_of_bag=True
    ),
    "permutation_scaled": Method(
        "rfbias.measures.permutation:scaled", "Scaled permutation", "standard errors", 2,
        needs_out_of_bag=True,
    ),
    "conditional": Method(
        "rfbias.measures.conditional:conditional", "Conditional permutation", _RISE, 15,
        reads=(*_GROWING, "conditional_threshold"), needs_out_of_bag=True,
    ),
    "air": Method("rfbias.measures.impurity:air", "AIR", _GAIN, 1.2, sums_columns=True),
    "ufi": Method(
        "rfbias.measures.out_of_bag:ufi", "UFI", _GAIN, 1.5, needs_out_of_bag=True,
        sums_columns=True,
    ),
    "score": Method(
        "rfbias.measures.score:score", "Audit score", "noise standard deviations", 3, ("trees",)
    ),
}  # fmt: skip

SKLEARN_MEASURES = {
    "gini": replace(
        MEASURES["gini"],
        function="rfbias.measures.sklearn_forest:gini",
        cost=35,
        encodings=("integer", "onehot"),
        libraries=("numpy", "scikit-learn"),
        keeps_trees=True,
    )
}

if TYPE_CHECKING:  # which cannot follow a name that is built from a table
    MeasureName = str
else:
    MeasureName = Literal[*MEASURES]
