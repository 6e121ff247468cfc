"""Chi-square statistics between coded variables, in time linear in the rows."""

import numpy as np

from rfbias.forest.arrays import Codes, Floats, Indices
from rfbias.forest.criterion import clear
from rfbias.forest.machine.bits import unsigned
from rfbias.forest.machine.compiled import inline, kernel


def chi_squares(codes: np.ndarray, leading: int) -> np.ndarray:
    """Pearson's statistic of each of the first `leading` variables against every later one.

    `codes` is variables by rows, each coded 0, 1, ... with no code unused.
    """
    rows = codes.shape[1]
    statistics = np.zeros((leading, len(codes)))
    counts = np.zeros((len(codes), int(codes.max()) + 1))
    scratch = np.zeros((3, rows + 1), np.uint32)
    _chi_squares(codes, counts, *scratch, statistics)
    return statistics


@inline
def group_rows(codes: Codes, ends: Indices, order: Indices) -> None:
    """Counting sort: afterwards the rows of code c end at order[ends[c] - 1]."""
    clear(ends[: len(codes) + 1])
    for code in codes:
        ends[code + 1] += 1
    for code in range(len(codes)):
        ends[code + 1] += ends[code]
    for row in range(len(codes)):
        order[ends[codes[row]]] = row
        ends[codes[row]] += 1


@kernel
def _chi_squares(
    codes: Codes, shares: Floats, ends: Indices, order: Indices, seen: Indices, out: Floats
) -> None:
    rows = codes.shape[1]
    for variable in range(len(codes)):
        for code in codes[variable]:
            shares[variable, code] += 1
        for code in range(shares.shape[1]):
            shares[variable, code] = 1 / shares[variable, code]
    for first in range(len(out)):
        group_rows(codes[first], ends, order)
        for second in range(first + 1, len(codes)):
            # The sum of count**2 / (row total * column total), as 1 + 3 + 5 + ... in each cell.
            total, start, level = 0.0, 0, 0
            while start < rows:
                members, within = order[start : ends[level]], 0.0
                for row in members:
                    code = codes[second, row]
                    within += (2 * seen[code] + 1) * shares[second, code]
                    seen[code] += 1
                for row in members:
                    seen[codes[second, row]] = 0
                total += within * shares[first, unsigned(level)]
                start, level = start + len(members), level + 1
            out[first, second] = rows * (total - 1)
