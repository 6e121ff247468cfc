"""Conditional permutation importance (Debeer & Strobl's permimp)."""

from functools import cache

import numpy as np
from scipy.special import chdtri

from rfbias.forest.arrays import Codes, Indices, Node, Records, Rows, Words
from rfbias.forest.criterion import clear
from rfbias.forest.forest import Batch
from rfbias.forest.machine.bits import bit_length, draw_card, lowest_bit, random_word, signed
from rfbias.forest.machine.compiled import inline, kernel
from rfbias.forest.nodes import EVERY_CODE
from rfbias.measures.compute import TreeMeasure
from rfbias.measures.contingency import chi_squares, group_rows
from rfbias.measures.permutation import error_rises, leaf_predictions

FEWEST_MOVABLE = 0.05
"""With a smaller share of rows that have a partner in their cell, any variable gets about 0."""


def conditional_donors(batch: Batch, tree: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The variables that a tree uses, and for each the out-of-bag rows' cells and donor rows."""
    grown = batch.grown
    nodes = grown.nodes[grown.roots[tree] : grown.roots[tree + 1]]
    unseen = grown.rows[tree, nodes["stop"][0] :]
    splits = nodes[nodes["left"] != 0]
    splits = splits[np.argsort(splits["variable"], kind="stable")]
    used = np.unique(splits["variable"])
    bins, cells, donors = np.zeros((3, len(used), len(unseen)), np.uint32)
    if bins.size:
        marks = np.empty(len(grown.rows[tree]) + 2, np.int64)
        slots = np.empty(2 << len(unseen).bit_length(), np.int64)
        _bin_by_cuts(splits, grown.tables, batch.columns.codes, unseen, marks, slots, bins)
        key = batch.forest.measure_key ^ batch.first_tree + tree + 1
        scratch = np.empty((2, len(unseen) + 1), np.uint32)
        related = _related(bins, batch.forest.settings.conditional_threshold)
        _permute_in_cells(key, bins, related, unseen, marks, slots, *scratch, cells, donors)
    return used, cells, donors


def conditional_rises(batch: Batch) -> np.ndarray:
    """For each variable: the rises, the rows that were to be permuted, and those that could be."""
    predictions = leaf_predictions(batch)
    totals = rises, permuted, movable = np.zeros((3, len(batch.columns.codes)))
    for tree in range(len(batch.grown.rows)):
        used, cells, donors = conditional_donors(batch, tree)
        offsets = np.zeros((1, len(rises)), np.uint32)
        offsets[0, used] = starts = np.arange(len(used)) * donors.shape[1]
        rises += error_rises(batch, range(tree, tree + 1), predictions, donors.ravel(), offsets)[0]
        places = cells + starts[:, None]
        permuted[used] += donors.shape[1]
        movable[used] += (np.bincount(places.ravel())[places] > 1).sum(axis=1)
    return totals


def mean_where_measured(totals: np.ndarray, trees: int) -> np.ndarray:
    rises, permuted, movable = totals
    return np.where(movable >= FEWEST_MOVABLE * permuted, rises / trees, np.nan)


conditional = TreeMeasure(conditional_rises, mean_where_measured)


def _related(bins: np.ndarray, threshold: float) -> np.ndarray:
    freedom = bins.max(axis=1).astype(np.int64)
    pairs = np.outer(freedom, freedom)
    distinct = np.unique(pairs)
    critical = np.array([_critical_value(degrees, threshold) for degrees in distinct.tolist()])
    related = chi_squares(bins, len(bins)) > critical[distinct.searchsorted(pairs)]
    return related | related.T


@cache
def _critical_value(degrees: int, threshold: float) -> float:
    return chdtri(degrees, threshold) if degrees else np.inf


@kernel
def _bin_by_cuts(
    splits: Records, tables: Words, codes: Codes, unseen: Rows, marks: Words, slots: Words,
    bins: Codes,
) -> None:  # fmt: skip
    """Every split adds a random word to the codes it sends left; equal sums travel together."""
    index = 0
    for own_bins in bins:
        variable = splits[index].variable
        top = 0
        for row in unseen:
            top = max(top, signed(codes[variable, row]))
        clear(marks[: top + 2])
        while index < len(splits) and splits[index].variable == variable:
            _mark_left(splits[index], tables, random_word(0, index), top, marks)
            index += 1
        for code in range(top):
            marks[code + 1] += marks[code]
        for position in range(len(unseen)):
            own_bins[position] = codes[variable, unseen[position]]
        _number_by_signature(own_bins, marks, slots)


@inline
def _mark_left(node: Node, tables: Words, word: int, top: int, steps: Words) -> None:
    """`steps` holds differences between neighbouring codes, so a range costs two additions."""
    if node.span != EVERY_CODE:
        _mark_range(signed(node.low), signed(node.low + node.span), word, top, steps)
    elif node.table_size == 0:
        _mark_bits(0, node.mask, word, top, steps)
    for slot in tables[node.table_start : node.table_start + node.table_size]:
        _mark_bits(32 * ((slot >> 32) - 1), slot & 0xFFFFFFFF, word, top, steps)


@inline
def _mark_bits(first: int, bits: int, word: int, top: int, steps: Words) -> None:
    while bits:
        code = first + lowest_bit(bits)
        _mark_range(code, code, word, top, steps)
        bits &= bits - 1


@inline
def _mark_range(low: int, high: int, word: int, top: int, steps: Words) -> None:
    steps[min(low, top + 1)] += word
    steps[min(high, top) + 1] -= word


@inline
def _number_by_signature(items: Indices, signatures: Words, slots: Words) -> None:
    """Replace each item by 0, 1, ..., the same number where signatures[item] is the same."""
    size = 2 << bit_length(len(items))
    for slot in range(size):
        slots[slot] = -1
    numbers = 0
    for position in range(len(items)):
        item = signed(items[position])
        slot = signatures[item] & size - 1
        while slots[slot] >= 0 and signatures[slots[slot] >> 32] != signatures[item]:
            slot = slot + 1 & size - 1
        if slots[slot] < 0:
            slots[slot] = item << 32 | numbers
            numbers += 1
        items[position] = slots[slot] & 0xFFFFFFFF


@kernel
def _permute_in_cells(
    key: int, bins: Codes, related: np.ndarray, unseen: Rows, signatures: Words, slots: Words,
    ends: Indices, order: Indices, cells: Indices, donors: Rows,
) -> None:  # fmt: skip
    count = len(unseen)
    for variable in range(len(bins)):
        for position in range(count):
            signatures[position], cells[variable, position] = 0, position
        for other in range(len(bins)):
            if related[variable, other]:
                for position in range(count):
                    signatures[position] += random_word(other << 32, bins[other, position])
        _number_by_signature(cells[variable], signatures, slots)
        group_rows(cells[variable], ends, order)
        own_key = random_word(key, variable)
        # Each row takes the next card of its cell's deck, which starts where the last cell ends.
        for cell in range(count):
            signatures[cell] = ends[cell - 1] if cell else 0
        for position in range(count):
            cell = cells[variable, position]
            donor = draw_card(order, signatures[cell], signed(ends[cell]), own_key)
            donors[variable, position] = unseen[np.uint64(donor)]
            signatures[cell] += 1
