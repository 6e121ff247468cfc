"""Results such as `<0.005` or `>100`, which a laboratory could only bound."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfbias.phrases import counted, listed
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.missing import as_numbers
from rfbias.tables.reading.missing_codes import find_codes
from rfbias.tables.reading.numbers import Convention, parse_numbers
from rfbias.tables.reading.texts import Cells, matches

_BELOW, _ABOVE = "[<\u2264]=? *", "[>\u2265]=? *"
_NAMED_LIMIT = "(?i:[lu]?lo[dq]|m?dl|rl)"


def parse_with_limits(
    cells: Cells, convention: Convention, options: ReadingOptions, least_measured: int
) -> tuple[NDArray[np.float64], list[str]] | None:
    """As parse_numbers, with limits just outside the measured values. None without both."""
    below, above = (matches(cells.texts, f"{sign}.+") for sign in (_BELOW, _ABOVE))
    if not (is_limit := below | above).any():
        return None
    bare = pc.replace_substring_regex(cells.texts, f"^(?:{_BELOW}|{_ABOVE})", "")
    numbers, notes = parse_numbers(replace(cells, texts=bare), convention)
    values = np.where(is_limit, np.nan, numbers)
    codes = [*as_numbers(options.missing), *find_codes(cells.per_row(values), options)]
    measured = values[np.isfinite(values) & ~np.isin(values, codes)]
    if len(measured) < least_measured:
        return None
    is_limit &= np.isfinite(numbers) | matches(bare, _NAMED_LIMIT)
    # Half the finest step, so that a limit is no outlier and a positive one stays positive.
    steps = np.diff(np.unique([0, *numbers[np.isfinite(numbers)]]))
    step = steps.min(initial=1) / 2
    for chosen, side, placed in (
        (below & is_limit, "below", np.fmin(numbers, measured.min()) - step),
        (above & is_limit, "above", np.fmax(numbers, measured.max()) + step),
    ):
        if chosen.any():
            values[chosen] = placed[chosen]
            notes.append(
                f"{listed(cells.chosen_texts(chosen), 3)} was read as just {side} the measured "
                f"values, in {counted(cells.count(chosen), 'row')} (--missing makes it missing)."
            )
    return values, notes
