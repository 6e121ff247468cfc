"""Indicators that few rows have, or few lack. Those rows can be fewer to visit than a node's."""

from typing import NamedTuple

import numpy as np

from rfbias.forest.arrays import Codes, Records, Rows, Words
from rfbias.forest.columns import INDICATOR, Columns
from rfbias.forest.machine.bits import choose, unsigned
from rfbias.forest.machine.compiled import inline, kernel

_NOT_LISTED = 2**32 - 1
_FEWEST_ROWS = 32
"""In a node that is worth marking."""

LISTING = np.dtype([(field, np.uint32) for field in ("start", "count", "is_inside")])


class Rare(NamedTuple):
    listings: np.ndarray
    """A LISTING for each column: where the rows on its rarer side are, and which side that is."""
    rows: np.ndarray
    in_node: np.ndarray
    """Each row's word while its node is split, and else zero."""


def list_rare(columns: Columns, most_levels: int) -> Rare:
    info, (variables, rows) = columns.info, columns.codes.shape
    listings = np.zeros(len(info), LISTING)
    listings["count"] = _NOT_LISTED
    chosen = np.flatnonzero((info["kind"] == INDICATOR) & (info["levels"] <= most_levels))
    room = min(len(chosen) * (rows // 2), variables * rows) + 1
    listed = np.empty(room, np.uint32)
    _list(columns.codes, info, chosen, listings, listed)
    return Rare(listings, listed, np.zeros(rows, np.int64))


@kernel
def _list(codes: Codes, info: Records, chosen: Words, listings: Records, listed: Rows) -> None:
    end = 0
    for index in chosen:
        own, level, listing = codes[info[index].variable], info[index].level, listings[index]
        inside = 0
        for row in range(len(own)):
            inside += own[row] == level
        is_inside = 2 * inside < len(own)
        listing.start, listing.is_inside = end, is_inside
        for row in range(len(own)):
            listed[unsigned(end)] = row
            end += (own[row] == level) == is_inside
        listing.count = end - listing.start


@inline
def is_rare(index: int, rows: Rows, rare: Rare) -> bool:
    """A listed row costs about half as much as one of the node's."""
    return len(rows) > _FEWEST_ROWS and rare.listings[index].count < 2 * len(rows)


@inline
def mark_node(rows: Rows, words: Words, rare: Rare) -> None:
    for row in rows:
        rare.in_node[row] = words[row]


@inline
def unmark_node(rows: Rows, rare: Rare) -> None:
    for row in rows:
        rare.in_node[row] = 0


@inline
def sum_inside(index: int, total: int, rare: Rare) -> int:
    """The words of the marked node's rows that have this indicator's level."""
    listing, listed = rare.listings[index], 0
    for row in rare.rows[listing.start :][: listing.count]:
        listed += rare.in_node[row]
    return choose(listing.is_inside != 0, listed, total - listed)
