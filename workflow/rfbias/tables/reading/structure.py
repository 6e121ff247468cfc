"""The columns that say how rows belong together: their groups, times and places."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, listed
from rfbias.tables.frames import Variable
from rfbias.tables.places import as_places
from rfbias.tables.ranks import dense
from rfbias.tables.reading.prefixes import prefix_codes

Locate = Callable[[int], str]
"""Where the user finds one of the rows that are used."""


def group_codes(
    columns: dict[str, Variable], locate: Locate
) -> tuple[NDArray[np.int64], list[str]]:
    """A code for each combination of the columns' values, and any fact to report."""
    codes, facts = np.zeros((), np.int64), []
    for name, variable in columns.items():
        if (missing := np.isnan(variable.values)).any():
            raise InputError(
                f"The --group column {name!r} is missing in {counted(int(missing.sum()), 'row')}, "
                f"first in {locate(int(missing.argmax()))}. Give every row a group, "
                "or name a group such as NA with --not-missing."
            )
        codes = dense(codes * len(missing) + dense(variable.values))
    is_all_different = len(columns) == 1 and codes.max() + 1 == len(codes)
    if is_all_different and (prefixes := prefix_codes(variable)) is not None:
        codes = prefixes
        first = variable.values[codes == np.bincount(codes).argmax()][:2].astype(np.intp)
        facts.append(
            f"Every row has its own {name!r}, so the {codes.max() + 1:,} groups are what those "
            f"start with: {listed([variable.labels[at] for at in first])} are in one (--group)."
        )
    if not codes.any():
        raise InputError(
            f"Every row has the same {listed(list(columns))} (--group), and at least 2 groups "
            "are needed."
        )
    return codes, facts


def places_in_time(name: str, variable: Variable, locate: Locate) -> NDArray[np.float64]:
    if variable.kind == "categorical":
        raise InputError(
            f"The --time column {name!r} has no order. Give --ordered, or --time rows."
        )
    return _complete(name, variable, "time", locate)


def places_in_space(columns: dict[str, Variable], locate: Locate) -> NDArray[np.float64]:
    axes = [numbers_of(name, variable, "coords", locate) for name, variable in columns.items()]
    return as_places(list(columns), axes)


def numbers_of(name: str, variable: Variable, role: str, locate: Locate) -> NDArray[np.float64]:
    """The values of a column that must have a number in every row."""
    values = _complete(name, variable, role, locate)
    if variable.kind != "numeric" or variable.is_date:
        held = "dates" if variable.is_date else listed(variable.labels, 3)
        raise InputError(f"The --{role} column {name!r} must hold numbers, and holds {held}.")
    return values


def _complete(name: str, variable: Variable, role: str, locate: Locate) -> NDArray[np.float64]:
    if (missing := np.isnan(variable.values)).any():
        place = locate(int(missing.argmax()))
        raise InputError(f"The --{role} column {name!r} is missing, first in {place}.")
    return variable.values
