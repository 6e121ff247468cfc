"""The data under audit in its canonical order, and how its rows belong together."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from rfbias.forest.columns import Columns, make_columns
from rfbias.inference.dependence.finding import Dependence, find_dependence
from rfbias.inference.sizes import most_tested_rows
from rfbias.tables.canonical import canonical
from rfbias.tables.dataset import Dataset
from rfbias.tables.series import FEW_GROUPS, Series, are_few


@dataclass(frozen=True)
class Inquiry:
    as_given: Dataset
    dependence: Dependence | None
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
        columns = make_columns(data, "factor")
        with threadpool_limits(1):
            dependence = find_dependence(data)
        return cls(data, dependence, columns, seed, threads, range(len(data.names)))

    @property
    def variables(self) -> int:
        return len(self.as_given.names)

    @property
    def allowed(self) -> Dataset:
        """With any dependence that was found."""
        return self.dependence.allowed if self.dependence else self.as_given

    @property
    def tested_rows(self) -> int:
        """Copies are not tested, nor more rows than a sample holds."""
        rows = (self.dependence.tested if self.dependence else self.as_given).rows
        return min(rows, most_tested_rows(self.variables))

    @property
    def dataset(self) -> Dataset:
        """The same for forests, which know only groups."""
        return in_groups(self.allowed)


def in_groups(dataset: Dataset) -> Dataset:
    """A single series, or a few, as long stretches that can be left out or swapped whole."""
    if dataset.time is None or (dataset.groups is not None and not are_few(dataset.groups)):
        return dataset
    blocks = Series.of(dataset.time, dataset.groups).blocks(dataset.rows // FEW_GROUPS)
    return replace(dataset, groups=blocks)
