"""A finished audit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from rfbias.audits.checks import things_to_check
from rfbias.audits.checks.check import Check
from rfbias.audits.checks.dependent_rows import dependence_check, doubt
from rfbias.audits.config import AnalysisOptions
from rfbias.audits.effects import SUMMARY_COLUMNS, estimate_effects
from rfbias.audits.found import NOBODY, Found
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.prediction import held_out
from rfbias.audits.verdicts import variables_table
from rfbias.inference.effects.estimation import Fitting
from rfbias.inference.intervals import Estimate
from rfbias.spelling import as_arguments, errors_in_python, in_python
from rfbias.storage.keys import load
from rfbias.storage.versions import versions
from rfbias.tables.options import ReadingOptions
from rfbias.tables.table import Table
from rfbias.validation import validate

_WORDS = ("direction", "effect_of")


@dataclass(frozen=True, repr=False)
class Audit:
    variables: pd.DataFrame
    """A row per column: its share, effect, p-values and verdicts."""
    skill: Estimate
    """The share of the no-information error that is removed on held-out rows; for times, the
    concordance."""
    checks: list[Check]
    table: Table
    options: AnalysisOptions
    dependence: Check | None
    """What was found and allowed for, if the rows seem to depend on each other."""
    enough: list[str]
    """The columns of the tests' model of the target: given them, the rest say little more."""
    auc: Estimate
    effects: pd.DataFrame
    """Every level's contrast and every curve, given the other columns and alone."""
    effects_fitting: Fitting
    reading: ReadingOptions
    tested_rows: int
    model_measure: str
    """The kind of importance that the user's model gave, if there is one."""
    spelt: Callable[[str], str]
    """From the command's options to what this user would type."""
    skills_for: dict[str, tuple[Estimate, Estimate]]
    """The skill and the AUC, by what is held out. `skill` and `auc` are the first."""

    # The report's modules are named, not imported: they import this one, and load matplotlib.

    @property
    def partners(self) -> dict[str, str]:
        """For a column that acts together with another, the other."""
        return {name: other for name, other in self.variables["partner"].items() if other}

    @property
    def has_model(self) -> bool:
        return bool(self.model_measure)

    @property
    def settings(self) -> dict[str, Any]:
        """The options, with the number of trees that was used."""
        trees = self.options.trees_for(self.table.dataset.rows)
        return self.options.model_dump() | {"trees": trees}

    @property
    def skills(self) -> dict[str, Estimate]:
        """On held-out rows, under their usual names, each with a 95% interval.

        Where rows depend on each other, names such as "AUC for new subjects" follow.
        """
        found = self.skills_on(next(iter(self.skills_for)))
        for new in self.skills_for if len(self.skills_for) > 1 else ():
            found |= {f"{name} for new {new}": each for name, each in self.skills_on(new).items()}
        return found

    def skills_on(self, new: str) -> dict[str, Estimate]:
        (skill, auc), target = self.skills_for[new], self.table.dataset.target
        if target.has_classes:
            return {"Brier skill": skill, "AUC": auc}
        return {"concordance" if target.kind == "times" else "R\N{SUPERSCRIPT TWO}": skill}

    @property
    def methods(self) -> str:
        """A paragraph for a paper, and its references."""
        text = load("rfbias.audits.report.methods:paragraph")(self, versions())
        return "\n\n".join([text, *load("rfbias.audits.report.references:references")(text)])

    def plot(
        self, figure: Literal["adds", "importance", "effects"] | None = None, titles: bool = True
    ) -> Figure:
        """A new matplotlib figure to change or save. By default, Gini beside the share."""
        return load("rfbias.audits.report.figures:draw")(
            self, figure or self.options.figures[0], titles
        )[0]

    def save(
        self,
        folder: str | Path,
        *,
        figure_format: Literal["png", "svg", "pdf"] = "png",
        titles: bool = True,
        overwrite: bool = False,
    ) -> None:
        """Write the folder that the command writes. `overwrite` replaces another audit there."""
        looks = {"figure_format": figure_format, "no_titles": not titles}
        options = validate(AnalysisOptions, self.options.model_dump() | looks, noun="argument")
        audit = replace(self, options=options)
        with errors_in_python():
            load("rfbias.audits.publish:save")(audit, Path(folder), overwrite)

    def __repr__(self) -> str:
        return load("rfbias.audits.report.terminal:summary")(self)

    def _repr_html_(self) -> str:
        return load("rfbias.audits.report.page:render_for_notebook")(self)


def conclude(
    table: Table,
    inquiry: Inquiry,
    found: Found,
    options: AnalysisOptions,
    reading: ReadingOptions,
    judged: tuple[str, pd.DataFrame] | None = None,
    is_from_python: bool = False,
) -> Audit:
    """`judged` has the kind of importance that the user's model gives, and its values."""
    measure, importances = judged or ("", None)
    spelt: Callable[[str], str] = as_arguments if is_from_python else str

    def worded(check: Check) -> Check:
        message = in_python(check.message) if is_from_python else check.message
        return replace(check, message=message, spelt=spelt)

    names, shared = inquiry.dataset.names, {name: values[0] for name, values in found.items()}
    dependence = worded(check) if (check := dependence_check(table.dataset)) else None
    note = doubt(table.dataset, dependence)
    variables = variables_table(table, names, found, options, note, importances)
    checks = list(map(worded, things_to_check(table, variables, pd.Series(found["alone"], names))))
    model = pd.DataFrame(found, names).reindex(columns=["in_model", "partner", "score"])
    enough = model[model["in_model"] == 1]["score"].sort_values(ascending=False).index.tolist()
    partners = {name: names[int(at)] for name, at in model["partner"].items() if at > NOBODY}
    variables["partner"] = [partners.get(name, "") for name in variables.index]
    effects = estimate_effects(table, names, found, variables, inquiry.threads)
    variables[SUMMARY_COLUMNS] = effects.summary
    variables["effect_kind"] = np.where(variables.index.isin(names), effects.kind, "")
    variables = variables.astype(dict.fromkeys(_WORDS, "str")).fillna(dict.fromkeys(_WORDS, ""))
    variables = variables.astype(dict.fromkeys(Estimate().as_columns("effect"), float))
    skill, auc, *other = (
        Estimate(*map(float, Estimate.from_columns(shared, n)))
        for n in ("skill", "auc", "other_skill", "other_auc")
    )
    skills_for = dict(
        zip(held_out(table.dataset), [(skill, auc), (other[0], other[1])], strict=False)
    )
    checks = [dependence, *checks] if dependence else checks
    return Audit(
        variables, skill, checks, table, options, dependence, enough, auc,
        effects.contrasts, effects.fitting, reading, inquiry.tested_rows, measure, spelt,
        skills_for,
    )  # fmt: skip
