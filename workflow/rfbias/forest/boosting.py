"""Stochastic gradient boosting of squared error (Friedman 2002), on the forest's own trees.

Several folds are boosted side by side, and stop together once their held-out error stops falling.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rfbias.forest.arrays import Codes, Floats, Indices, Records, Rows, Words
from rfbias.forest.columns import Columns
from rfbias.forest.grower import Grown, grow_trees
from rfbias.forest.machine.bits import choose, signed, unsigned
from rfbias.forest.machine.compiled import inline, kernel
from rfbias.forest.nodes import NODE, goes_left
from rfbias.forest.routing import find_leaves
from rfbias.forest.splitter import Growth
from rfbias.forest.target import LEAST_SHIFT, PackedTarget
from rfbias.forest.workspace import allocate, allocate_wide
from rfbias.streams import stream

MIN_LEAF = 5
LEAF_PENALTY = 3
"""Added to a leaf's rows, as XGBoost's lambda is (Chen and Guestrin 2016)."""
LEAST_GAIN = 2
"""In rows' worth of squared error: Akaike's price of one parameter."""
DRAWN_SHARE, MOST_DRAWN_ROWS = 0.6, 4000


class Boosting(NamedTuple):
    depth: int
    rate: float
    most_rounds: int
    patience: int
    """Rounds without a new least error before it stops."""
    mtry: int


@dataclass(frozen=True)
class Boosted:
    guess: np.ndarray
    """Each row's, from the fold that holds it out."""
    by_fold: np.ndarray
    """Folds by rows: each fold's guess of every row."""
    parts: dict[int, np.ndarray]
    """By variable: the guess, less what it is when that value comes from other rows."""


def boost(
    columns: list[Columns],
    values: np.ndarray,
    fold_of_row: np.ndarray,
    trains: np.ndarray,
    settings: Boosting,
    with_parts: bool = False,
) -> Boosted:
    """Each fold has its own `columns`. `trains` is folds by rows: if it learns from the row."""
    rows, draws, folds = len(values), stream(0, "boosting"), _Folds(columns, trains, settings)
    own_fold, held_out = (
        fold_of_row * rows + np.arange(rows),
        fold_of_row == np.arange(len(trains))[:, None],
    )
    # Guesses are summed apart: the rounding in values - left would give each row's own value away.
    guesses = np.array([np.full(rows, values[train].mean()) for train in trains])
    left, best, unsettled = values - guesses, guesses.take(own_fold), []
    least, by_fold = _squared_error(values, best), guesses.copy()
    parts: dict[int, np.ndarray] = {}
    for round_ in range(settings.most_rounds):
        is_drawn = draws.random(rows, np.float32) < min(DRAWN_SHARE, MOST_DRAWN_ROWS / rows)
        unsettled += [
            folds.step(fold, round_, is_drawn, left[fold], guesses[fold])
            for fold in range(len(trains))
        ]
        guess = guesses.take(own_fold)
        if (error := _squared_error(values, guess)) < (1 - LEAST_GAIN / rows) * least:
            for tree in unsettled if with_parts else []:
                own_rows = np.flatnonzero(held_out[tree.fold])
                tree.add_parts(columns[tree.fold].codes, own_rows, draws, parts)
            best, least, by_fold, unsettled = guess, error, guesses.copy(), []
        elif len(unsettled) >= settings.patience * len(trains):
            break
    return Boosted(best, by_fold, parts)


def _squared_error(values: np.ndarray, guess: np.ndarray) -> float:
    errors = values - guess
    return float(errors @ errors)


class _Tree(NamedTuple):
    fold: int
    nodes: np.ndarray
    tables: np.ndarray
    steps: np.ndarray
    """By node: what a leaf adds to the guess."""

    def add_parts(
        self, codes: np.ndarray, rows: np.ndarray, draws: np.random.Generator,
        parts: dict[int, np.ndarray],
    ) -> None:  # fmt: skip
        donors = draws.integers(codes.shape[1], size=len(rows)).astype(np.uint32)
        variables = np.unique(self.nodes["variable"][self.nodes["left"] > 0])
        changes = np.zeros((len(variables), len(rows)))
        places = variables.searchsorted(self.nodes["variable"])
        _exchange(self.nodes, self.tables, self.steps, codes, rows, donors, places, changes)
        for variable, change in zip(variables.tolist(), changes, strict=True):
            if variable not in parts:
                parts[variable] = np.zeros(codes.shape[1])
            parts[variable][rows] += change


