"""From columns to a Table: the target, the groups, and which columns are left out."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, listed
from rfbias.tables.dataset import MIN_GROUPS, Dataset, check_size
from rfbias.tables.events import events_of
from rfbias.tables.frames import Variable
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.limits import MIN_ROWS, is_identifier
from rfbias.tables.reading.missing import options_by_column, without_unknown
from rfbias.tables.reading.missing_codes import without_codes
from rfbias.tables.reading.names import find_column, fold
from rfbias.tables.reading.outcome import as_target, read_outcome
from rfbias.tables.reading.row_numbers import holds_row_names
from rfbias.tables.reading.source import Request, Source
from rfbias.tables.table import Column, Table

_NAMED_ROLES = ("group", "time", "event")
_LEFT_OUT = {
    "group": "It defines the groups (--group).",
    "time": "It orders the rows (--time).",
    "event": "It says whether the event was seen (--event).",
    "drop": "Dropped on request (--drop).",
}
_ROW_NAMES = "Row names: it only labels the rows (--numeric or --categorical keeps it)."


def assemble(
    source: Source,
    target_at: int,
    group_at: int | None,
    options: ReadingOptions,
    event_is_array: bool = False,
    fewest_rows: int = MIN_ROWS,
) -> Table:
    check_size(source.rows, len(source.names) - 1)
    names, target_name = source.names, source.names[target_at]
    requests, own_options = _requests(names, options), options_by_column(options, names)
    roles = _roles(names, target_at, group_at, options)
    at = {role: position for position, role in roles.items()}

    def predictor(position: int, rows: NDArray[np.intp]) -> Variable:
        variable = source.read(position, rows, requests[position], own_options[position])
        return without_codes(variable, names[position], own_options[position])

    outcome = read_outcome(source, target_at, requests[target_at], own_options[target_at])
    is_known, events = ~np.isnan(outcome.values), None
    if "event" in at:
        own, wanted = own_options[at["event"]], _event_parts(options.event, names)[1]
        status = source.read(at["event"], np.arange(source.rows), Request("categorical"), own)
        events = events_of(status, names[at["event"]], wanted, event_is_array)
        is_known &= ~np.isnan(events.seen)
    with_target = np.flatnonzero(is_known)
    _check_rows(len(with_target), fewest_rows, f"the target {target_name!r} has")

    # A gap holds nothing fixed, so those rows would let the confounding back in.
    adjusters = {
        p: without_unknown(predictor(p, with_target), own_options[p])
        for p, role in roles.items()
        if role == "adjust"
    }
    gaps = {names[p]: np.isnan(each.values) for p, each in adjusters.items()}
    is_complete = ~np.any([np.zeros(len(with_target), bool), *gaps.values()], axis=0)
    rows, with_gaps = with_target[is_complete], [name for name in gaps if gaps[name].any()]
    _check_rows(len(rows), fewest_rows, f"the target and {listed(with_gaps)} (--adjust) have")
    without_target, without_adjusters = source.rows - len(with_target), int((~is_complete).sum())
    outcome, target = as_target(
        outcome.take(rows),
        target_name,
        options.task,
        None if events is None else events.seen[rows],
        without_target,
    )

    columns: list[Column] = []
    groups, time = None, np.arange(len(rows), dtype=np.float64) if options.time else None
    values = np.empty((len(names) - 1, len(rows)))
    used: list[Column] = []
    for position, (name, request) in enumerate(zip(names, requests, strict=True)):
        role, own = roles.get(position, ""), own_options[position]
        reason = _LEFT_OUT.get(role, "")
        if role == "target":
            continue
        if role == "group":
            variable = source.read(position, rows, Request("categorical"), own)
            groups = _group_codes(variable, name, source, rows)
        elif role == "time":
            variable = source.read(position, rows, request, own)
            time = _places_in_time(variable, name, source, rows)
        elif role == "adjust":
            variable = adjusters[position].take(is_complete)
        elif reason or (position == source.row_names and request.kind == "auto"):
            variable, reason = _read_leniently(source, position, rows, own), reason or _ROW_NAMES
        else:
            variable = predictor(position, rows)
            reason = _ROW_NAMES * (request.kind == "auto" and holds_row_names(name, variable))
        columns.append(column := _describe(name, variable, request, reason))
        if not column.left_out:
            values[len(used)] = variable.values
            used.append(column)
        elif role == "adjust" and column.levels > 1:
            raise InputError(f"{name!r} cannot be adjusted for. {column.left_out}")
    adjusted = {names[position] for position, role in roles.items() if role == "adjust"}
    if all(column.name in adjusted for column in used):
        reasons = "".join(f" {c.name!r}: {c.left_out or 'Adjusted for.'}" for c in columns[:5])
        raise InputError(f"No column is left to predict {target_name!r} from.{reasons}")

    dataset = Dataset(
        tuple(column.name for column in used),
        tuple(column.kind for column in used),
        values[: len(used)],
        target,
        groups,
        time,
        options.independent,
        adjusted=tuple(sorted(column.name for column in used if column.name in adjusted)),
        dates=tuple(column.name for column in used if column.is_date),
    )
    named = {f"{role}_name": names[at[role]] if role in at else None for role in _NAMED_ROLES}
    table = Table(
        dataset, tuple(columns), target_name, outcome.labels, **named,
        event_labels=() if events is None else events.labels, rows=rows,
        rows_without_target=without_target, rows_without_adjusters=without_adjusters, facts=(),
    )  # fmt: skip
    return replace(table, facts=(*source.facts, *_facts(table, outcome.note)))


def _check_rows(count: int, fewest: int, what: str) -> None:
    if count < fewest:
        raise InputError(
            f"Too few rows: {what} a value in {counted(count, 'row')}, and at least {fewest} are "
            "needed."
        )


def _roles(
    names: list[str], target_at: int, group_at: int | None, options: ReadingOptions
) -> dict[int, str]:
    """The option that each column is given to, by its position."""
    if options.independent and options.time:
        raise InputError("--independent contradicts --time; give one or the other.")
    by_rows = options.time == "rows" and "rows" not in names
    wanted = {
        "event": [_event_parts(options.event, names)[0]] * bool(options.event),
        "time": [options.time] * (bool(options.time) and not by_rows),
        "adjust": options.adjust,
        "drop": options.drop,
    }
    given = [(group_at, "group")] if group_at is not None else []
    given += [(find_column(x, names, f"--{role}"), role) for role in wanted for x in wanted[role]]
    roles = {target_at: "target"}
    for position, role in given:
        earlier = roles.setdefault(position, role)
        if earlier == "target":
            raise InputError(f"{names[position]!r} is the target, so it cannot be in --{role}.")
        if earlier != role and (role != "drop" or earlier == "adjust"):
            raise InputError(f"{names[position]!r} is given as both --{earlier} and --{role}.")
    return roles


def _event_parts(given: str, names: list[str]) -> tuple[str, str]:
    column, _, value = (given, "", "") if given in names else given.partition("=")
    return column, value


def _places_in_time(
    variable: Variable, name: str, source: Source, rows: NDArray[np.intp]
) -> NDArray[np.float64]:
    if variable.kind == "categorical":
        raise InputError(
            f"The --time column {name!r} has no order. Give --ordered, or --time rows."
        )
    if (missing := np.isnan(variable.values)).any():
        place = source.locate(rows[missing.argmax()])
        raise InputError(f"The --time column {name!r} is missing, first in {place}.")
    return variable.values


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
    if (count := variable.levels) < MIN_GROUPS:
        raise InputError(
            f"The --group column {name!r} has {counted(count, 'group')}, and at least "
            f"{MIN_GROUPS} are needed. Without --group it is used as a predictor."
        )
    return variable.values.astype(np.int64)


def _describe(name: str, variable: Variable, request: Request, left_out: str = "") -> Column:
    levels, missing = variable.levels, int(np.isnan(variable.values).sum())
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


def _facts(table: Table, target_note: str) -> list[str]:
    target = table.dataset.target
    task = f"classification with {target.classes} classes" if target.has_classes else "regression"
    task += " in order, and a trend across them" * (target.kind == "grades")
    task = "time to an event" if target.kind == "times" else task
    facts = [f"The target is {table.target_name!r} (--target), and the task is {task} (--task)."]
    if target_note:
        facts.append(f"In the target: {target_note}")
    if table.rows_without_target:
        facts.append(f"Left out {counted(table.rows_without_target, 'row')} without a target.")
    if incomplete := sum(column.missing > 0 for column in table.columns if not column.left_out):
        facts.append(
            f"Values are missing in {counted(incomplete, 'column')}; those rows are kept and "
            "used (--missing, --not-missing)."
        )
    return facts
