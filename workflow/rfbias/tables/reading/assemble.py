"""From columns to a Table: the target, the groups, and which columns are left out."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, listed
from rfbias.tables.dataset import MIN_GROUPS, Dataset, check_size
from rfbias.tables.events import censored_target, events_of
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

MOST_GRADES, ROWS_PER_GRADE = 10, 4
_NAMED_ROLES = ("group", "time", "event")
_LEFT_OUT = {
    "group": "It defines the groups (--group).",
    "time": "It orders the rows (--time).",
    "event": "It says whether the event was seen (--event).",
    "drop": "Dropped on request (--drop).",
}
_ROW_NAMES = "Row names: it only labels the rows (--numeric or --categorical keeps it)."


def assemble(
    source: Source, target_at: int, group_at: int | None, options: ReadingOptions
) -> Table:
    check_size(source.rows, len(source.names) - 1)
    names, target_name = source.names, source.names[target_at]
    requests, own_options = _requests(names, options), options_by_column(options, names)
    roles = _roles(names, target_at, group_at, options)
    at = {role: position for position, role in roles.items()}
    every_row = np.arange(source.rows)
    events = np.zeros(source.rows)
    if "event" in at:
        status = source.read(
            at["event"], every_row, Request("categorical"), own_options[at["event"]]
        )
        events = events_of(status, names[at["event"]], _event_parts(options.event, names)[1])
    outcome, rows = _read_target(
        source, target_at, requests[target_at], own_options[target_at], ~np.isnan(events)
    )
    target = Target.of(outcome.values, len(outcome.categories), in_order=outcome.kind == "ordered")
    if "event" in at:
        target = censored_target(outcome, events[rows], target_name)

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
        elif reason or (position == source.row_names and request.kind == "auto"):
            variable, reason = _read_leniently(source, position, rows, own), reason or _ROW_NAMES
        else:
            variable = without_codes(source.read(position, rows, request, own), name, own)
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
    without_target = source.rows - len(rows)
    facts = (*source.facts, *_facts(target_name, outcome, target, without_target, used))
    return Table(
        dataset, tuple(columns), target_name, outcome.labels, **named,
        rows_without_target=without_target, facts=facts,
    )  # fmt: skip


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


def _read_target(
    source: Source, position: int, request: Request, options: ReadingOptions, usable: np.ndarray
) -> tuple[Variable, NDArray[np.intp]]:
    """The encoded target, and the rows that have one."""
    name = source.names[position]
    request = replace(request, is_target=True)
    outcome = source.read(position, np.arange(source.rows), request, options)
    outcome = without_codes(outcome, name, options, is_target=True)
    rows = np.flatnonzero(~np.isnan(outcome.values) & usable)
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
    if options.event:
        return outcome, rows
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
    return int(np.count_nonzero(~np.isnan(np.unique(variable.values))))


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


def _facts(
    name: str, outcome: Variable, target: Target, without_target: int, used: list[Column]
) -> list[str]:
    task = f"classification with {target.classes} classes" if target.has_classes else "regression"
    task += " in order, and a trend across them" * (target.kind == "grades")
    if target.times is not None:
        task = f"time to an event, which was seen in {counted(int(target.times[1].sum()), 'row')}"
    facts = [f"The target is {name!r} (--target), and the task is {task} (--task)."]
    if outcome.note:
        facts.append(f"In the target: {outcome.note}")
    if without_target:
        facts.append(f"Left out {counted(without_target, 'row')} without a target.")
    if incomplete := sum(column.missing > 0 for column in used):
        facts.append(
            f"Values are missing in {counted(incomplete, 'column')}; those rows are kept and "
            "used (--missing, --not-missing)."
        )
    return facts
