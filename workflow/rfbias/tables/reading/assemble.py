"""From columns to a Table: the target, the groups, and which columns are left out."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, listed
from rfbias.tables.dataset import Dataset, check_size
from rfbias.tables.events import events_of
from rfbias.tables.frames import Variable
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.limits import MIN_ROWS, is_identifier
from rfbias.tables.reading.missing import options_by_column, without_unknown
from rfbias.tables.reading.missing_codes import without_codes
from rfbias.tables.reading.names import find_column, fold
from rfbias.tables.reading.outcome import as_target, read_outcome
from rfbias.tables.reading.prefixes import prefix_codes
from rfbias.tables.reading.roles import LEFT_OUT, event_parts, roles_of
from rfbias.tables.reading.row_numbers import holds_row_names
from rfbias.tables.reading.source import Request, Source
from rfbias.tables.reading.structure import group_codes, places_in_space, places_in_time
from rfbias.tables.study_design import DESIGN_ROLES, Declared, sampling_weights
from rfbias.tables.table import Column, Table

_DECLARED = ("group", "time", "coords", *DESIGN_ROLES)
_ROW_NAMES = "Row names: it only labels the rows (--numeric or --categorical keeps it)."


def assemble(
    source: Source,
    target_at: int,
    options: ReadingOptions,
    event_is_array: bool = False,
    fewest_rows: int = MIN_ROWS,
) -> Table:
    check_size(source.rows, len(source.names) - 1)
    names, target_name = source.names, source.names[target_at]
    requests, own_options = _requests(names, options), options_by_column(options, names)
    roles = roles_of(names, target_at, options)
    at = {role: position for position, role in roles.items()}

    def predictor(position: int, rows: NDArray[np.intp]) -> Variable:
        variable = source.read(position, rows, requests[position], own_options[position])
        return without_codes(variable, names[position], own_options[position])

    def declare(position: int, rows: NDArray[np.intp]) -> Declared:
        role = roles[position]
        request = Request("categorical") if role == "group" else requests[position]
        variable = source.read(position, rows, request, own_options[position])
        return Declared(role, names[position], variable, lambda row: source.locate(rows[row]))

    outcome = read_outcome(source, target_at, requests[target_at], own_options[target_at])
    is_known, events = ~np.isnan(outcome.values), None
    if "event" in at:
        own, wanted = own_options[at["event"]], event_parts(options.event, names)[1]
        status = source.read(at["event"], np.arange(source.rows), Request("categorical"), own)
        events = events_of(status, names[at["event"]], wanted, event_is_array)
        is_known &= ~np.isnan(events.seen)
    with_target = np.flatnonzero(is_known)
    _check_rows(len(with_target), fewest_rows, f"the target {target_name!r} has")
    without_target, without_weight = source.rows - len(with_target), 0
    if "weights" in at:
        is_counted = sampling_weights(declare(at["weights"], with_target)) > 0
        with_target, without_weight = with_target[is_counted], int((~is_counted).sum())
        _check_rows(len(with_target), fewest_rows, "those with a weight above 0 (--weights) have")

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
    without_adjusters = int((~is_complete).sum())
    declared = {p: declare(p, rows) for p, role in roles.items() if role in _DECLARED}
    design = {role: declared[at[role]] for role in DESIGN_ROLES if role in at}
    outcome, target = as_target(
        outcome.take(rows),
        target_name,
        options.task,
        None if events is None else events.seen[rows],
        without_target,
        design,
    )
    if "weights" in design:
        target = target.weighted(design["weights"].numbers())

    columns: list[Column] = []
    prefixes = {}
    values = np.empty((len(names) - 1, len(rows)))
    used: list[Column] = []
    for position, (name, request) in enumerate(zip(names, requests, strict=True)):
        role, own = roles.get(position, ""), own_options[position]
        reason = LEFT_OUT.get(role, "")
        if role == "target":
            continue
        if position in declared:
            variable = declared[position].variable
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
        elif not role and variable.kind == "categorical" and column.levels > 1:
            prefixes[name] = prefix_codes(variable)
    adjusted = {names[position] for position, role in roles.items() if role == "adjust"}
    if all(column.name in adjusted for column in used):
        reasons = "".join(f" {c.name!r}: {c.left_out or 'Adjusted for.'}" for c in columns[:5])
        raise InputError(f"No column is left to predict {target_name!r} from.{reasons}")

    def given_as(role: str) -> list[Declared]:
        return [declared[position] for position in roles if roles[position] == role]

    groupings, group_facts = group_codes(given_as("group")) if "group" in at else ({}, [])
    time = np.arange(len(rows), dtype=np.float64) if options.time else None
    if "time" in at:
        time = places_in_time(declared[at["time"]])
    dataset = Dataset(
        tuple(column.name for column in used),
        tuple(column.kind for column in used),
        values[: len(used)],
        target,
        time=time,
        independent=options.independent,
        adjusted=tuple(sorted(column.name for column in used if column.name in adjusted)),
        dates=tuple(column.name for column in used if column.is_date),
        places=places_in_space(given_as("coords")) if "coords" in at else None,
        prefixes={name: codes for name, codes in prefixes.items() if codes is not None},
    )
    dataset = dataset.grouped_by(groupings) if groupings else dataset
    named = {
        f"{role}_name": names[at[role]] if role in at else None
        for role in ("time", "event", *DESIGN_ROLES)
    }
    table = Table(
        dataset, tuple(columns), target_name, outcome.labels, **named,
        group_names=tuple(each.name for each in given_as("group")),
        coords_names=tuple(each.name for each in given_as("coords")),
        event_labels=() if events is None else events.labels,
        censored_labels=() if events is None else events.others,
        rows=rows, rows_without_weight=without_weight,
        rows_without_target=without_target, rows_without_adjusters=without_adjusters, facts=(),
    )  # fmt: skip
    return replace(table, facts=(*source.facts, *_facts(table, outcome.note), *group_facts))


def _check_rows(count: int, fewest: int, what: str) -> None:
    if count < fewest:
        raise InputError(
            f"Too few rows: {what} a value in {counted(count, 'row')}, and at least {fewest} are "
            "needed."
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


def _read_leniently(
    source: Source, position: int, rows: NDArray[np.intp], options: ReadingOptions
) -> Variable:
    """Dropping a column is a way out of its errors."""
    try:
        return source.read(position, rows, Request(), options)
    except InputError:
        return source.read(position, rows, Request("categorical"), options)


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
    task = {"times": "time to an event", "counts": "a rate of counts"}.get(target.kind, task)
    facts = [f"The target is {table.target_name!r} (--target), and the task is {task} (--task)."]
    if target_note:
        facts.append(f"In the target: {target_note}")
    if table.rows_without_target:
        facts.append(f"Left out {counted(table.rows_without_target, 'row')} without a target.")
    if table.rows_without_weight:
        facts.append(f"Left out {counted(table.rows_without_weight, 'row')} with a weight of 0.")
    if incomplete := sum(column.missing > 0 for column in table.columns if not column.left_out):
        facts.append(
            f"Values are missing in {counted(incomplete, 'column')}; those rows are kept and "
            "used (--missing, --not-missing)."
        )
    return facts
