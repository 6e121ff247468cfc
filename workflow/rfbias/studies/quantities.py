"""What a method can say of each variable, and the names of the results' other columns."""

import numpy as np

QUANTITIES = ("p_value", "estimate", "low", "high")
Quantities = dict[str, np.ndarray]
"""Any of those by name, and how many `columns` each variable became."""

PER_VALUE = (
    *("seed", "variable", "kind", "levels", "relevant", "columns", "value", "borrows", "yardstick"),
    *("truth", *QUANTITIES, "is_test", "is_null", "failure"),
)
"""The columns of the results that follow a cell's labels."""
SCORES = (
    *("null_mean", "null_bias", "spread_ratio", "first", "auc", "false_alarms", "power"),
    *("borrowed", "fdr", "fdr_power", "familywise", "bias", "rmse", "coverage"),
    *("true_bias", "true_rmse", "true_coverage"),
)
TAKEN_NAMES = {
    *PER_VALUE, *SCORES, "setting", "encoding", "importance", "seconds", "failed", "mean", "slope",
    "verdict", "biased", "favours", "above_noise", "place", "lacking",
}  # fmt: skip
"""Columns of the tables, which an axis of the same name would replace."""
