"""Counts whose total differs with the target, as when one class was sequenced more deeply."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from rfbias.audits.checks.check import Check
from rfbias.phrases import quoted
from rfbias.tables.ranks import dense, mid_ranks
from rfbias.tables.table import Table

FEWEST_COUNTS = 20
LEAST_RATIO = 1.25
_LEAST_DEVIATE = 3.3
"""A p-value of 0.001."""
_SHARE_OF_COLUMNS, _SAME_RANKS = 0.8, 0.95


def read_depth_check(table: Table) -> Iterator[Check]:
    adjusted = table.dataset.adjusted
    counts = [
        values
        for column, values in table.used()
        if column.kind == "numeric" and column.name not in adjusted and not column.missing
        if values.min() >= 0 and not (values % 1).any()
    ]
    if len(counts) < max(FEWEST_COUNTS, _SHARE_OF_COLUMNS * len(table.dataset.names)):
        return
    # Reads vary more than a Poisson count does. Ratings and genotypes vary less.
    if np.mean([values.var() > values.mean() for values in counts]) < 0.5:
        return
    total = reduce(np.add, counts)  # np.sum would first copy the whole table
    ranks = mid_ranks(dense(total))
    held = (mid_ranks(dense(values)) for c, values in table.used() if c.name in adjusted)
    if not np.ptp(total) or any(np.corrcoef(ranks, each)[0, 1] > _SAME_RANKS for each in held):
        return
    for label, rows in _sides(table):
        own, others = np.median(total[rows]), np.median(total[~rows])
        deviate = np.corrcoef(ranks, rows)[0, 1] * len(rows) ** 0.5
        if own < LEAST_RATIO * others or deviate < _LEAST_DEVIATE:
            continue
        # A few abundant columns that really differ would move the total, but not the rest.
        if np.mean([values[rows].mean() > values[~rows].mean() for values in counts]) > 0.5:
            yield Check(
                "Unequal totals",
                f"{len(counts):,} columns look like counts, such as reads, and their total is "
                f"larger {label} (median {own:,.0f} against {others:,.0f}). Any of them may matter "
                "for that reason alone. If the total is only effort or depth, divide each row by "
                "it, or add it as a column and give that to --adjust.",
                "",
            )
            return


def _sides(table: Table) -> Iterator[tuple[str, np.ndarray]]:
    """Parts of the rows, each to be compared with the rest."""
    target, name = table.dataset.target, quoted(table.target_name)
    if target.has_classes:
        for code, label in enumerate(table.class_labels):
            yield f"where {name} is {quoted(label)}", target.values == code
        return
    middle, what = np.median(target.values), "the risk" if target.kind == "times" else name
    for side, rows in (("high", target.values > middle), ("low", target.values < middle)):
        if rows.any():
            yield f"where {what} is {side}", rows
