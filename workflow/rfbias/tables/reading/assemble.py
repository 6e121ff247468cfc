"""From columns to a Table: the target, the groups, and which columns are left out."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, listed
from rfbias.tables.dataset import Dataset, check_size
from rfbias.tables.frames import Variable, encode_target
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.limits import MIN_ROWS, is_identifier
from rfbias.tables.reading.missing import options_by_column
from rfbias.tables.reading.missing_codes import without_codes
from rfbias.tables.reading.names import find_column, fold
from rfbias.tables.reading.row_numbers import holds_row_names
from rfbias.tables.reading.source import Request, Source
from rfbias.tables.table import Column, Table
from rfbias.tables.target import Target

MIN_GROUPS = 5
MOST_GRADES, ROWS_PER_GRADE = 10, 4
_ROW_NAMES = "Row names: it only labels the rows (--numeric or --categorical keeps it)."


def assemble(
    source: Source, target_at: int, group_at: int | None, options: ReadingOptions
) -> Table:
    check_size(source.rows, len(source.names) - 1)
    requests = _requests(source.names, options)
    own_options = options_by_column(options, source.names)
    dropped = {find_column(name, source.names, "--drop") for name in options.drop}
    target_name = source.names[target_at]
    if target_at == group_at or target_at in dropped:
        raise InputError(f"{target_name!r} is the target, so it cannot be in --group or --drop.")
    target, rows = _read_target(source, target_at, requests[target_at], own_options[target_at])

    columns: list[Column] = []
    groups = None
    values = np.empty((len(source.names) - 1, len(rows)))
    used: list[Column] = []
    for position, (name, request) in enumerate(zip(source.names, requests, strict=True)):
        if position == target_at:
            continue
        options = own_options[position]
        if position == group_at:
            variable = source.read(position, rows, Request("categorical"), options)
            groups = _group_codes(variable, name, source, rows)
            column = _describe(name, variable, request, "It defines the groups (--group).")
        elif position in dropped:
            variable = _read_leniently(source, position, rows, options)
            column = _describe(name, variable, request, "Dropped on request (--drop).")
        elif position == source.row_names and request.kind == "auto":
            variable = _read_leniently(source, position, rows, options)
            column = _describe(name, variable, request, _ROW_NAMES)
        else:
            variable = without_codes(source.read(position, rows, request, options), name, options)
            is_row_names = request.kind == "auto" and holds_row_names(name, variable)
            column = _describe(name, variable, request, _ROW_NAMES if is_row_names else "")
        columns.append(column)
        if not column.left_out:
            values[len(used)] = variable.values
            used.append(column)
    if not used:
        reasons = "".join(f" {column.name!r}: {column.left_out}" for column in columns[:5])
        raise InputError(f"No column is left to predict {target_name!r} from.{reasons}")

    names, kinds = tuple(column.name for column in used), tuple(column.kind for column in used)
    predicted = Target.of(target.values, len(target.categories), in_order=target.kind == "ordered")
    return Table(
        dataset=Dataset(names, kinds, values[: len(used)], predicted, groups),
        columns=tuple(columns),
        target_name=target_name,
        class_labels=target.labels,
        group_name=None if group_at is None else source.names[group_at],
        rows_without_target=source.rows - len(rows),
        facts=(*source.facts, *_facts(target_name, target, source.rows - len(rows), used)),
    )


def _requests(names: list[str], options: ReadingOptions) -> list[Request]:
    for name, levels in options.ordered.items():
        if len(levels) < 2 or len(set(map(fold, levels))) < len(levels):
            raise InputError(f"--ordered needs two or more levels for {name!r}, each listed once.")
    requests = [Request()] * len(names)
    for name, request in (
        *((name, Request("numeric")) for name in options.numeric),
        *((name, Request("categorical")) for name in options.categorical),
        *((name, Request("ordered", tuple(levels))) for name, levels in options.ordered.items()),
    ):
        position = find_column(name, names, f"--{request.kind}")
        if (earlier := requests[position].kind) not in ("auto", request.kind):
            raise InputError(f"{name!r} is given as both --{earlier} and --{request.kind}.")
        requests[position] = request
    return requests


def _read_target(
    source: Source, position: int, request: Request, options: ReadingOptions
) -> tuple[Variable, NDArray[np.intp]]:
    """The encoded target, and the rows that have one."""
    name = source.names[position]
    request = replace(request, is_target=True)
    outcome = source.read(position, np.arange(source.rows), request, options)
    outcome = without_codes(outcome, name, options, is_target=True)
    rows = np.flatnonzero(~np.isnan(outcome.values))
    if len(rows) < MIN_ROWS:
        raise InputError(
            f"Too few rows: the target {name!r} has a value in {counted(len(rows), 'row')}, "
            f"and at least {MIN_ROWS} are needed."
        )
    outcome = replace(outcome, values=outcome.values[rows])
    has_classes = outcome.kind != "numeric" or options.task == "classification"
    if has_classes and (classes := _levels(outcome)) > len(rows) / 2:
        raise InputError(
            f"The target {name!r} has {classes:,} classes in {len(rows):,} rows, such as "
            f"{listed(outcome.as_levels().labels[:3])}: too few rows per class to learn from. "
            "Check --target; if these are numbers, use --numeric and --task regression."
        )
    target = encode_target(outcome, options.task, name)
    is_few = _levels(target) <= min(MOST_GRADES, len(rows) / ROWS_PER_GRADE)
    if is_few and target.kind == "numeric" and options.task == "auto":
        # Codes or a scale: as classes in order, either reading is served.
        target = replace(target.as_levels(), kind="ordered")
    return target, rows


def _read_leniently(
    source: Source, position: int, rows: NDArray[np.intp], options: ReadingOptions
) -> Variable:
    """Dropping a column is a way out of its errors."""
    try:
        return source.read(position, rows, Request(), options)
    except InputError:
        return source.read(position, rows, Request("categorical"), options)


def _group_codes(
    variable: Variable, name: str, source: Source, rows: NDArray[np.intp]
) -> NDArray[np.int64]:
    if (missing := np.isnan(variable.values)).any():
        raise InputError(
            f"The --group column {name!r} is missing in {counted(int(missing.sum()), 'row')}, "
            f"first in {source.locate(rows[missing.argmax()])}. Give every row a group, "
            "or name a group such as NA with --not-missing."
        )
    if (count := _levels(variable)) < MIN_GROUPS:
        raise InputError(
            f"The --group column {name!r} has {counted(count, 'group')}, and at least "
            f"{MIN_GROUPS} are needed. Without --group it is used as a predictor."
        )
    return variable.values.astype(np.int64)


def _levels(variable: Variable) -> int:
    return int(np.count_nonzero(~np.isnan(pd.unique(variable.values))))


def _describe(name: str, variable: Variable, request: Request, left_out: str = "") -> Column:
    levels, missing = _levels(variable), int(np.isnan(variable.values).sum())
    left_out = left_out or _reason_to_leave_out(variable, levels, missing, request)
    note = variable.note
    if levels == 1 and not left_out:
        note = f"{note} It has one value, so only whether it is missing can matter.".lstrip()
    labels = () if left_out else variable.labels
    return Column(name, variable.kind, levels, missing, labels, variable.is_date, left_out, note)


def _reason_to_leave_out(variable: Variable, levels: int, missing: int, request: Request) -> str:
    if levels == 0:
        return "Empty: it has no values."
    if levels == 1 and not missing:
        return "Constant: every row has the same value."
    present = len(variable.values) - missing
    is_text = variable.kind == "categorical" and request.kind == "auto"
    if is_text and is_identifier(levels, present):
        return (
            f"An identifier or free text: {levels:,} different values in {present:,} rows "
            "(--categorical keeps it)."
        )
    return ""


def _facts(name: str, target: Variable, without_target: int, used: list[Column]) -> list[str]:
    classes = len(target.categories)
    task = f"classification with {classes} classes" if classes else "regression"
    task += " in order, and a trend across them" * (target.kind == "ordered" and classes > 2)
    facts = [f"The target is {name!r} (--target), and the task is {task} (--task)."]
    if target.note:
        facts.append(f"In the target: {target.note}")
    if without_target:
        facts.append(f"Left out {counted(without_target, 'row')} without a target.")
    if incomplete := sum(column.missing > 0 for column in used):
        facts.append(
            f"Values are missing in {counted(incomplete, 'column')}; those rows are kept and "
            "used (--missing, --not-missing)."
        )
    return facts
