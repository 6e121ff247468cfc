"""Row names that were saved, read back as a column, and saved again under a made-up name."""

import re

import numpy as np

from rfbias.tables.frames import Variable

_MADE_UP = re.compile(r"Unnamed: 0(?:\.\d+)*|\.\.\.1|__index_level_0__|row[._]?names")
_MAYBE_REAL = re.compile(r"X(?:\.\d)?|index|level_0")
_SPARSEST = 3
"""Row numbers still count as such after two rows in three were filtered out."""


def holds_row_names(name: str, variable: Variable) -> bool:
    is_made_up = bool(_MADE_UP.fullmatch(name))
    if not (is_made_up or _MAYBE_REAL.fullmatch(name)) or variable.is_date:
        return False
    values = variable.values
    if not ((values >= 0) & (values == np.floor(values))).all():
        return False
    is_unique = len(np.unique(values)) == len(values)
    if variable.kind != "numeric":
        return is_made_up and is_unique
    # Tables that were stacked count up more than once.
    counts_up = values.min() <= 1 and np.mean(np.diff(values) == 1) > 0.9
    is_dense = values.max() <= _SPARSEST * len(values)
    is_sorted_index = name == "index" and (np.diff(values) > 0).all()
    return bool(counts_up or (is_unique and (is_made_up or is_dense or is_sorted_index)))
