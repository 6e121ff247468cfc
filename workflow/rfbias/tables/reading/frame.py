"""A DataFrame or array, with its target and groups, as a Table."""

from numbers import Integral
from typing import Any

import pandas as pd

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.tables.containers import array_names, as_frame, one_per_row
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.assemble import assemble
from rfbias.tables.reading.limits import MIN_ROWS
from rfbias.tables.reading.names import find_column, unique_names
from rfbias.tables.reading.typed import TypedSource
from rfbias.tables.table import Table


def table_from_frame(
    X: Any,
    y: Any,
    options: ReadingOptions,
    groups: Any = None,
    fewest_rows: int = MIN_ROWS,
    **per_row: Any,
) -> Table:
    """`groups`, `event` and `time` hold a value for each row; `options` name columns of X."""
    frame = as_frame(X)
    _refuse_positions(frame.columns, options)
    arrays = [column.array for _, column in frame.items()]
    names = [str(name) for name in frame.columns]
    at = {"groups": find_column(options.group, names, "--group") if options.group else None}
    for role, values in {**per_row, "groups": groups}.items():
        if values is not None:
            at[role] = len(arrays)
            array, name = one_per_row(values, role, len(frame), X=X, y=y)
            arrays.append(array)
            names.append(role.removesuffix("s") if name is None else str(name))
    outcome, outcome_name = one_per_row(y, "y", len(frame), X=X)
    arrays.append(outcome)
    names.append((options.target or "y") if outcome_name is None else str(outcome_name))
    names, renamings = unique_names(names)
    options = options.model_copy(update={role: names[at[role] or 0] for role in per_row})
    source = TypedSource(names, arrays, ["Column types were taken from the data.", *renamings])
    return assemble(source, len(arrays) - 1, at["groups"], options, "event" in per_row, fewest_rows)


def _refuse_positions(labels: pd.Index, options: ReadingOptions) -> None:
    """Positions count from 1, which misleads where the columns are numbered already."""
    names = [str(label) for label in labels]
    if names != array_names(len(names)) and not any(isinstance(x, Integral) for x in labels):
        return
    scoped = [entry.partition("=") for entry in (*options.missing, *options.not_missing)]
    for wanted in (
        *(options.event, options.time, *options.adjust),
        *(options.group, *options.drop, *options.categorical, *options.numeric, *options.ordered),
        *(column for column, sign, _ in scoped if sign),
    ):
        if wanted.isdecimal() and wanted not in names:
            meant = names[max(int(wanted) - 1, 0) : int(wanted) + 1] or names
            raise InputError(
                f"No column is named {wanted}, and as a position it could count from 0 or from 1. "
                f"Give the column's name, such as {listed(meant)}."
            )
