"""Monte Carlo p-values that stop early (Besag & Clifford)."""

from collections.abc import Callable

import numpy as np

_ROUNDING = 1e-9


def sequential_p_values(
    observed: np.ndarray,
    draw_null: Callable[[int, np.ndarray], np.ndarray],
    most_draws: int,
    enough: int,
) -> np.ndarray:
    """`draw_null(step, open)` gives further null draws (rows) for the tests still open (columns).

    A test stops at its `enough`-th exceedance, after m draws, with p = enough / m. One that
    reaches `most_draws` has p = (exceedances + 1) / (most_draws + 1).
    """
    p_values, exceedances = np.empty(len(observed)), np.zeros(len(observed), np.int64)
    still_open, drawn, step = np.arange(len(observed)), 0, 0
    bar = observed - _ROUNDING * np.abs(observed)
    while len(still_open) and drawn < most_draws:
        null = draw_null(step, still_open)[: most_draws - drawn]
        running = exceedances[still_open] + (null >= bar[still_open]).cumsum(axis=0)
        exceedances[still_open] = running[-1]
        p_values[still_open] = enough / (drawn + (running >= enough).argmax(axis=0) + 1)
        still_open = still_open[running[-1] < enough]
        drawn, step = drawn + len(null), step + 1
    p_values[still_open] = (exceedances[still_open] + 1) / (most_draws + 1)
    return p_values
