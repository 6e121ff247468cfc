"""Shapley's (1953) division of a sum of squares among variables, as in Lindeman et al. (1980).

A variable's value is what it adds on entering, averaged over the orders in which all may enter.
"""

import math
from itertools import permutations

import numpy as np

from rfbias.streams import stream

MOST_ORDERS = 2048
_RIDGE = 1e-7
"""Columns may be copies of each other."""
_CELLS_AT_ONCE = 2_000_000


def entry_orders(variables: int) -> np.ndarray:
    """Orders by variables: the turn of each. Any even number of them is a fair sample.

    They are all the orders, or a Latin hypercube of them. Each is followed by its reverse.
    """
    rng = stream(0, "orders")
    if math.factorial(variables) <= MOST_ORDERS:
        every = permutations(range(variables))
        turns = rng.permutation([t for t in every if t <= tuple(variables - 1 - x for x in t)])
    else:
        strata = rng.permuted(np.tile(np.arange(MOST_ORDERS // 2), (variables, 1)), axis=1).T
        turns = (strata + rng.random(strata.shape)).argsort(axis=1).argsort(axis=1)
    return np.stack([turns, variables - 1 - turns], axis=1).reshape(-1, variables)


def shapley_values(
    products: np.ndarray, needs: np.ndarray, turns: np.ndarray, most_columns: int
) -> np.ndarray:
    """`products` are those of some columns and, last, the target.

    `needs` is columns by 2: a column enters once both of those variables have. An order is cut
    short after `most_columns`, before they would fit anything.
    """
    lengths = np.sqrt(products.diagonal().clip(0))
    lengths[lengths == 0] = 1
    target, sums = len(needs), np.zeros(turns.shape[1])
    scaled = products / np.outer(lengths, lengths) + np.diag([*[_RIDGE] * target, 1])
    batches = math.ceil(len(turns) * scaled.size / _CELLS_AT_ONCE)
    for batch in np.array_split(turns, min(batches, len(turns))):
        waits = batch[:, needs]
        completes = needs[np.arange(target), waits.argmax(axis=2)]
        order = waits.max(axis=2).argsort(axis=1, kind="stable")[:, :most_columns]
        at = np.column_stack([order, np.full(len(order), target)])
        # The last row of a Cholesky factor has the root of what each column adds in its turn.
        gains = np.linalg.cholesky(scaled[at[:, :, None], at[:, None]])[:, -1, :-1] ** 2
        sums += np.bincount(np.take_along_axis(completes, order, 1).flat, gains.flat, len(sums))
    return sums * lengths[-1] ** 2 / len(turns)
