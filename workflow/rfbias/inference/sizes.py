"""How much work an audit does. Planning reads this, so it imports no compiled code."""

QUICK_DRAWS_PER_REFIT = 10
MOST_TESTED_ROWS, FEWEST_TESTED_ROWS = 100_000, 5000
MOST_TESTED_CELLS, MOST_OUTPUTS = 10_000_000, 2_000_000
"""Rows x variables, and rows x classes."""
MOST_FOREST_ROWS = 200_000
"""For the score, and for predictions from single columns."""


def most_tested_rows(variables: int, classes: int) -> int:
    room = min(MOST_TESTED_CELLS // variables, MOST_OUTPUTS // max(classes, 1))
    return min(MOST_TESTED_ROWS, max(room, FEWEST_TESTED_ROWS))


def most_forest_rows(classes: int) -> int:
    return min(MOST_FOREST_ROWS, MOST_OUTPUTS // max(classes, 1))


def most_predicted_rows(rows: int, classes: int) -> int:
    """A sample would understate the skill, so only the memory for many classes calls for one."""
    most = most_forest_rows(classes)
    return min(rows, most) if most < MOST_FOREST_ROWS else rows


def predicting_trees(rows: int) -> int:
    """Their leaves grow with the rows, so fewer need to be averaged."""
    return min(max(4_000_000 // rows, 50), 200)
