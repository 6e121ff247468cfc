from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rfbias.errors import InputError
from rfbias.tables.frames import to_dataset

NAN = np.nan
X = pd.DataFrame({"a": [1.0, 2.0, 3.0]})


@pytest.mark.parametrize(
    ("column", "kind", "values"),
    [
        ([3, 1, 2], "numeric", [3, 1, 2]),
        (["b", None, "a"], "categorical", [1, NAN, 0]),
        ([True, False, True], "categorical", [1, 0, 1]),
        (pd.Categorical(["a", "z", None], ["z", "a"]), "categorical", [1, 0, NAN]),
        (pd.Categorical(["hi", "lo", "hi"], ["lo", "hi"], ordered=True), "ordered", [1, 0, 1]),
        (pd.array([5, None, 7], "Int64"), "numeric", [5, NAN, 7]),
        (pd.array([True, None, False], "boolean"), "categorical", [1, NAN, 0]),
        (pd.array([0.5, None, 2], "double[pyarrow]"), "numeric", [0.5, NAN, 2]),
        (pd.to_datetime(["1970-01-03 12:00", None, "1969-12-31 00:00"]), "numeric", [2.5, NAN, -1]),
        (pd.date_range("1970-01-02 09:00", periods=3, tz="Asia/Tokyo"), "numeric", [1, 2, 3]),
        ([date(1970, 1, 2), None, date(1970, 2, 1)], "numeric", [1, NAN, 31]),
        (pd.to_timedelta(["12h", None, "48h"]), "numeric", [0.5, NAN, 2]),
        ([Decimal("1.5"), None, Decimal(2)], "numeric", [1.5, NAN, 2]),
        (["x", 1, None], "categorical", [1, 0, NAN]),
        (["same"] * 3, "categorical", [0, 0, 0]),
    ],
)
def test_the_dtype_decides_kind_and_values(column, kind, values):
    dataset = to_dataset(X.assign(b=column), [0, 1, 0])
    assert (dataset.names, dataset.kinds) == (("a", "b"), ("numeric", kind))
    assert_array_equal(dataset.values, [[1, 2, 3], values])


@pytest.mark.parametrize("order", ["C", "F"])
def test_an_array_is_copied_into_contiguous_variables(order):
    array = np.array([[1.0, 2.0], [3.0, 4.0]], order=order)
    dataset = to_dataset(array, [0, 1])
    assert dataset.names == ("x0", "x1")
    assert_array_equal(dataset.values, [[1, 3], [2, 4]])
    assert dataset.values.flags.c_contiguous and dataset.values.flags.writeable
    assert not np.shares_memory(dataset.values, array)


@pytest.mark.parametrize(
    ("y", "task", "classes", "target"),
    [
        ([5, 7, 6], "auto", 0, [5, 7, 6]),
        ([5, 7, 6], "classification", 3, [0, 2, 1]),
        ([7, 5, 7], "auto", 2, [1, 0, 1]),
        ([7, 5, 7], "regression", 0, [7, 5, 7]),
        (np.array(["b", "c", "a"]), "auto", 3, [1, 2, 0]),
        (pd.Categorical([3, 1, 3], [3, 2, 1]), "auto", 2, [0, 1, 0]),
        (pd.DataFrame({"y": [True, False, True]}), "auto", 2, [1, 0, 1]),
        (pd.Series([0, 1, 1], index=[7, 8, 9]), "auto", 2, [0, 1, 1]),
    ],
)
def test_the_target_decides_the_task(y, task, classes, target):
    dataset = to_dataset(X, y, task)
    assert dataset.target.classes == classes
    assert_array_equal(dataset.target.values, target)


@pytest.mark.parametrize(
    ("predictors", "y", "message"),
    [
        (X, [0, None, 1], "missing in 1"),
        (X, ["a", "a", "a"], "only one class"),
        (X, [0, 1, np.inf], "'y' is infinite in row 3"),
        (X.assign(b=[0, -np.inf, 0]), [0, 1, 0], "'b' is infinite in row 2"),
        (X, [0, 1], "3 rows but y has 2"),
        (X, pd.Series([0, 1, 1], index=[2, 0, 1]), "another order"),
        (pd.concat([X, X], axis=1), [0, 1, 0], "more than one column named 'a'"),
        (np.zeros(3), [0, 1, 0], "2-D"),
        (np.zeros((0, 2)), [], "empty"),
        (np.zeros((2, 50_001)), [0, 1], "limit is 50,000"),
        (np.zeros((300, 1)), np.arange(300).astype(str), "limit is 256"),
    ],
)
def test_bad_input_is_named(predictors, y, message):
    with pytest.raises(InputError, match=message):
        to_dataset(predictors, y)
