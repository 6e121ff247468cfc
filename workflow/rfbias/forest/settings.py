"""Forest settings, with R randomForest's defaults."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    trees: int = 500
    mtry: int | None = None
    """Columns drawn at a node: sqrt(columns) for classes, a third for regression."""
    node_size: int | None = None
    """Nodes this small are leaves: 1 distinct row for classes, 5 drawn rows for regression."""
    min_leaf: int = 1
    """The fewest drawn rows that a split may leave on either side."""
    replace: bool = True
    sample_fraction: float | None = None
    """Rows drawn per tree: all with replacement, 0.632 without."""
    conditional_threshold: float = 0.05
    """`conditional` holds fixed the variables whose test with this one has a smaller p-value."""

    def mtry_for(self, columns: int, classes: int) -> int:
        default = int(columns**0.5) if classes else max(columns // 3, 1)
        return min(self.mtry or default, columns)

    def node_size_for(self, classes: int) -> int:
        return self.node_size or (1 if classes else 5)

    def fraction(self) -> float:
        return self.sample_fraction or (1.0 if self.replace else 0.632)

    def draws_from(self, units: int) -> int:
        return max(math.ceil(round(self.fraction() * units, 6)), 1)

    def leaves_rows_out(self, rows: int) -> bool:
        return self.replace or self.draws_from(rows) < rows
