"""The data under audit in its canonical order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from rfbias.forest.columns import Columns, make_columns
from rfbias.inference.sizes import most_tested_rows
from rfbias.tables.blocks import in_groups
from rfbias.tables.canonical import canonical
from rfbias.tables.dataset import Dataset
from rfbias.tables.sampling import stratified_sample


@dataclass(frozen=True)
class Inquiry:
    dataset: Dataset
    columns: Columns
    seed: int
    threads: int
    span: range
    """The variables that are asked about."""
    tick: Callable[[float], None] = lambda _: None
    """Hears of each share of a stage's work that is done."""

    @classmethod
    def of(cls, dataset: Dataset, seed: int, threads: int = 1) -> Inquiry:
        data = canonical(dataset)
        return cls(data, make_columns(data, "factor"), seed, threads, range(len(data.names)))

    @property
    def variables(self) -> int:
        return len(self.dataset.names)

    @property
    def tested_rows(self) -> int:
        return min(self.dataset.rows, most_tested_rows(self.variables, self.dataset.target.classes))

    def sampled(self, most: int, is_weighted: bool) -> Inquiry:
        """For forests, on at most so many rows. Weights undo a sample's excess of rare classes."""
        if (sample := stratified_sample(self.dataset, most, by_target_alone=True)) is self.dataset:
            return self
        if is_weighted and sample.target.weights is not None:
            sample = replace(sample, target=replace(sample.target, is_weighted_by_design=True))
        return replace(self, dataset=sample, columns=make_columns(sample, "factor"))

    @cached_property
    def grouped(self) -> Dataset:
        """For forests. The file's order is too weak a sign to change their samples."""
        return in_groups(self.dataset.without_file_order)
