"""Rows that share more values than chance allows: a subject's traits, or a row imputed twice."""

import numpy as np
from scipy import sparse
from scipy.special import gammaln
lazy from scipy.sparse.csgraph import connected_components

from rfbias.inference.dependence.copies import FEWEST_COPIED
from rfbias.tables.blocks import are_few
from rfbias.tables.dataset import Dataset

MOST_COLUMNS, MOST_CHANCE = 20, 0.2
"""Those in which two rows are least likely to agree, and how likely that may be."""
FEWEST_SHARED = 3
SAME_THING = 0.9
"""A rank correlation from which two columns measure one thing, and so agree together."""


def near_copies(dataset: Dataset, ranks: np.ndarray) -> np.ndarray | None:
    """A code for each row, by Fellegi and Sunter's (1969) record linkage, without the target."""
    rows, chosen = dataset.rows, list[int]()
    chance = np.array([(np.bincount(codes) ** 2).sum() for codes in dataset.codes]) / rows**2
    repeats = (dataset.codes.max(axis=1) < rows * (1 - FEWEST_COPIED)) & (chance < MOST_CHANCE)
    for at in [at for at in np.argsort(chance, kind="stable") if repeats[at]][: 5 * MOST_COLUMNS]:
        if len(chosen) < MOST_COLUMNS and (abs(ranks[:, at] @ ranks[:, chosen]) < SAME_THING).all():
            chosen.append(at)
    if len(chosen) < FEWEST_SHARED:
        return None
    codes, is_present, links = dataset.codes[chosen], ~np.isnan(dataset.values[chosen]), []
    shares = np.array([np.bincount(each)[each] / rows for each in codes])
    for key in range(len(chosen)):
        # Rows that agree in most are neighbours once sorted, by whichever column first.
        order = np.lexsort(np.roll(codes, key, axis=0))
        first, second = order[:-1], order[1:]
        agree = (codes[:, first] == codes[:, second]) & is_present[:, first]
        surprise = -(np.log(shares[:, first]) * agree).sum(axis=0)
        # Chance has as many tries as there are pairs of rows, and sets of columns to agree in.
        count = agree.sum(axis=0)
        bar = (
            1.5 * np.log(rows)
            + gammaln(len(chosen) + 1)
            - gammaln(count + 1)
            - gammaln(len(chosen) - count + 1)
        )
        is_linked = (count >= FEWEST_SHARED) & (surprise > bar)
        links.append([first[is_linked], second[is_linked]])
    pairs = np.hstack(links)
    graph = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (rows, rows))
    count, groups = connected_components(graph, directed=False)
    return groups.astype(np.int64) if count <= rows / 1.2 and not are_few(groups) else None
