"""A method that takes a data frame: what it is given, and what it may return."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.storage.user_code import r_file
from rfbias.studies.designs.base import Simulation
from rfbias.studies.doors.functions import Function
from rfbias.studies.quantities import QUANTITIES, Quantities

_NEEDED = ("event", "entry", "exposure", "weights")
"""A library's method that ignored these would be a straw man. A user's may be meant as one."""


@dataclass(frozen=True)
class OutsideMethod:
    function: Function
    encoding: str
    is_test: bool
    settings: dict[str, Any]

    def check(self, drawn: Simulation) -> None:
        """What no other seed would mend."""
        function = self.function
        function.check_settings(self.settings)
        unread = [
            role for role in _NEEDED if role in drawn.per_row.keys() - set(function.arguments)
        ]
        if unread and function.reference.startswith("rfbias."):
            name = function.reference.rpartition(":")[2]
            raise InputError(f"{name} cannot allow for the design's {unread[0]}. Leave it out.")
        if "event" in unread:
            raise InputError(
                f"The design's times are censored, and {function.reference} has no argument "
                "named event."
            )

    def __call__(self, drawn: Simulation, seed: int, threads: int) -> Quantities:
        X, variable = as_frame(drawn, self.encoding)
        names, function = X.columns, self.function
        given = {k: v.copy() for k, v in drawn.per_row.items() if k in function.arguments}
        given |= function.taken(seed=seed, threads=threads) | self.settings
        returned = function.call(seed, X, self._target(drawn), **given)
        widths = np.bincount(variable)
        found = {"columns": widths}
        for name, values in self._quantities(returned, names).items():
            # Only an importance is the sum of its columns'.
            can_sum = (widths == 1) | (name == "estimate")
            found[name] = np.where(can_sum, np.bincount(variable, values), np.nan)
        return found

    def _target(self, drawn: Simulation) -> pd.Series:
        target = drawn.dataset.target
        if not target.has_classes:
            return pd.Series(target.values if drawn.y is None else drawn.y, name="y", copy=True)
        y = pd.Series(target.labels, name="y")
        return y.astype("category") if r_file(self.function.reference) else y

    def _quantities(self, returned: Any, names: pd.Index) -> Quantities:
        if not _has_quantities(returned, names):
            returned = {"p_value" if self.is_test else "estimate": returned}
        keys = list(map(str, returned.keys()))
        if not keys or not set(keys) <= set(QUANTITIES):
            raise InputError(f"returned {listed(keys) or 'nothing'}, not {listed(QUANTITIES)}")
        if not self.is_test and "estimate" not in keys:
            raise InputError("returned no estimate. List it under tests, not importances")
        if ("low" in keys) != ("high" in keys):
            raise InputError("returned only one of low and high")
        if (
            "p_value" in keys
            and pd.api.types.infer_dtype(np.ravel(returned["p_value"])) == "boolean"
        ):
            raise InputError("returned true and false. Return 0 for a selected column, and else 1")
        found = {key: _one_per_column(returned[key], names) for key in keys}
        if "estimate" in found:
            found["estimate"] = np.where(np.isinf(found["estimate"]), np.nan, found["estimate"])
        if "p_value" in found and (abs(found["p_value"] - 0.5) > 0.5 + 1e-9).any():
            raise InputError("returned a p-value that is not between 0 and 1")
        if "low" in found and (found["low"] > found["high"]).any():
            raise InputError("returned an interval whose low is above its high")
        return found


def as_frame(drawn: Simulation, encoding: str) -> tuple[pd.DataFrame, np.ndarray]:
    """With the variable that each column belongs to."""
    data, parts = drawn.dataset, []
    for name, kind, values in zip(data.names, data.kinds, data.values, strict=True):
        column = pd.Series(values, name=name, copy=True)
        if kind != "numeric" and encoding != "integer" and name in drawn.level_names:
            codes, is_ordered = np.nan_to_num(values, nan=-1).astype(int), kind == "ordered"
            if not is_ordered or encoding == "factor":
                factor = pd.Categorical.from_codes(codes, drawn.level_names[name], is_ordered)
                column = pd.Series(factor, name=name)
        elif kind == "categorical" and encoding != "integer":
            # Levels are words, so that code which would take them as numbers fails.
            column = column.astype("category").cat.rename_categories("level_{:.0f}".format)
        if kind == "categorical" and encoding == "onehot":
            gaps = bool(column.hasnans)
            parts.append(pd.get_dummies(column, prefix=name, dummy_na=gaps, dtype=float))
        else:
            parts.append(column.to_frame())
    widths = [part.shape[1] for part in parts]
    return pd.concat(parts, axis=1), np.arange(len(parts)).repeat(widths)


def _has_quantities(returned: Any, names: pd.Index) -> bool:
    """Rather than one value for each column, as a dict or as a matrix of one column."""
    if not isinstance(returned, pd.DataFrame | Mapping):
        return False
    is_plain = (
        set(returned) == set(names) if isinstance(returned, Mapping) else returned.shape[1] == 1
    )
    return not is_plain or set(returned) <= set(QUANTITIES)


def _one_per_column(returned: Any, names: pd.Index) -> np.ndarray:
    if isinstance(returned, pd.DataFrame):
        returned = returned.iloc[:, 0]
    if isinstance(returned, Mapping):
        returned = pd.Series(
            {key: np.squeeze(np.asarray(value))[()] for key, value in returned.items()}
        )
    if isinstance(returned, pd.Series) and not returned.index.equals(pd.RangeIndex(len(names))):
        if sorted(labels := list(map(str, returned.index))) != sorted(names):
            raise InputError(
                f"returned values whose index is not the columns of X: {listed(labels)}"
            )
        returned = returned.set_axis(labels)[names]  # it may be sorted by importance
    wanted = f"one number for each of the {len(names):,} columns of X"
    try:
        values = np.asarray(returned, dtype=np.float64)
    except TypeError, ValueError:
        raise InputError(f"returned a {type(returned).__name__}, not {wanted}") from None
    if values.shape != (len(names),):
        given = "None" if returned is None else f"shape {values.shape}"
        raise InputError(f"returned {given}, not {wanted}")
    return values
