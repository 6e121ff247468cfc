"""The audit's tests. Where a verdict may hang on how the rows are taken, both ways are tried."""

from collections.abc import Callable, Collection

import numpy as np
from scipy.special import chdtrc, chdtri

from rfbias.audits.chosen import FLAGS, NEIGHBOURS, PAIRED, model_as_arrays
from rfbias.audits.found import NOBODY, Found, members_by_leader
from rfbias.audits.inquiry import Inquiry
from rfbias.forest.columns import make_columns
from rfbias.inference.combining import combined
from rfbias.inference.dependence.order import trusted_inflation
from rfbias.inference.intervals import Estimate
from rfbias.inference.residual.adds import MOST_STAND_INS
from rfbias.inference.residual.answers import Answer, Team, ask
from rfbias.inference.trial import Trial
from rfbias.storage.keys import load
from rfbias.tables.blocks import in_groups
from rfbias.tables.dataset import Dataset
from rfbias.tables.sampling import stratified_sample

IF_INDEPENDENT = "_if_independent"
STAND_INS = [f"stand_in_{place}" for place in range(MOST_STAND_INS)]
_P_VALUES = {"related_p", "adds_p", "joint_p", "p_of_leader"}
FEWEST_EFFECTIVE_ROWS = 10
"""With fewer, a column's lack of evidence says nothing."""


def questions(inquiry: Inquiry, found: Found, is_thorough: bool) -> Found:
    """Unless it `is_thorough` there are no verdicts, only what shares and effects need."""
    data, sets = inquiry.dataset, list(members_by_leader(found["leader"]).values())
    runs = 1 if data.without_file_order is data else 2

    def test(dataset: Dataset, only: Collection[str] = ()) -> Found:
        sample = stratified_sample(dataset, inquiry.tested_rows)
        answers = ask(
            sample, sets, inquiry.threads, lambda x: inquiry.tick(x / runs), only, is_thorough
        )
        return _as_arrays(answers, inquiry.variables) | model_as_arrays(answers, inquiry.variables)

    found = _with_file_order(data, test)
    found |= {f"sharing_p{end}": found[f"related_p{end}"].copy() for end in ("", IF_INDEPENDENT)}
    if not is_thorough:
        kept = ("sharing_p", "sharing_p" + IF_INDEPENDENT, "effective_rows")
        return {name: found[name] for name in (*kept, *FLAGS, *PAIRED, *NEIGHBOURS)}
    if (is_blind := found["effective_rows"] < FEWEST_EFFECTIVE_ROWS).any():
        plain = test(data.as_independent, {*np.compress(is_blind, data.names).tolist()})
        for name in ("related_p", "adds_p"):
            found[name + IF_INDEPENDENT][is_blind] = plain[name][is_blind]
    return found


def _as_arrays(answers: dict[int, Answer], variables: int) -> Found:
    """For storage. Numbers that are lacking are NaN, and variables NOBODY."""
    shares = [*Estimate().as_columns("adds"), *Estimate().as_columns("joint_adds")]
    numbers = ("related_p", "adds_p", "joint_p", "effective_rows", *shares)
    found = {name: np.full(variables, np.nan) for name in numbers}
    found |= {
        name: np.full(variables, NOBODY) for name in ("partner", "strongest_mate", *STAND_INS)
    }
    strongest = dict[Team, int]()
    for variable, answer in answers.items():
        own, joint, team = answer.addition, answer.joint, answer.team
        row = {"related_p": answer.related_p, "adds_p": own.p_value}
        row["effective_rows"] = answer.effective_rows
        row |= own.share.as_columns("adds") | dict(zip(STAND_INS, own.stand_ins, strict=False))
        row |= {} if own.partner is None else {"partner": own.partner}
        if joint is not None:
            if team not in strongest:
                tested = (member for member in team if member in answers)
                strongest[team] = min(tested, key=lambda v: answers[v].addition.p_value)
            row |= {"joint_p": joint.p_value, "strongest_mate": strongest[team]}
            row |= joint.share.as_columns("joint_adds")
        for name, value in row.items():
            found[name][variable] = value
    return found


def permutations(inquiry: Inquiry, found: Found, test: str, trees: int, most_refits: int) -> Found:
    """For each variable of the span: the p-value of the set that it leads, else NaN."""
    sets = members_by_leader(found["leader"])
    chosen = [first for first in sets if first in inquiry.span]

    def permuted(whole: Dataset) -> Found:
        dataset = stratified_sample(whole, inquiry.tested_rows, by_target_alone=True)
        p_values, columns = np.full(inquiry.variables, np.nan), make_columns(dataset, "factor")
        trial = Trial(
            in_groups(dataset), columns, trees, most_refits, inquiry.seed, inquiry.threads
        )
        if chosen:
            p_values[chosen] = load(test).p_values(trial, [sets[first] for first in chosen])
        return {"p_of_leader": p_values}

    found = _with_file_order(inquiry.dataset, permuted)
    return {name: values[inquiry.span] for name, values in found.items()}


def _with_file_order(dataset: Dataset, test: Callable[[Dataset], Found]) -> Found:
    """A file may be sorted by an outcome, and allowing for that would hold the outcome fixed.

    So a column is judged without the order too, as far as its own memory allows.
    """
    found = plain = test(dataset.without_file_order)
    if dataset.without_file_order is not dataset:
        factor, in_series = trusted_inflation(dataset), test(dataset)
        found = {name: np.where(factor > 1, in_series[name], plain[name]) for name in plain}
        for name in plain.keys() & _P_VALUES:
            deflated = chdtrc(1, chdtri(1, plain[name]) / factor)
            for at in np.flatnonzero((factor > 1) & (factor < np.inf)):
                if not np.isnan(both := [deflated[at], in_series[name][at]]).any():
                    found[name][at] = combined(both)
    return found | {
        name + IF_INDEPENDENT: plain[name].copy() for name in plain if name in _P_VALUES
    }
