"""Whatever holds X, y or groups (NumPy, pandas, polars, Arrow), as pandas with rows lined up."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rfbias.errors import InputError
from rfbias.tables.dataset import check_size

_FAMILIAR = (pd.DataFrame, pd.Series, pd.api.extensions.ExtensionArray, np.ndarray, list, tuple)


def as_frame(X: Any) -> pd.DataFrame:
    X = _from_other_library(X)
    if not isinstance(X, pd.DataFrame):
        array = _as_numpy(X)
        if array.ndim != 2:
            raise InputError("X must be a DataFrame or a 2-D array of rows by columns.")
        X = pd.DataFrame(array, columns=array_names(array.shape[1]), copy=False)
    if 0 in X.shape:
        raise InputError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} columns.")
    check_size(*X.shape)
    return X


def array_names(columns: int) -> list[str]:
    return [f"x{position}" for position in range(columns)]


def one_per_row(values: Any, name: str, rows: int, **beside: Any) -> tuple[Any, Any]:
    """The array behind y or groups and its label, once it lines up with the inputs `beside`."""
    column = _from_other_library(values)
    if isinstance(column, pd.DataFrame) and column.shape[1] == 1:
        column = column.iloc[:, 0]
    label = getattr(column, "name", None)
    if isinstance(column, pd.Series):
        column = column.array
    elif not isinstance(column, pd.api.extensions.ExtensionArray):
        column = _as_numpy(column)
        if column.ndim == 2 and column.shape[1] == 1:
            column = column[:, 0]
    if column.ndim != 1:
        raise InputError(f"{name} must be one column with a value for each row of X.")
    if len(column) != rows:
        raise InputError(f"X has {rows:,} rows but {name} has {len(column):,}.")
    for other_name, other in beside.items():
        if all(isinstance(each, pd.Series | pd.DataFrame) for each in (values, other)):
            _check_indexes(values.index, name, other.index, other_name)
    return column, label


def split_columns(values: Any) -> list[Any]:
    """The columns of a frame or a matrix, or of a tuple of arrays; else the one that it is."""
    values = _from_other_library(values)
    if isinstance(values, pd.DataFrame):
        return [column for _, column in values.items()]
    if isinstance(values, list | tuple) and values and all(hasattr(x, "name") for x in values):
        return list(values)
    if values is None or isinstance(values, pd.Series) or (array := _as_numpy(values)).ndim != 2:
        return [values]
    # No table has more such columns than rows.
    return list(array.T if len(array) > array.shape[1] else array)


def from_arrow(column: pa.Array | pa.ChunkedArray) -> Any:
    """A pandas array. By default one null would turn integers into floats, which merges IDs."""
    if pa.types.is_integer(column.type) and column.null_count:
        return pd.arrays.ArrowExtensionArray(column)
    if pa.types.is_dictionary(column.type):
        # pandas takes neither the unsigned codes nor the string views that polars writes.
        levels = column.type.value_type
        levels = pa.large_string() if pa.types.is_string_view(levels) else levels
        column = column.cast(pa.dictionary(pa.int32(), levels, column.type.ordered))
    return column.to_pandas().array


def _from_other_library(data: Any) -> Any:
    if isinstance(data, _FAMILIAR):
        return data
    if hasattr(data, "toarray") and data.ndim == 2:  # SciPy's sparse formats
        check_size(*data.shape)
        return data.toarray()
    import narwhals  # Late, since most calls never need it.

    if isinstance(data, pa.Array):
        data = pa.chunked_array([data])
    elif isinstance(data, pa.RecordBatch):
        data = pa.table(data)
    wrapped = narwhals.from_native(data, allow_series=True, pass_through=True)
    if isinstance(wrapped, narwhals.Series):
        return pd.Series(from_arrow(wrapped.to_arrow()), name=wrapped.name or None)
    if isinstance(wrapped, narwhals.DataFrame):
        table = wrapped.to_arrow()
        return pd.DataFrame(
            dict(zip(table.column_names, map(from_arrow, table.columns), strict=True))
        )
    return data


def _as_numpy(data: Any) -> Any:
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        kind = data.dtype.kind
        array = np.array(data.data, np.float64 if kind in "iuf" else None if kind in "mM" else "O")
        array[data.mask] = None
        return array
    # Lists may mix numbers and text, which NumPy would turn into text throughout.
    return np.asarray(data, dtype=object if isinstance(data, list | tuple) else None)


def _check_indexes(index: pd.Index, name: str, other: pd.Index, other_name: str) -> None:
    """Indexes with no label in common say nothing about which rows belong together."""
    if index.equals(other):
        return
    if shared := int(index.to_flat_index().isin(other.to_flat_index()).sum()):
        fault = (
            f"has the index of {other_name} in another order"
            if shared == len(index)
            else f"shares only {shared:,} of its {len(index):,} index labels with {other_name}"
        )
        raise InputError(
            f"{name} {fault}. Match rows by index with {other_name}.align({name}, join='inner', "
            f"axis=0), or pass {name}.to_numpy() to match them by position."
        )
