"""How much work the tests do. Planning reads this, so it imports no compiled code."""

QUICK_DRAWS_PER_REFIT = 10
MOST_TESTED_ROWS, FEWEST_TESTED_ROWS = 100_000, 5000
MOST_TESTED_CELLS = 10_000_000


def most_tested_rows(variables: int) -> int:
    return min(MOST_TESTED_ROWS, max(MOST_TESTED_CELLS // variables, FEWEST_TESTED_ROWS))
