"""A forest that is grown a batch at a time, measured and forgotten, so trees cost no memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rfbias.forest.classes import Classes, class_workspace
from rfbias.forest.columns import Columns
from rfbias.forest.grower import Grown, Sampling, draw_samples, grow_trees
from rfbias.forest.nodes import NODE
from rfbias.forest.routing import find_leaves
from rfbias.forest.settings import ForestSettings
from rfbias.forest.splitter import Growth
from rfbias.forest.target import MOST_COPIES, prepare_target
from rfbias.forest.workspace import NARROW_CODES, Wide, Workspace, allocate, allocate_wide
from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.threads import in_order

Memory = tuple[Workspace, Wide | None, Classes | None]

ROWS_PER_BATCH, CELLS_PER_BATCH, MOST_TREES_PER_BATCH = 50_000, 2_000_000, 200
"""Summed over its trees. Cells are rows x mtry, so that threads get batches of like work."""


class Forest:
    """Everything that fixes the trees. The columns come apart, as tests swap them many times."""

    def __init__(
        self,
        dataset: Dataset,
        columns: int,
        settings: ForestSettings,
        seed: int,
        routed: bool = True,
    ) -> None:
        self.dataset, self.settings, self.trees = dataset, settings, settings.trees
        self.routed = routed
        keys = stream(seed, "forest").integers(2**63, size=3).tolist()
        self.sample_key, self.split_key, self.measure_key = keys
        groups = np.empty(0, np.uint32) if dataset.groups is None else dataset.groups
        sizes = np.bincount(groups)
        units = len(sizes) or dataset.rows
        draws = settings.draws_from(units)
        self.sampling = Sampling(groups.astype(np.uint32), units, draws, settings.replace)
        most_weight = min(draws * int(sizes.max(initial=1)), MOST_COPIES * dataset.rows)
        self.target = prepare_target(dataset.target, most_weight)
        self.case_weights = dataset.target.case_weights
        has_classes = dataset.target.has_classes
        node_size = settings.node_size_for(has_classes)
        self.growth = Growth(
            mtry=settings.mtry_for(columns, has_classes),
            leaf_rows=node_size if has_classes else 1,
            leaf_weight=max(0 if has_classes else node_size, 2 * settings.min_leaf - 1),
            min_leaf=settings.min_leaf,
            max_depth=settings.max_depth or 0,
            midpoints=routed,
        )

    def total(
        self, columns: Columns, measure: Callable[[Batch], list[np.ndarray]], threads: int = 1
    ) -> list[np.ndarray]:
        """Sum what `measure` finds in each batch. The order is fixed, whatever the threads."""
        rows = min(ROWS_PER_BATCH, CELLS_PER_BATCH // self.growth.mtry)
        size = min(max(rows // self.dataset.rows, 1), MOST_TREES_PER_BATCH)
        idle: list[Memory] = []

        def measure_batch(first: int) -> list[np.ndarray]:
            return measure(self.grow(columns, first, min(size, self.trees - first), idle))

        batches = in_order(measure_batch, range(0, self.trees, size), threads)
        totals = next(batches)
        for parts in batches:
            totals = [total + part for total, part in zip(totals, parts, strict=True)]
        return totals

    def sum_of(
        self, columns: Columns, measure: Callable[[Batch], np.ndarray], threads: int = 1
    ) -> np.ndarray:
        """`total` for a single quantity."""
        return self.total(columns, lambda batch: [measure(batch)], threads)[0]

    def grow(self, columns: Columns, first: int, count: int, idle: list[Memory]) -> Batch:
        """`idle` has the memory that earlier batches on these columns have left."""
        rows = self.dataset.rows
        try:
            work, wide, classes = memory = idle.pop()
        except IndexError:
            work, wide, classes = memory = self._allocate(columns)
        grown = Grown(
            nodes=np.empty(2 * rows * count, NODE),
            roots=np.empty(count + 1, np.uint32),
            tables=np.empty(8 * rows, np.int64),
            weights=np.empty((count, rows), np.uint32),
            rows=np.empty((count, rows), np.uint32),
        )
        draw_samples(self.sample_key, first, self.sampling, work.deck, grown.weights)
        is_drawn = grown.weights > 0
        if self.dataset.target.is_weighted_by_design:
            starts = stream(self.sample_key, "copies", first).random((count, 1))
            grown.weights[:] = _weighted_copies(grown.weights, self.case_weights, starts)
        while not grow_trees(
            self.split_key, first, columns, self.target, self.growth, grown, work, wide, classes
        ):
            grown = grown._replace(tables=np.empty(8 * len(grown.tables), np.int64))
        idle.append(memory)
        grown = grown._replace(nodes=grown.nodes[: grown.roots[-1]])
        leaves = find_leaves(columns.codes, grown) if self.routed else grown.rows[:, :0]
        return Batch(self, columns, grown, first, leaves, is_drawn)

    def _allocate(self, columns: Columns) -> Memory:
        rows, classes = self.dataset.rows, class_workspace(self.dataset.target)
        # All the codes count, so that forests on a few of a table's columns compile nothing new.
        most = max(columns.info["levels"].max(), columns.codes.max() + 1)
        wide = None if classes is None and most <= NARROW_CODES else allocate_wide(rows)
        return allocate(columns), wide, classes


@dataclass(frozen=True)
class Batch:
    forest: Forest
    columns: Columns
    grown: Grown
    first_tree: int
    leaves: np.ndarray
    """Trees by rows: the leaf that each row falls in, in-bag or not. Empty unless routed."""
    is_drawn: np.ndarray
    """Trees by rows. With case weights, a light row may be drawn and yet get no copy."""

    @cached_property
    def out_of_bag(self) -> np.ndarray:
        """Trees by rows: a row's case weight if the tree did not draw it, else 0."""
        return ~self.is_drawn * self.forest.case_weights

    def per_variable(self, per_node: np.ndarray) -> np.ndarray:
        """Sum a quantity that is zero in leaves over each variable's splits."""
        return np.bincount(self.grown.nodes["variable"], per_node, len(self.columns.codes))


def _weighted_copies(drawn: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each tree's draws, shared out again by weight in a systematic sample (Madow 1949).

    Drawing by weight at once, as ranger does, would leave heavy rows out of no tree's bag.
    """
    shares = (drawn * weights).cumsum(axis=1)
    ends = np.floor(shares / shares[:, -1:] * drawn.sum(axis=1, keepdims=True) + starts)
    return np.minimum(np.diff(ends, prepend=0), MOST_COPIES - 1)
