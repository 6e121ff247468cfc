"""A user's table after reading: the data set, and what the report says about each column."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rfbias.tables.dataset import Dataset, Kind


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: int
    """Distinct values, not counting missing."""
    missing: int
    labels: tuple[str, ...] = ()
    """The text of each level code. Empty for numeric and for left-out columns."""
    is_date: bool = False
    """The values are days since 1970-01-01."""
    left_out: str = ""
    """The reason, or "" for a column that is used."""
    note: str = ""


@dataclass(frozen=True)
class Table:
    dataset: Dataset
    """The columns that are used, in file order."""
    columns: tuple[Column, ...]
    """Every column but the target, in file order."""
    target_name: str
    class_labels: tuple[str, ...]
    group_names: tuple[str, ...]
    coords_names: tuple[str, ...]
    time_name: str | None
    event_name: str | None
    weights_name: str | None
    exposure_name: str | None
    entry_name: str | None
    event_labels: tuple[str, ...]
    """Its values that mean the event."""
    censored_labels: tuple[str, ...]
    """Its other values, if one of them may be a competing event."""
    rows: np.ndarray
    """The positions of the rows that are used."""
    rows_without_target: int
    rows_without_weight: int
    rows_without_adjusters: int
    facts: tuple[str, ...]
    """Sentences on how the file was read, each decision with the option that overrides it."""

    def used(self) -> Iterator[tuple[Column, np.ndarray]]:
        """Each column that is used, with its values."""
        columns = (column for column in self.columns if not column.left_out)
        return zip(columns, self.dataset.values, strict=True)
