"""The audit's two importances: Gini, and the score."""

import math

import numpy as np

from rfbias.audits.found import Found, members_by_leader
from rfbias.audits.inquiry import Inquiry
from rfbias.forest.settings import ForestSettings
from rfbias.inference.sizes import most_forest_rows
from rfbias.measures import impurity
from rfbias.measures.score import weigh_evidence
from rfbias.streams import stream
from rfbias.threads import in_order

SHUFFLED_FORESTS, SHUFFLED_TREE_SHARE = 8, 1 / 16
_STEADY_ROWS = 100_000
"""Past this many, the Gini of noise is so alike in all trees that fewer do."""


def gini(inquiry: Inquiry, found: Found, trees: int) -> Found:
    """Gini as R reports it, and what each column gets once shuffled: what it earns for nothing."""

    def gini_of(codes: np.ndarray, trees: int, threads: int) -> np.ndarray:
        columns, settings = inquiry.columns._replace(codes=codes), ForestSettings(trees=trees)
        return impurity.gini(inquiry.dataset, columns, settings, inquiry.seed, threads)

    forests = min(SHUFFLED_FORESTS, inquiry.variables)
    few = math.ceil(trees * SHUFFLED_TREE_SHARE * min(_STEADY_ROWS / inquiry.dataset.rows, 1))
    # A forest of few trees has too few batches to keep the threads busy.
    at_once = min(inquiry.threads, forests)

    def shuffled(first: int) -> np.ndarray:
        chosen, codes = slice(first, None, forests), inquiry.columns.codes.copy()
        codes[chosen] = stream(inquiry.seed, "shuffled gini", first).permuted(codes[chosen], axis=1)
        return gini_of(codes, few, inquiry.threads // at_once)[chosen]

    when_shuffled = np.empty(inquiry.variables)
    for first, values in enumerate(in_order(shuffled, range(forests), at_once)):
        when_shuffled[first::forests] = values
    as_given = gini_of(inquiry.columns.codes, trees, inquiry.threads)
    return {"gini": as_given, "gini_shuffled": when_shuffled}


def scores(inquiry: Inquiry, found: Found, trees: int) -> Found:
    inquiry = inquiry.sampled(most_forest_rows(inquiry.dataset.target.classes), is_weighted=False)
    evidence = weigh_evidence(
        inquiry.grouped, inquiry.columns, trees, inquiry.seed, inquiry.threads
    )
    joint = np.full(inquiry.variables, np.nan)
    for members in members_by_leader(found["leader"]).values():
        if len(members) > 1:
            joint[members] = evidence.joint_score(members)
    return {"score": evidence.scores(), "joint_score": joint}
