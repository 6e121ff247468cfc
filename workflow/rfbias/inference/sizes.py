"""How much work the tests do. Planning reads this, so it imports no compiled code."""

MOST_REFITTED_VARIABLES = 100
"""The audit tests wider tables without refits."""
QUICK_DRAWS_PER_REFIT = 10
MOST_TESTED_ROWS = 100_000
