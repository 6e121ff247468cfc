"""A finished audit."""

from dataclasses import dataclass

import pandas as pd

from rfbias.audits.canonical import Found
from rfbias.audits.checks import Check, things_to_check
from rfbias.audits.config import AnalysisOptions
from rfbias.audits.verdicts import variables_table
from rfbias.inference.intervals import Estimate
from rfbias.tables.table import Table


@dataclass(frozen=True, repr=False)
class Audit:
    variables: pd.DataFrame
    """A row per column: its score, p-values and verdict."""
    skill: Estimate
    """The share of the no-information error that the forest removes out of bag."""
    checks: list[Check]
    noise_score: float
    """The score that noise exceeds one time in twenty."""
    table: Table
    options: AnalysisOptions

    def __repr__(self) -> str:
        return repr(self.variables[["kind", "levels", "gini", "score", "p_adjusted", "verdict"]])


def conclude(table: Table, names: tuple[str, ...], found: Found, options: AnalysisOptions) -> Audit:
    variables = variables_table(table, names, found, options)
    shared = {name: float(values[0]) for name, values in found.items()}
    skill = Estimate.from_columns(shared, "skill")
    checks = things_to_check(table, variables, pd.Series(found["alone"], names))
    return Audit(variables, skill, checks, shared["noise_score"], table, options)
