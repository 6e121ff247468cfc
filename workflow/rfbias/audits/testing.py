"""The audit's tests. Where rows seem dependent, each is run with and without allowing for it."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtrc, chdtri

from rfbias.audits.found import Found, members_by_leader
from rfbias.audits.inquiry import Inquiry, in_groups
from rfbias.forest.columns import make_columns
from rfbias.inference.intervals import Estimate
from rfbias.inference.residual.adds import MOST_STAND_INS
from rfbias.inference.residual.answers import Answer, Team, ask
from rfbias.inference.sizes import most_tested_rows
from rfbias.inference.trial import Trial
from rfbias.storage.keys import load
from rfbias.tables.dataset import Dataset
from rfbias.tables.sampling import stratified_sample

IF_INDEPENDENT = "_if_independent"
STAND_INS = [f"stand_in_{place}" for place in range(MOST_STAND_INS)]
NOBODY = -1
_SHARE_OF_DEFLATED = 0.02


def questions(inquiry: Inquiry, found: Found) -> Found:
    sets, runs = list(members_by_leader(found["leader"]).values()), 1 + bool(inquiry.dependence)

    def test(dataset: Dataset) -> Found:
        answers = ask(dataset, sets, inquiry.threads, lambda share: inquiry.tick(share / runs))
        return _as_arrays(answers, inquiry.variables)

    return _both_ways(inquiry, test)


def _as_arrays(answers: dict[int, Answer], variables: int) -> Found:
    """For storage. Numbers that are lacking are NaN, and variables NOBODY."""
    shares = [*Estimate().as_columns("adds"), *Estimate().as_columns("joint_adds")]
    found = {
        name: np.full(variables, np.nan) for name in ("related_p", "adds_p", "joint_p", *shares)
    }
    found |= {
        name: np.full(variables, NOBODY) for name in ("partner", "strongest_mate", *STAND_INS)
    }
    found["in_model"], strongest = np.zeros(variables, bool), dict[Team, int]()
    for variable, answer in answers.items():
        own, joint, team = answer.addition, answer.joint, answer.team
        row = {"related_p": answer.related_p, "adds_p": own.p_value, "in_model": answer.is_in_model}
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

    def permuted(dataset: Dataset) -> Found:
        p_values, columns = np.full(inquiry.variables, np.nan), make_columns(dataset, "factor")
        trial = Trial(
            in_groups(dataset), columns, trees, most_refits, inquiry.seed, inquiry.threads
        )
        if chosen:
            p_values[chosen] = load(test).p_values(trial, [sets[first] for first in chosen])
        return {"p_of_leader": p_values}

    found = _both_ways(inquiry, permuted, ignores_weights=True)
    return {name: values[inquiry.span] for name, values in found.items()}


def _both_ways(
    inquiry: Inquiry, test: Callable[[Dataset], Found], ignores_weights: bool = False
) -> Found:
    most = most_tested_rows(inquiry.variables)
    found = plain = test(stratified_sample(inquiry.as_given, most, ignores_weights))
    if dependence := inquiry.dependence:
        allowed = test(stratified_sample(dependence.tested, most, ignores_weights))
        found = {name: np.where(dependence.affected, allowed[name], plain[name]) for name in plain}
        if "related_p" in plain:
            # A series has few stretches to count, too few to show even overwhelming evidence.
            deflated = chdtrc(1, chdtri(1, plain["related_p"]) / dependence.inflation)
            found["related_p"] = np.minimum(found["related_p"], deflated / _SHARE_OF_DEFLATED)
    return found | {name + IF_INDEPENDENT: plain[name] for name in plain if "_p" in f"_{name}"}
