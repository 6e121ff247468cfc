"""The audit's tests. Where rows seem dependent, each is run with and without allowing for it."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtrc, chdtri

from rfbias.audits.canonical import Found, members_by_leader
from rfbias.audits.inquiry import Inquiry, in_groups
from rfbias.forest.columns import make_columns
from rfbias.inference.residual.questions import ask
from rfbias.inference.sizes import most_tested_rows
from rfbias.inference.trial import Trial
from rfbias.storage.keys import load
from rfbias.tables.dataset import Dataset
from rfbias.tables.sampling import stratified_sample

IF_INDEPENDENT = "_if_independent"
_SHARE_OF_DEFLATED = 0.02


def questions(inquiry: Inquiry, found: Found) -> Found:
    sets, runs = list(members_by_leader(found["leader"]).values()), 1 + bool(inquiry.dependence)

    def test(dataset: Dataset) -> Found:
        return ask(dataset, sets, inquiry.threads, lambda share: inquiry.tick(share / runs))

    return _both_ways(inquiry, test)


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
