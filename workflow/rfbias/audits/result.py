"""A finished audit."""

from dataclasses import dataclass

import pandas as pd

from rfbias.audits.canonical import Found
from rfbias.audits.checks import Check, dependence_check, things_to_check
from rfbias.audits.config import AnalysisOptions
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.verdicts import variables_table
from rfbias.inference.intervals import Estimate
from rfbias.tables.table import Table


@dataclass(frozen=True, repr=False)
class Audit:
    variables: pd.DataFrame
    """A row per column: its score, p-values and verdicts."""
    skill: Estimate
    """The share of the no-information error that the forest removes out of bag; for times, its
    concordance."""
    checks: list[Check]
    noise_score: float
    """The score that noise exceeds one time in twenty."""
    table: Table
    options: AnalysisOptions
    dependence: Check | None
    """What was found and allowed for, if the rows seem to depend on each other."""
    enough: list[str]
    """The columns of the tests' model of the target: given them, the rest say little more."""

    def __repr__(self) -> str:
        return repr(self.variables[["score", "p_adjusted", "verdict", "adds", "adds_verdict"]])


def conclude(table: Table, inquiry: Inquiry, found: Found, options: AnalysisOptions) -> Audit:
    names, shared = inquiry.as_given.names, {name: values[0] for name, values in found.items()}
    dependence = dependence_check(inquiry.dependence) if inquiry.dependence else None
    doubt = f"Confirmed only if the rows are independent. {dependence.advice}" if dependence else ""
    variables = variables_table(table, names, found, options, doubt)
    checks = things_to_check(table, variables, pd.Series(found["alone"], names))
    skill = Estimate(*map(float, Estimate.from_columns(shared, "skill")))
    checks = [dependence, *checks] if dependence else checks
    enough = [
        name for name, held in zip(names, found.get("in_model", []), strict=False) if held == 1
    ]
    return Audit(
        variables, skill, checks, float(shared["noise_score"]), table, options, dependence, enough
    )
