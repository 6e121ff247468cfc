"""Rows that share more values than chance allows: a subject's traits, or a row imputed twice."""

import numpy as np
from scipy import sparse
from scipy.special import comb
lazy from scipy.sparse.csgraph import connected_components

from rfbias.inference.dependence.copies import FEWEST_COPIED
from rfbias.inference.dependence.subjects import FIXED_TRAITS, within_groups
from rfbias.tables.blocks import are_few
from rfbias.tables.dataset import Dataset, has_repeats

MOST_COLUMNS, MOST_CHANCE = 20, 0.2
"""Those in which two rows are least likely to agree, and how likely that may be."""
FEWEST_SHARED, PAIRS_POWER = 3, 1.5
"""With rows ** 2 pairs, that power lets chance link about the root of the rows."""
_PROBED_ROWS, _MOST_KEYS = 10_000, 5
SAME_THING = 0.9
"""A rank correlation from which two columns measure one thing, and so agree together."""


def near_copies(dataset: Dataset, ranks: np.ndarray) -> np.ndarray | None:
    """A code for each row, found without the target."""
    rows, chosen = dataset.rows, list[int]()
    chance = np.array([(np.bincount(codes) ** 2).sum() for codes in dataset.codes]) / rows**2
    repeats = (dataset.codes.max(axis=1) < rows * (1 - FEWEST_COPIED)) & (chance < MOST_CHANCE)
    for at in [at for at in np.argsort(chance, kind="stable") if repeats[at]][: 5 * MOST_COLUMNS]:
        if len(chosen) < MOST_COLUMNS and (abs(ranks[:, at] @ ranks[:, chosen]) < SAME_THING).all():
            chosen.append(at)
    if len(chosen) < FEWEST_SHARED:
        return None
    found = _linked_groups(dataset, chosen)
    for key in chosen[:_MOST_KEYS]:
        codes = dataset.codes[key].astype(np.int64)
        # Where one column's ties fix several others, they are a subject's, however common each is.
        is_other = abs(ranks[:, key] @ ranks) < SAME_THING
        is_candidate = has_repeats(codes) and not are_few(codes)
        if is_candidate and (within_groups(codes, ranks)[0] & is_other).sum() >= FIXED_TRAITS:
            return codes if found is None else min(codes, found, key=np.max)
    return found


def _linked_groups(dataset: Dataset, chosen: list[int]) -> np.ndarray | None:
    """By Fellegi and Sunter's (1969) record linkage, on the chosen variables."""
    rows, by_content = dataset.rows, np.lexsort(dataset.codes[chosen[::-1]])
    codes, links = dataset.codes[chosen].T[by_content], []
    surprises = np.array([np.log(rows / np.bincount(each))[each] for each in codes.T], np.float32).T
    surprises[np.isnan(dataset.values[chosen].T[by_content])] = 0
    # Chance has many pairs of rows to try, and many sets of columns to agree in.
    bars = PAIRS_POWER * np.log(rows) + np.log(comb(len(chosen), np.arange(len(chosen) + 1)))
    bars[:FEWEST_SHARED] = np.inf

    def linked(order: np.ndarray) -> np.ndarray:
        surprise = surprises[order[1:]] * (np.diff(codes[order], axis=0) == 0)
        is_linked = surprise.sum(axis=1) > bars[np.count_nonzero(surprise, axis=1)]
        return by_content[np.array([order[:-1][is_linked], order[1:][is_linked]])]

    for key in codes.T:
        # Rows that agree in much are neighbours once sorted, by whichever column first.
        order = np.argsort(key, kind="stable")
        probe = linked(order[max(rows - _PROBED_ROWS, 0) // 2 :][:_PROBED_ROWS])
        links.append(linked(order) if probe.size >= FEWEST_COPIED * _PROBED_ROWS else probe)
    pairs = np.hstack(links)
    graph = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (rows, rows))
    groups = connected_components(graph, directed=False)[1].astype(np.int64)
    return groups if has_repeats(groups) and not are_few(groups) else None
