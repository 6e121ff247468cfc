"""Things to check before trusting an audit, each with the option to re-run with."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rfbias.audits.checks.check import Check, for_each
from rfbias.audits.checks.follow_up import censoring_check
from rfbias.audits.checks.leaks import identifier_check, leak_checks
from rfbias.audits.checks.read_depth import read_depth_check
from rfbias.audits.verdicts import MATTERS
from rfbias.inference.dependence.finding import Dependence
from rfbias.spelling import option
from rfbias.tables.table import Table

TINY_CLASS = 10


def things_to_check(table: Table, variables: pd.DataFrame, alone: pd.Series) -> list[Check]:
    confirmed = set(variables.index[variables["verdict"] == MATTERS])
    return [
        *censoring_check(table),
        *leak_checks(table, confirmed, alone),
        *read_depth_check(table),
        *identifier_check(table),
        *_tiny(table),
    ]


def dependence_check(dependence: Dependence) -> Check:
    column, data = dependence.column, dependence.allowed
    groups = 0 if data.groups is None else int(data.groups.max()) + 1
    message, settled_by = {
        "copies": (
            f"{data.rows - groups:,} of the {data.rows:,} rows are copies of others, far more than "
            "chance explains, as after oversampling. Each row and its copies were counted as one; "
            "if you can, audit the table as it was before.",
            "",
        ),
        "subjects": (
            f"{column!r} seems to name {groups:,} subjects, sites or periods whose rows "
            "resemble each other, so each was counted as one.",
            option("group", column),
        ),
        "series": (
            f"The rows resemble their neighbours {f'by {column!r}' if column else 'in the file'}, "
            "as in a series, so each was judged given the ones before it.",
            option("time", column or "rows"),
        ),
    }[dependence.kind]
    return Check("Dependent rows", message, settled_by, "--independent")


def _tiny(table: Table) -> Iterator[Check]:
    if table.dataset.target.kind != "classes":
        return
    counts = np.bincount(table.dataset.target.labels)
    tiny = {table.class_labels[code]: counts[code] for code in np.flatnonzero(counts < TINY_CLASS)}
    if not tiny:
        return
    sizes = ", ".join(f"{label!r} ({count})" for label, count in list(tiny.items())[:10])
    message = f"These classes have under {TINY_CLASS} rows, too few to learn much about: {sizes}."
    if len(counts) - len(tiny) < 2:
        yield Check("Tiny classes", f"{message} Only more rows will help.", "")
    else:
        leave_out = for_each("missing", (f"{table.target_name}={label}" for label in tiny))
        yield Check("Tiny classes", f"{message} Merge them, or leave their rows out.", leave_out)