class _Folds:
    """The memory that every tree reuses."""

    def __init__(self, columns: list[Columns], trains: np.ndarray, settings: Boosting) -> None:
        rows, mtry = trains.shape[1], min(settings.mtry, len(columns[0].info))
        self.columns, self.trains, self.rate = columns, trains, settings.rate
        self.shift = max(rows.bit_length(), LEAST_SHIFT)
        self.work, self.wide = list(map(allocate, columns)), allocate_wide(rows)
        self.growth = Growth(mtry, 1, 2 * MIN_LEAF - 1, MIN_LEAF, settings.depth, True)
        self.grown = Grown(
            np.empty(2 ** (settings.depth + 1), NODE),
            np.empty(2, np.uint32),
            np.empty(4 * (settings.depth + 1) * rows, np.int64),
            *np.empty((2, 1, rows), np.uint32),
        )

    def step(
        self, fold: int, round_: int, is_drawn: np.ndarray, left: np.ndarray, guess: np.ndarray
    ) -> _Tree:
        """Grow a tree on what is `left` of the target, and move its step from there to `guess`."""
        grown, train, columns = self.grown, self.trains[fold], self.columns[fold]
        np.logical_and(train, is_drawn, out=grown.weights[0], casting="unsafe")
        target = PackedTarget(left, self.shift, True, 1.0)
        grow_trees(
            fold, round_, columns, target, self.growth, grown, self.work[fold], self.wide, None
        )
        nodes = grown.nodes[: grown.roots[1]].copy()
        steps, sizes = np.zeros((2, len(nodes)))
        _take_step(
            find_leaves(columns.codes, grown)[0], train, self.rate, left, guess, steps, sizes
        )
        tables = grown.tables[
            : (nodes["table_start"] + nodes["table_size"])[nodes["left"] > 0].max(initial=0)
        ]
        return _Tree(fold, nodes, tables.copy(), steps)


@kernel
def _take_step(
    leaves: Indices,
    train: np.ndarray,
    rate: float,
    left: Floats,
    guess: Floats,
    steps: Floats,
    sizes: Floats,
) -> None:
    for row in range(len(left)):
        steps[leaves[row]] += train[row] * left[row]
        sizes[leaves[row]] += train[row]
    for node in range(len(steps)):
        steps[node] *= rate / (sizes[node] + LEAF_PENALTY)
    for row in range(len(left)):
        left[row] -= steps[leaves[row]]
        guess[row] += steps[leaves[row]]


@kernel
def _exchange(
    nodes: Records, tables: Words, steps: Floats, codes: Codes, rows: Words, donors: Rows,
    places: Words, changes: Floats,
) -> None:  # fmt: skip
    """What each row's step loses when one variable on its path takes its donor's value.

    `places` has each node's variable as a row of `changes`.
    """
    for at in range(len(rows)):
        row, donor = signed(rows[at]), signed(donors[at])
        index = own = _leaf(0, row, 0, row, nodes, codes, tables)
        # Upwards, so that a variable's highest split has the last word.
        while index:
            index = signed(nodes[index].parent)
            other = _leaf(index, row, signed(nodes[index].variable), donor, nodes, codes, tables)
            changes[places[index], at] = steps[own] - steps[other]


@inline
def _leaf(
    index: int, row: int, variable: int, donor: int, nodes: Records, codes: Codes, tables: Words
) -> int:
    while nodes[unsigned(index)].left:
        node = nodes[unsigned(index)]
        code = codes[node.variable, unsigned(choose(node.variable == variable, donor, row))]
        index = signed(node.left + 1 - goes_left(node, code, tables))
    return index
