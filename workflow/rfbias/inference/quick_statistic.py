"""A single-pass statistic for one variable on its own, so that thousands of shuffles are cheap.

For levels without an order it is the target's sum of squares between the levels. For ordered
values it is the gain of a split, averaged over all cuts (an Anderson-Darling statistic), plus
that of missing against present. A numeric target enters by its ranks.
"""

import numpy as np

from rfbias.forest.arrays import Codes, Floats, Indices, Words
from rfbias.forest.columns import Columns, unordered_variables
from rfbias.forest.machine.compiled import inline, kernel
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import binned, dense, mid_ranks

BINS = 64
Outputs = tuple[Floats, Floats]  # each output's mean, and its weight in the trend


class QuickStatistic:
    def __init__(self, dataset: Dataset, columns: Columns, variables: np.ndarray) -> None:
        """Prepare the given variables, which later calls name by their position here."""
        self.unordered = unordered_variables(columns)[variables]
        self.has_missing = np.isnan(columns.values[variables, 0])
        self.codes = columns.codes[variables]
        for index in np.flatnonzero(~self.unordered):
            self.codes[index] = binned(self.codes[index], self.has_missing[index], BINS)
        self.levels = self.codes.max(axis=1).astype(np.int64) + 1
        target = dataset.target
        if target.classes > 2:
            self.labels, self.outcome = target.values.astype(np.uint32), np.ones(dataset.rows)
        else:
            self.labels = np.zeros(dataset.rows, np.uint32)
            self.outcome = mid_ranks(dense(target.values)) - 0.5
        self.means = np.bincount(self.labels, self.outcome) / dataset.rows
        self.trend = target.trend() if target.kind == "grades" else np.zeros(len(self.means))

    def __call__(self, chosen: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """Orders by chosen variables."""
        statistics = np.empty((len(orders), len(chosen)))
        sums = np.zeros((self.levels[chosen].max(), len(self.means) + 1))
        variables = (self.codes, self.levels, self.unordered, self.has_missing)
        target = (self.labels, self.outcome, (self.means, self.trend))
        _statistics(chosen, orders, variables, target, sums, statistics)
        return statistics


@kernel
def _statistics(
    chosen: Words, orders: np.ndarray, variables: tuple[Codes, Words, np.ndarray, np.ndarray],
    target: tuple[Indices, Floats, Outputs], sums: Floats, out: Floats,
) -> None:  # fmt: skip
    """sums[level] holds the level's row count, then its sum of each output."""
    all_codes, levels, unordered, has_missing = variables
    labels, outcome, outputs = target
    for index, variable in enumerate(chosen):
        codes, table = all_codes[variable], sums[: levels[variable]]
        for draw, order in enumerate(orders):
            for row in range(len(order)):
                code = codes[np.uint64(order[row])]
                table[code, 0] += 1
                table[code, labels[row] + 1] += outcome[row]
            if unordered[variable]:
                out[draw, index] = _between_levels(table, outputs)
            else:
                out[draw, index] = _over_cuts(table, outputs, has_missing[variable], len(order))
            for level in range(len(table)):
                for column in range(table.shape[1]):
                    table[level, column] = 0


@inline
def _between_levels(table: Floats, outputs: Outputs) -> float:
    total = 0.0
    for level in range(len(table)):
        total += _excess_squares(table, level, outputs) / max(table[level, 0], 1)
    # On this scale, variables that are tested together vary about equally under the null.
    return total / np.sqrt(len(table) - 1)


@inline
def _over_cuts(table: Floats, outputs: Outputs, has_missing: bool, rows: int) -> float:
    """Turns the table into running totals."""
    total, previous = 0.0, table[0, 0]
    for level in range(len(table) - 1):
        left, following = table[level, 0], table[level + 1, 0]
        share = 1.0 if has_missing and level == 0 else (previous + following) / (2 * rows)
        gain = _excess_squares(table, level, outputs) * rows / max(left * (rows - left), 1)
        total += share * gain
        previous = following
        for column in range(table.shape[1]):
            table[level + 1, column] += table[level, column]
    return total


@inline
def _excess_squares(table: Floats, level: int, outputs: Outputs) -> float:
    means, trend = outputs
    total = along_trend = 0.0
    for output in range(len(means)):
        excess = table[level, output + 1] - table[level, 0] * means[output]
        total, along_trend = total + excess**2, along_trend + trend[output] * excess
    return total + along_trend**2
