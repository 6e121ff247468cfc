"""The columns that say how rows belong together: their groups, times and places."""

import numpy as np
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, listed
from rfbias.tables.places import as_places
from rfbias.tables.ranks import dense
from rfbias.tables.reading.prefixes import prefix_codes
from rfbias.tables.study_design import Declared


def group_codes(columns: list[Declared]) -> tuple[dict[str, NDArray[np.int64]], list[str]]:
    """Each column's codes, and any fact to report."""
    groupings, facts = {}, []
    for column in columns:
        name, variable = column.name, column.variable
        if (missing := np.isnan(variable.values)).any():
            raise InputError(
                f"The --group column {name!r} is missing in {counted(int(missing.sum()), 'row')}, "
                f"first in {column.locate(int(missing.argmax()))}. Give every row a group, "
                "or name a group such as NA with --not-missing."
            )
        codes = groupings[name] = dense(variable.values)
    is_all_different = len(columns) == 1 and codes.max() + 1 == len(codes)
    if is_all_different and (prefixes := prefix_codes(variable)) is not None:
        codes = groupings[name] = prefixes
        first = variable.values[codes == np.bincount(codes).argmax()][:2].astype(np.intp)
        facts.append(
            f"Every row has its own {name!r}, so the {codes.max() + 1:,} groups are what those "
            f"start with: {listed([variable.labels[at] for at in first])} are in one (--group)."
        )
    if not np.any(list(groupings.values())):
        names = listed([each.name for each in columns])
        raise InputError(
            f"Every row has the same {names} (--group), and at least 2 groups are needed."
        )
    return groupings, facts


def places_in_time(column: Declared) -> NDArray[np.float64]:
    if column.variable.kind == "categorical":
        raise InputError(
            f"The --time column {column.name!r} has no order. Give --ordered, or --time rows."
        )
    return column.complete()


def places_in_space(columns: list[Declared]) -> NDArray[np.float64]:
    return as_places([each.name for each in columns], [each.numbers() for each in columns])
