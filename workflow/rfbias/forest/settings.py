"""Forest settings. None stands for R randomForest's default, which depends on the data."""

import math

from pydantic import Field

from rfbias.tables.dataset import MAX_ROWS
from rfbias.validation import Options

MAX_TREES = 100_000


class ForestSettings(Options):
    trees: int = Field(default=500, ge=1)
    mtry: int | None = Field(default=None, ge=1)
    """Columns drawn at a node: sqrt(columns) for classes, a third for regression."""
    node_size: int | None = Field(default=None, ge=1, le=MAX_ROWS)
    """Nodes this small are leaves: 1 distinct row for classes, 5 drawn rows for regression."""
    min_leaf: int = Field(default=1, ge=1, le=MAX_ROWS)
    """The fewest drawn rows that a split may leave on either side."""
    max_depth: int | None = Field(default=None, ge=1, le=MAX_ROWS)
    """The most splits between the root and a leaf."""
    replace: bool = True
    sample_fraction: float | None = Field(default=None, gt=0, le=1)
    """Rows drawn per tree: all with replacement, 0.632 without."""
    conditional_threshold: float = Field(default=0.05, ge=0, le=1)
    """`conditional` holds fixed the variables whose test with this one has a smaller p-value."""

    def mtry_for(self, columns: int, has_classes: bool) -> int:
        default = int(columns**0.5) if has_classes else max(columns // 3, 1)
        return min(self.mtry or default, columns)

    def node_size_for(self, has_classes: bool) -> int:
        return self.node_size or (1 if has_classes else 5)

    def fraction(self) -> float:
        return self.sample_fraction or (1.0 if self.replace else 0.632)

    def draws_from(self, units: int) -> int:
        return max(math.ceil(round(self.fraction() * units, 6)), 1)
