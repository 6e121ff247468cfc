"""Labels such as rat12-1 and rat12-2, whose start names a unit and whose end counts within it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfbias.tables.frames import Variable
from rfbias.tables.ranks import dense

_COUNTER = r"[-_./:# ](?:[A-Za-z]*\d+|[A-Za-z])$"
"""As in -1, _rep2 and .b."""
_DECIMAL = r"^[-+]?\d*\.\d+$"
_LEAST_SHARE = 0.9
"""Of the labels, that must end in a counter. Of the rows, half must share their prefix."""


def prefix_codes(variable: Variable) -> NDArray[np.int64] | None:
    """Codes 0, 1, ... of two or more prefixes. A row without one is a unit of its own."""
    labels = pa.array(variable.labels, pa.large_string())
    is_counted, is_number = (
        pc.match_substring_regex(labels, pattern).to_numpy(zero_copy_only=False)
        for pattern in (_COUNTER, _DECIMAL)
    )
    if not len(labels) or (is_counted & ~is_number).mean() < _LEAST_SHARE:
        return None
    prefixes = pc.rank(pc.replace_substring_regex(labels, _COUNTER, ""), tiebreaker="dense")
    codes = -1 - np.arange(len(variable.values))
    is_present = ~np.isnan(variable.values)
    codes[is_present] = prefixes.to_numpy()[variable.values[is_present].astype(np.intp)]
    codes = dense(codes)
    sizes = np.bincount(codes)
    return codes if len(sizes) > 1 and sizes[sizes > 1].sum() >= len(codes) / 2 else None
