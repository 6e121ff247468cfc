"""Things to check before trusting an audit, each with the option to re-run with."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rfbias.audits.checks.check import Check, for_each
from rfbias.audits.checks.follow_up import censoring_check
from rfbias.audits.checks.leaks import identifier_check, leak_checks
from rfbias.audits.checks.read_depth import read_depth_check
from rfbias.audits.checks.study_design import design_checks
from rfbias.audits.verdicts import MATTERS
from rfbias.tables.table import Table

TINY_CLASS = 10


def things_to_check(table: Table, variables: pd.DataFrame, alone: pd.Series) -> list[Check]:
    confirmed = set(variables.index[variables["verdict"] == MATTERS])
    return [
        *censoring_check(table),
        *design_checks(table),
        *leak_checks(table, confirmed, alone),
        *read_depth_check(table),
        *identifier_check(table),
        *_tiny(table),
    ]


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
