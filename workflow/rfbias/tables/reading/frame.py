"""A DataFrame or array, with its target and groups, as a Table."""

from numbers import Integral
from typing import Any

import pandas as pd

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.tables.containers import array_names, as_frame, one_per_row, split_columns
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.assemble import assemble
from rfbias.tables.reading.limits import MIN_ROWS
from rfbias.tables.reading.names import unique_names
from rfbias.tables.reading.typed import TypedSource
from rfbias.tables.table import Table

_OF_SEVERAL = ("group", "coords")


def table_from_frame(
    X: Any,
    y: Any,
    options: ReadingOptions,
    groups: Any = None,
    fewest_rows: int = MIN_ROWS,
    **per_row: Any,
) -> Table:
    """`groups` and `per_row` hold values for each row; `options` name columns of X."""
    frame = as_frame(X)
    _refuse_positions(frame.columns, options)
    arrays = [column.array for _, column in frame.items()]
    names = [str(name) for name in frame.columns]
    at: dict[str, list[int]] = {}
    for argument, values in {**per_row, "groups": groups}.items():
        role = "group" if argument == "groups" else argument
        columns = split_columns(values) if role in _OF_SEVERAL else [values]
        if role == "coords" and len(columns) != 2:
            raise InputError("coords must be two columns of X by name, or an array of two columns.")
        for column in [] if values is None else columns:
            at.setdefault(role, []).append(len(arrays))
            array, name = one_per_row(column, argument, len(frame), X=X, y=y)
            arrays.append(array)
            unnamed = f"{role}{len(at[role])}" if len(columns) > 1 else role
            names.append(unnamed if name is None else str(name))
    outcome, outcome_name = one_per_row(y, "y", len(frame), X=X)
    arrays.append(outcome)
    names.append((options.target or "y") if outcome_name is None else str(outcome_name))
    names, renamings = unique_names(names)
    named = {role: [names[position] for position in at[role]] for role in at}
    options = options.model_copy(
        update={role: each if role in _OF_SEVERAL else each[0] for role, each in named.items()}
    )
    source = TypedSource(names, arrays, ["Column types were taken from the data.", *renamings])
    return assemble(source, len(arrays) - 1, options, "event" in per_row, fewest_rows)


def _refuse_positions(labels: pd.Index, options: ReadingOptions) -> None:
    """Positions count from 1, which misleads where the columns are numbered already."""
    names = [str(label) for label in labels]
    if names != array_names(len(names)) and not any(isinstance(x, Integral) for x in labels):
        return
    scoped = [entry.partition("=") for entry in (*options.missing, *options.not_missing)]
    for wanted in (
        *(options.event, options.time, *options.group, *options.coords, *options.adjust),
        *(options.weights, options.exposure, options.entry),
        *(*options.drop, *options.categorical, *options.numeric, *options.ordered),
        *(column for column, sign, _ in scoped if sign),
    ):
        if wanted.isdecimal() and wanted not in names:
            meant = names[max(int(wanted) - 1, 0) : int(wanted) + 1] or names
            raise InputError(
                f"No column is named {wanted}, and as a position it could count from 0 or from 1. "
                f"Give the column's name, such as {listed(meant)}."
            )
