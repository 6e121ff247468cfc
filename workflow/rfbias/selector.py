"""The audit's tests as a scikit-learn feature selector."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from rfbias.audits.config import AnalysisOptions
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.run import run_stages
from rfbias.audits.verdicts import adds_with_its_set, p_values_of
from rfbias.tables.frames import to_dataset
from rfbias.validation import unknown_name, validate

_MOST_CLASSES, _ROWS_PER_CLASS = 10, 4


class Selector(SelectorMixin, BaseEstimator):
    """Keeps the columns that the audit confirms. A DataFrame may hold factors and gaps.

    question: "related" keeps all that say something about y, as Boruta does. "adds" keeps those
        that add beyond the others, alone or as a set of stand-ins.
    fdr: the false discovery rate to allow.

    After `fit`, `support_` marks the kept columns and `p_values_` has a row for each column.
    """

    def __init__(self, question: Literal["related", "adds"] = "related", fdr: float = 0.05) -> None:
        self.question = question
        self.fdr = fdr

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's subject or site."""
        if self.question not in ("related", "adds"):
            raise unknown_name("question", self.question, ["related", "adds"], "argument")
        options = validate(AnalysisOptions, {"fdr": self.fdr}, noun="argument")
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, y, skip_check_array=True)
        else:
            X, y = validate_data(self, X, y, ensure_all_finite="allow-nan", ensure_min_samples=4)
        is_few = pd.Series(np.ravel(y)).nunique() <= min(_MOST_CLASSES, len(X) / _ROWS_PER_CLASS)
        dataset = to_dataset(X, y, "classification" if is_few else "auto", groups)
        inquiry = Inquiry.of(dataset, 0)
        found = pd.DataFrame(
            run_stages(inquiry, options, ["sets", "questions"]), inquiry.as_given.names
        )
        p_values = p_values_of(found.assign(set=""), options, "")
        kept = p_values["p_adjusted"] <= self.fdr
        if self.question == "adds":
            with_set = adds_with_its_set(found.join(p_values), self.fdr)
            kept = (p_values["adds_p_adjusted"] <= self.fdr) | with_set
        self.p_values_ = p_values.loc[list(dataset.names)]
        self.support_ = kept.loc[list(dataset.names)].to_numpy()
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        return tags
