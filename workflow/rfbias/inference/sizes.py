"""How much work an audit does. Planning reads this, so it imports no compiled code."""

QUICK_DRAWS_PER_REFIT = 10
MOST_TESTED_ROWS, FEWEST_TESTED_ROWS = 100_000, 5000
MOST_TESTED_CELLS = 10_000_000


def most_tested_rows(variables: int) -> int:
    return min(MOST_TESTED_ROWS, max(MOST_TESTED_CELLS // variables, FEWEST_TESTED_ROWS))


def predicting_trees(rows: int) -> int:
    """Their leaves grow with the rows, so fewer need to be averaged."""
    return min(max(4_000_000 // rows, 50), 200)
