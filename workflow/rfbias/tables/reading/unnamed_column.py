"""Telling the row labels that R and pandas write from a column of data."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rfbias.tables.reading.texts import matches

_COUNTING_SHARE = 0.9


def are_row_names(column: pa.Array) -> bool:
    """For a first column that has no name."""
    if matches(column, "").any():
        return False
    column = pc.replace_substring_regex(column, r"[.,]0+$", "")
    if pc.count_distinct(column).as_py() < len(column):
        # pd.concat leaves an index that starts again from 0.
        if not matches(column, r"\d{1,9}").all():
            return False
        numbers = column.cast(pa.int64()).to_numpy()
        return bool(numbers[0] == 0 and (np.diff(numbers) == 1).mean() >= _COUNTING_SHARE)
    if not matches(column, r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?").all():
        return True
    # Fractions are measurements, except that R calls the copies of row 7 "7.1" and "7.2".
    originals = pc.replace_substring_regex(column, r"[.,]\d+$", "")
    return bool(pc.all(pc.is_in(originals, column)).as_py())
