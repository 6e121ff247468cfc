"""The data under audit in its canonical order, and samples of its rows."""

from dataclasses import dataclass, replace

import numpy as np

from rfbias.audits.canonical import canonical
from rfbias.forest.columns import Columns, make_columns
from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense


@dataclass(frozen=True)
class Inquiry:
    dataset: Dataset
    columns: Columns
    seed: int
    threads: int
    span: range
    """The variables that are asked about."""

    @classmethod
    def of(cls, dataset: Dataset, seed: int, threads: int = 1) -> "Inquiry":
        data = canonical(dataset)
        return cls(data, make_columns(data, "factor"), seed, threads, range(len(data.names)))

    @property
    def variables(self) -> int:
        return len(self.dataset.names)

    def with_rows(self, most: int) -> "Inquiry":
        """At most this many rows, drawn at random."""
        if self.dataset.rows <= most:
            return self
        return self._keeping(self._lottery() < most)

    def with_rare_classes_and_rows(self, most: int) -> "Inquiry":
        """The same, but common classes give way first. Permutation tests stay valid."""
        if self.dataset.rows <= most or not self.dataset.target.has_classes:
            return self.with_rows(most)
        labels = self.dataset.target.labels
        order = np.lexsort((self._lottery(), labels))
        place_in_class = np.argsort(order) - labels[order].searchsorted(labels)
        return self._keeping(place_in_class < np.partition(place_in_class, most)[most])

    def _lottery(self) -> np.ndarray:
        return stream(self.seed, "rows").permutation(self.dataset.rows)

    def _keeping(self, kept: np.ndarray) -> "Inquiry":
        data = self.dataset
        groups = None if data.groups is None else dense(data.groups[kept])
        fewer = replace(
            data, values=data.values[:, kept], target=data.target.take(kept), groups=groups
        )
        return replace(self, dataset=fewer, columns=make_columns(fewer, "factor"))
