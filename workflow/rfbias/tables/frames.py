"""A DataFrame or array as a data set. Dtypes are trusted and no column is left out."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.tables.containers import as_frame, from_arrow, one_per_row, split_columns
from rfbias.tables.dataset import MIN_GROUPS, Dataset, Kind, check_size
from rfbias.tables.target import Target

SECONDS_PER_DAY = 86_400
WIDEST_TARGET = 1e70
CLOCK_NOTE = "Clock times were read as hours since midnight (--categorical overrides)."
_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATE_OBJECTS = {"date", "datetime", "datetime64"}


@dataclass(frozen=True)
class Variable:
    """One column as numbers or level codes, with NaN for missing."""

    kind: Kind
    values: NDArray[np.float64]
    categories: Any = ()
    """What each code stands for. Made into text only on demand, which is slow."""
    is_date: bool = False
    note: str = ""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(str, self.categories))

    @property
    def levels(self) -> int:
        """Distinct values, not counting missing."""
        return int(np.count_nonzero(~np.isnan(np.unique(self.values))))

    def take(self, rows: np.ndarray) -> Variable:
        part = replace(self, values=self.values[rows])
        return part if self.kind == "numeric" else part.as_levels()

    def as_levels(self) -> Variable:
        """Recode so that the codes 0, 1, ... are exactly the values that occur."""
        codes, present = pd.factorize(self.values, sort=True)
        if self.kind == "numeric":
            categories = [number_text(value) for value in present.tolist()]
            return Variable("categorical", _with_nan(codes), categories, note=self.note)
        occurring = np.asarray(self.categories, dtype=object)[present.astype(np.intp)]
        return replace(self, values=_with_nan(codes), categories=occurring)


def to_dataset(X: Any, y: Any, task: str = "auto", groups: Any = None) -> Dataset:
    frame = as_frame(X)
    names = tuple(map(str, frame.columns.tolist()))
    if len(set(names)) < len(names):
        repeated, _ = Counter(names).most_common(1)[0]
        raise InputError(f"X has more than one column named {repeated!r}; rename or drop one.")
    outcome = encode(one_per_row(y, "y", len(frame), X=X)[0])
    if missing := np.count_nonzero(np.isnan(outcome.values)):
        raise InputError(f"y is missing in {missing:,} rows; remove those rows from X and y.")
    target = encode_target(outcome, task, "y")
    kinds, values = _encode_frame(frame)
    if np.isinf(values).any():
        for name, column in zip(names, values, strict=True):
            check_finite(column, name)
    if groups is not None:
        arrays = (one_per_row(x, "groups", len(frame), X=X, y=y)[0] for x in split_columns(groups))
        codes = np.array([pd.factorize(array)[0] for array in arrays])
        groups = np.unique(codes, axis=1, return_inverse=True)[1].ravel()
        if codes.min() < 0 or groups.max() + 1 < MIN_GROUPS:
            raise InputError(f"groups must name {MIN_GROUPS} or more, with none missing.")
    return Dataset(names, kinds, values, Target.of(target.values, len(target.categories)), groups)


def class_labels(y: Any, task: str) -> list[str]:
    """In the order of `to_dataset`'s codes."""
    outcome = encode(one_per_row(y, "y", len(y))[0])
    return list(encode_target(outcome, task, "y").labels)


