"""From the target's column to what is predicted."""

from dataclasses import replace

import numpy as np

from rfbias.errors import InputError
from rfbias.phrases import counted, listed
from rfbias.spelling import in_quotes
from rfbias.tables.events import censored_target
from rfbias.tables.frames import Variable, encode_target
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.missing_codes import without_codes
from rfbias.tables.reading.source import Request, Source
from rfbias.tables.study_design import Declared, counted_target
from rfbias.tables.target import Target

MOST_GRADES, ROWS_PER_GRADE = 10, 4
_EMPTY_CLASS = "(empty)"


def read_outcome(
    source: Source, position: int, request: Request, options: ReadingOptions
) -> Variable:
    """For every row. Declaring the empty value not missing makes the gaps a class."""
    keeps_gaps = "" in options.not_missing
    options = options.model_copy(update={"not_missing": list(filter(None, options.not_missing))})
    request = replace(request, is_target=True)
    outcome = source.read(position, np.arange(source.rows), request, options)
    outcome = without_codes(outcome, source.names[position], options, is_target=True)
    if not keeps_gaps or (outcome.kind == "numeric" and outcome.levels > MOST_GRADES):
        return outcome
    outcome = outcome.as_levels()
    codes = np.nan_to_num(outcome.values, nan=len(outcome.labels))
    return Variable("categorical", codes, (*outcome.labels, _EMPTY_CLASS), note=outcome.note)


def as_target(
    outcome: Variable,
    name: str,
    task: str,
    events: np.ndarray | None,
    rows_without: int,
    design: dict[str, Declared],
) -> tuple[Variable, Target]:
    """`outcome` has the rows that are used. It comes back with the classes' labels, if any."""
    if "exposure" in design:
        return outcome, counted_target(outcome, name, design["exposure"])
    rows, has_classes = len(outcome.values), outcome.kind != "numeric" or task == "classification"
    if has_classes and outcome.levels > rows / 2:
        raise InputError(
            f"The target {name!r} has {outcome.levels:,} classes in {rows:,} rows, such as "
            f"{listed(outcome.as_levels().labels[:3])}: too few rows per class to learn from. "
            "Check --target; if these are numbers, use --numeric and --task regression."
        )
    if events is not None:
        return outcome, censored_target(outcome, events, name, design.get("entry"))
    if_constant = (
        f" It is empty in {counted(rows_without, 'row')}, and those were left out. If empty means "
        f"absent, keep them as a class with --not-missing {in_quotes(f'{name}=')}."
    )
    outcome = encode_target(outcome, task, name, if_constant if rows_without else "")
    is_few = outcome.levels <= min(MOST_GRADES, rows / ROWS_PER_GRADE)
    if is_few and outcome.kind == "numeric" and task == "auto":
        # Codes or a scale: as classes in order, either reading is served.
        outcome = replace(outcome.as_levels(), kind="ordered")
    in_order = outcome.kind == "ordered"
    return outcome, Target.of(outcome.values, len(outcome.categories), in_order)
