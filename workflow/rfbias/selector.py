"""The audit's tests as a scikit-learn feature selector."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from rfbias.audits.in_memory import examine
from rfbias.audits.verdicts import MATTERS, is_adding, variables_table
from rfbias.errors import InputError
from rfbias.spelling import in_python
from rfbias.validation import unknown_name

_FEWEST_ROWS = 4
"""Fewer than an audit takes, as scikit-learn's own checks fit tiny tables."""
_TESTING_STAGES = ("sets", "questions")
_P_VALUES = ["p_value", "p_adjusted", "adds_p_value", "adds_p_adjusted", "joint_adds_p_adjusted"]


class Selector(SelectorMixin, BaseEstimator):
    """Keeps the columns that the audit confirms. A DataFrame may hold factors and gaps.

    question: "related" keeps all that say something about y, as Boruta does. "adds" keeps those
        that add beyond the others, alone or as a set of stand-ins.
    fdr: the false discovery rate to allow.
    audit_params: further arguments of `rfbias.audit`, such as {"task": "regression"}.

    After `fit`, `support_` marks the kept columns and `p_values_` has a row for each column.
    """

    def __init__(
        self,
        question: Literal["related", "adds"] = "related",
        fdr: float = 0.05,
        audit_params: dict[str, Any] | None = None,
    ) -> None:
        self.question = question
        self.fdr = fdr
        self.audit_params = audit_params

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        coords: Any = None,
        weights: Any = None,
        exposure: Any = None,
        entry: Any = None,
    ) -> Self:
        """The arguments are those of `rfbias.audit`. y may be scikit-survival's array."""
        if self.question not in ("related", "adds"):
            raise unknown_name("question", self.question, ["related", "adds"], "argument")
        is_frame = hasattr(X, "columns")
        checks = {"ensure_all_finite": "allow-nan", "ensure_min_samples": _FEWEST_ROWS}
        # y is left to the audit, but for None, which scikit-learn refuses in its own words.
        unchecked = None if y is None else "no_validation"
        X = validate_data(self, X, unchecked, skip_check_array=is_frame, **checks)
        per_row = {"coords": coords, "weights": weights, "exposure": exposure, "entry": entry}
        arguments = {**(self.audit_params or {}), "fdr": self.fdr}
        arguments |= {name: values for name, values in per_row.items() if values is not None}
        if arguments.keys() & {"test", "refits"}:
            raise InputError("Selector uses the default tests; remove test and refits.")
        try:
            table, inquiry, found, options, _ = examine(
                X, y, groups, arguments, _TESTING_STAGES, _FEWEST_ROWS
            )
        except InputError as error:
            message = in_python(str(error))
            where = (
                " Selector takes such arguments in audit_params." if message != str(error) else ""
            )
            raise InputError(message + where) from None
        variables = variables_table(table, inquiry.dataset.names, found, options, "")
        variables = variables[: self.n_features_in_]
        kept = is_adding(variables) if self.question == "adds" else variables["verdict"] == MATTERS
        self.p_values_, self.support_ = variables[_P_VALUES], kept.to_numpy()
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        return tags
