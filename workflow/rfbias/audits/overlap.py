"""Find the sets of columns that carry much the same information. The target plays no part."""

import math
from dataclasses import replace

import numpy as np

from rfbias.audits.found import Found
from rfbias.audits.inquiry import Inquiry
from rfbias.forest.columns import make_columns
from rfbias.measures.contingency import chi_squares
from rfbias.tables.canonical import in_order_of_content
from rfbias.tables.ranks import binned, mid_ranks
from rfbias.tables.sampling import simple_sample

SHARED_VARIANCE = 0.5
"""A rank correlation of about 0.7."""
CHANCE_OVERLAP = 0.01
NEAR_COPY = 0.95
BINS = 32
MOST_ROWS, FEWEST_ROWS = 20_000, 100
_ROWS_TIMES_PAIRS = 5e9
_BLOCK = 256


def find_sets(inquiry: Inquiry, found: Found, together: dict[str, list[str]]) -> Found:
    """`leader` is the first variable of each variable's set, or itself if it stands alone."""
    data = inquiry.dataset
    if data.rows > MOST_ROWS:
        return {"leader": _leaders(inquiry, together)}
    # Sets are formed greedily, so the variables' order must not come from the order of the rows.
    ordered = in_order_of_content(data)
    leaders = _leaders(
        replace(inquiry, dataset=ordered, columns=make_columns(ordered, "factor")), together
    )
    leader_of = dict(zip(ordered.names, leaders.tolist(), strict=True))
    first: dict[int, int] = {}
    return {
        "leader": np.array([first.setdefault(leader_of[n], at) for at, n in enumerate(data.names)])
    }


def _leaders(inquiry: Inquiry, together: dict[str, list[str]]) -> np.ndarray:
    position = {name: index for index, name in enumerate(inquiry.dataset.names)}
    leader = np.arange(inquiry.variables)
    free = np.ones(inquiry.variables, bool)
    for names in together.values():
        members = [position[name] for name in names]
        leader[members], free[members] = min(members), False

    free[[position[name] for name in inquiry.dataset.adjusted]] = False
    linked = _links(inquiry)
    for first in range(inquiry.variables):
        if not (free[first] and linked[first].any()):
            continue
        # Every member must overlap every other: a chain would join unrelated columns.
        member, candidates = first, free.copy()
        while True:
            candidates[member] = False
            if member == first or _holds_for_most_rows(inquiry, first, member):
                leader[member], free[member] = first, False
                candidates &= np.unpackbits(linked[member], count=len(free)).view(bool)
            if not candidates.any():
                break
            member = int(candidates.argmax())
    return leader


def _links(inquiry: Inquiry) -> np.ndarray:
    """Packed bits: which later variables each variable overlaps."""
    count = inquiry.variables
    rows = int(np.clip(_ROWS_TIMES_PAIRS / count**2, FEWEST_ROWS, MOST_ROWS))
    dataset = simple_sample(inquiry.grouped, rows)
    columns = inquiry.columns if rows >= inquiry.dataset.rows else make_columns(dataset, "factor")
    sample = replace(inquiry, dataset=dataset, columns=columns)
    categorical = np.array(dataset.kinds) == "categorical"
    missing = np.isnan(dataset.values)
    ranks = np.array([_unit_ranks(*pair) for pair in zip(columns.codes, missing, strict=True)])
    bins = columns.codes
    if categorical.any():
        bins = np.array([_levels_or_bins(sample, index) for index in range(count)], np.uint32)

    independent_rows = dataset.rows if dataset.groups is None else dataset.groups.max() + 1
    by_chance = 2 * math.log(count**2 / CHANCE_OVERLAP) / independent_rows
    threshold = min(max(-math.expm1(-by_chance), SHARED_VARIANCE), NEAR_COPY)
    linked = np.empty((count, math.ceil(count / 8)), np.uint8)
    for start in range(0, count, _BLOCK):
        block, later = slice(start, start + _BLOCK), slice(start, None)
        shared = np.zeros((len(ranks[block]), count), np.float32)
        shared[:, later] = (ranks[block] @ ranks[later].T) ** 2
        if categorical[later].any():
            by_levels = categorical[block, None] | categorical[later]
            shared[:, later][by_levels] = _shared_levels(bins[later], len(shared))[by_levels]
        shared[:, block] = np.triu(shared[:, block], 1)
        linked[block] = np.packbits(shared >= threshold, axis=1)
    return linked


def _holds_for_most_rows(inquiry: Inquiry, *pair: int) -> bool:
    """Chi-square is impressed by one rare level in common, such as "unknown"; this is not."""
    if all(inquiry.dataset.kinds[variable] != "categorical" for variable in pair):
        return True
    first, second = (_levels_or_bins(inquiry, variable).astype(np.int64) for variable in pair)
    return min(_explained(first, second), _explained(second, first)) >= SHARED_VARIANCE


def _explained(by: np.ndarray, of: np.ndarray) -> float:
    """Goodman and Kruskal's tau: the share of one variable's impurity that another removes."""
    width = of.max() + 1
    cells, counts = np.unique(by * width + of, return_counts=True)
    unaided = (np.bincount(of) ** 2).sum() / len(of)
    return ((counts**2 / np.bincount(by)[cells // width]).sum() - unaided) / (len(of) - unaided)


def _levels_or_bins(inquiry: Inquiry, variable: int) -> np.ndarray:
    codes, column = inquiry.columns.codes[variable], inquiry.columns.info[variable]
    if inquiry.dataset.kinds[variable] == "categorical":
        return codes
    return binned(codes, column["has_missing"], BINS)


def _unit_ranks(codes: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Centred ranks of length 1, so that a dot product is Spearman's correlation."""
    ranks = np.zeros(len(codes), np.float32)
    ranks[~missing] = mid_ranks(codes[~missing]) - 0.5
    return ranks / max(float(np.linalg.norm(ranks)), 1e-9)


def _shared_levels(codes: np.ndarray, leading: int) -> np.ndarray:
    """Chi-square beyond chance, as a share of what it would be if each decided the other."""
    freedom = codes.max(axis=1).astype(float)
    by_chance = np.outer(freedom[:leading], freedom)
    perfect = codes.shape[1] * np.maximum.outer(freedom[:leading], freedom)
    excess = chi_squares(codes, leading) - by_chance
    # Two columns of nearly one level a row agree by chance alone.
    return excess / np.maximum(perfect - by_chance, perfect / 2 + 1)
