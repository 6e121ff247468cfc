"""The one way from Python's X and y to an audit's findings, for `audit` and `Selector` alike."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rfbias.audits.checks.follow_up import refuse_unsettled_follow_up
from rfbias.audits.config import AnalysisOptions, parse_arguments
from rfbias.audits.found import Found
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.outline import exact_sets
from rfbias.audits.run import run_stages
from rfbias.audits.structure import with_structure
from rfbias.spelling import in_python
from rfbias.tables.events import split_survival
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import table_from_frame
from rfbias.tables.reading.limits import MIN_ROWS
from rfbias.tables.study_design import DESIGN_ROLES
from rfbias.tables.table import Table

_PER_ROW = ("event", "time", "coords", *DESIGN_ROLES)
"""The arguments that take values for each row, or else name columns."""


class Findings(NamedTuple):
    table: Table
    inquiry: Inquiry
    found: Found
    options: AnalysisOptions
    reading: ReadingOptions


def examine(
    X: Any,
    y: Any,
    groups: Any,
    arguments: dict[str, Any],
    stages: Iterable[str] = (),
    fewest_rows: int = MIN_ROWS,
) -> Findings:
    """`arguments` are the other ones of `rfbias.audit`. By default all the stages are run."""
    y, event = split_survival(y, arguments.get("event"))
    raw = {key: value for key, value in (arguments | {"event": event}).items() if value is not None}
    per_row = {key: raw.pop(key) for key in _PER_ROW if not _is_by_name(key, raw.get(key, ""))}
    given = parse_arguments(raw)
    given.check_test(per_row)
    table = table_from_frame(X, y, given.reading, groups, fewest_rows, **per_row)
    refuse_unsettled_follow_up(table, given.task)
    table = _respelt(with_structure(table))
    options = given.analysis.model_copy(update={"together": exact_sets(given.together, table)})
    inquiry = Inquiry.of(table.dataset, given.seed, given.threads)
    return Findings(table, inquiry, run_stages(inquiry, options, stages), options, given.reading)


def _is_by_name(key: str, given: Any) -> bool:
    if key == "coords" and isinstance(given, list | tuple):
        return not any(map(np.ndim, given))
    return np.ndim(given) == 0


def _respelt(table: Table) -> Table:
    columns = tuple(
        replace(column, left_out=in_python(column.left_out), note=in_python(column.note))
        for column in table.columns
    )
    return replace(table, columns=columns, facts=tuple(map(in_python, table.facts)))
