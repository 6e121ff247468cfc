"""A data set as the residual tests see it: its family, rows and terms, and what is held fixed."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from rfbias.inference.residual.families import FAMILIES, Family
from rfbias.inference.residual.matrices import Block, products
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.rows import Rows
from rfbias.inference.residual.terms import Term, details, make_term
from rfbias.tables.dataset import Dataset

MOST_GIVEN_PRODUCTS, ROWS_PER_GIVEN_PRODUCT = 20, 20
ROWS_PER_DETAIL = 10


@dataclass(frozen=True)
class Problem:
    family: Family
    rows: Rows
    terms: list[Term]
    given: list[int]
    """The variables that every question holds fixed."""

    @classmethod
    def of(cls, dataset: Dataset) -> Problem:
        terms = list(map(make_term, dataset.values, dataset.kinds, dataset.codes, strict=True))
        family = FAMILIES[dataset.target.kind](dataset.target).beside([t.paired for t in terms])
        given = sorted(map(dataset.names.index, dataset.adjusted))
        return cls(family, Rows.of(dataset, family.observed), terms, given)

    @cached_property
    def errors_without_information(self) -> np.ndarray:
        """Each row's, squared and weighted."""
        constant = Projection.of(self.rows.count, self.rows.weights)
        errors = constant.residuals(self.family.observed[:, self.family.summed])
        return constant.weighted(errors**2).sum(axis=1)

    @cached_property
    def fixed(self) -> Projection:
        """On what every question holds fixed."""
        given, rows, observed = [self.terms[v] for v in self.given], self.rows, self.family.observed
        pairs = [products(a.paired, b.paired) for a, b in combinations(given, 2)]
        fine = [details(term, observed) for term in given]
        return rows.projection().extended(
            *(term.control for term in given),
            *_as_many_as_fit(pairs, min(MOST_GIVEN_PRODUCTS, rows.count / ROWS_PER_GIVEN_PRODUCT)),
            *_as_many_as_fit(fine, rows.count / ROWS_PER_DETAIL),
        )


def _as_many_as_fit(blocks: list, room: float) -> list[Block]:
    blocks = [block for block in blocks if block.shape[1] <= room]
    return blocks[: np.cumsum([block.shape[1] for block in blocks]).searchsorted(room, "right")]