def encode(array: Any) -> Variable:
    """Encode a NumPy or pandas array according to its dtype."""
    if isinstance(array.dtype, pd.ArrowDtype) and array.dtype.kind not in "iuf":
        array = from_arrow(pa.array(array))
    if isinstance(array, pd.Categorical):
        kind: Kind = "ordered" if array.ordered else "categorical"
        return Variable(kind, _with_nan(array.codes), array.categories)
    if isinstance(array, pd.arrays.NumpyExtensionArray):
        array = np.asarray(array)
    dtype = array.dtype
    if isinstance(array, np.ndarray) and dtype.kind in "iuf":
        return Variable("numeric", array.astype(np.float64))
    if dtype.kind == "c":
        raise InputError("Complex numbers cannot be used; pass their two parts as columns.")
    series = pd.Series(array, copy=False)
    if isinstance(dtype, pd.PeriodDtype):
        return encode(series.dt.to_timestamp().array)
    content = pd.api.types.infer_dtype(series.dropna()) if dtype.kind == "O" else ""
    if dtype.kind in "iuf" or content in _NUMBER_OBJECTS:
        return Variable("numeric", series.to_numpy(np.float64, na_value=np.nan, copy=True))
    if dtype.kind == "M" or content in _DATE_OBJECTS:
        return Variable("numeric", days_since_1970(series), is_date=True)
    if content == "time":
        hours = series.map(_hours, na_action="ignore").to_numpy(np.float64, na_value=np.nan)
        return Variable("numeric", hours, note=CLOCK_NOTE)
    if dtype.kind == "m" or content == "timedelta":
        return Variable("numeric", _days(pd.to_timedelta(series)))
    if content not in ("", "string"):
        # Mixed objects cannot be sorted, and lists cannot be hashed.
        series = series.map(str, na_action="ignore")
    codes, categories = pd.factorize(series, sort=True)
    return Variable("categorical", _with_nan(codes), categories)


def encode_target(outcome: Variable, task: str, name: str, if_constant: str = "") -> Variable:
    """The target as numbers (no categories) for regression, or as class codes."""
    check_finite(outcome.values, name)
    distinct = len(pd.unique(outcome.values))
    if distinct < 2:
        raise InputError(
            f"The target {name!r} has only one class or value, "
            f"{outcome.as_levels().labels[0]!r}, so there is nothing to predict.{if_constant}"
        )
    is_numeric = outcome.kind == "numeric"
    if task == "regression" and not is_numeric:
        raise InputError(f"Regression needs a numeric target, but {name!r} holds categories.")
    if task == "regression" or (task == "auto" and is_numeric and distinct > 2):
        if not 1 / WIDEST_TARGET < np.ptp(outcome.values / 2) < WIDEST_TARGET:
            raise InputError(
                f"The target {name!r} spans more than {WIDEST_TARGET:g} or less than its inverse, "
                "which is past what squared errors can hold. Rescale it, or take its logarithm."
            )
        return outcome
    check_size(0, 0, distinct)
    return outcome.as_levels()


def check_finite(values: NDArray[np.float64], name: str) -> None:
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"Column {name!r} is infinite in row {infinite.argmax() + 1:,} (counting from 1). "
            "Replace infinities by a number or a missing value."
        )


def days_since_1970(dates: pd.Series) -> NDArray[np.float64]:
    if dates.dtype.kind == "O":
        # One by one, since pandas 2 converts objects to nanoseconds, which end in 2262.
        codes, distinct = pd.factorize(dates.to_numpy())
        seconds = [pd.Timestamp(date).timestamp() for date in distinct]
        return np.append(seconds, np.nan)[codes] / SECONDS_PER_DAY
    moments = pd.to_datetime(dates, utc=True).dt.as_unit("us")
    return _days(moments - pd.Timestamp("1970-01-01", tz="UTC"))


def number_text(value: float) -> str:
    return repr(value).removesuffix(".0")


def _days(durations: pd.Series) -> NDArray[np.float64]:
    return durations.dt.total_seconds().to_numpy(np.float64, na_value=np.nan) / SECONDS_PER_DAY


def _hours(clock: time) -> float:
    return clock.hour + clock.minute / 60 + (clock.second + clock.microsecond / 1e6) / 3600


def _with_nan(codes: NDArray[np.integer]) -> NDArray[np.float64]:
    values = codes.astype(np.float64)
    values[codes < 0] = np.nan
    return values


def _encode_frame(frame: pd.DataFrame) -> tuple[tuple[Kind, ...], NDArray[np.float64]]:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes.tolist()):
        return ("numeric",) * frame.shape[1], np.ascontiguousarray(
            frame.to_numpy(float, copy=True).T
        )
    values = np.empty(frame.shape[::-1])
    kinds = []
    for position, (_, column) in enumerate(frame.items()):
        variable = encode(column.array)
        values[position] = variable.values
        kinds.append(variable.kind)
    return tuple(kinds), values
