"""A data set as the residual tests see it: its family, rows and terms, and what is held fixed."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from rfbias.inference.residual.families import FAMILIES, Family
from rfbias.inference.residual.matrices import Block, of_length_one, products, sum_of_squares
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.rows import Rows
from rfbias.inference.residual.shapes import freed
from rfbias.inference.residual.terms import Term, details, make_term
from rfbias.tables.dataset import Dataset
from rfbias.tables.series import Series, are_few

MOST_GIVEN_PRODUCTS, ROWS_PER_GIVEN_PRODUCT = 20, 20
ROWS_PER_DETAIL = 10
VARIES_WITHIN = 0.1


@dataclass(frozen=True)
class Problem:
    family: Family
    rows: Rows
    terms: list[Term]
    given: list[int]
    """The variables that every question holds fixed."""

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
            *rows.past(of_length_one(observed)),
            *(block for term in given for block in rows.history(term)),
        )


def _as_many_as_fit(blocks: list, room: float) -> list[Block]:
    blocks = [block for block in blocks if block.shape[1] <= room]
    return blocks[: np.cumsum([block.shape[1] for block in blocks]).searchsorted(room, "right")]


def problems_of(dataset: Dataset, in_file: np.ndarray) -> list[tuple[Problem, list[int]]]:
    """Ways to treat the rows, each with the variables that it suits. `in_file` is their places."""
    target, groups, time = dataset.target, dataset.groups, dataset.time
    terms = list(map(make_term, dataset.values, dataset.kinds, dataset.codes, strict=True))
    given = sorted(map(dataset.names.index, dataset.adjusted))
    rows = Rows(dataset.rows, target.weights, target.is_certain, groups)
    wanted = [variable for variable in range(len(terms)) if variable not in given]
    ways = [(rows, wanted)]
    if groups is None and time is not None:
        series = Series.of(time)
        ways = [(replace(rows, clusters=series.blocks(), series=series), wanted)]
    elif groups is not None and are_few(groups):
        # So few groups are little evidence, so what varies within them is judged there.
        series = Series.of(in_file if time is None else time, groups)
        within = replace(rows, clusters=series.blocks(), within=groups)
        means = within.projection()
        varies = {v for v in wanted if _share_left(terms[v].tested, means) > VARIES_WITHIN}
        ways = [
            (within if time is None else replace(within, series=series), sorted(varies)),
            (rows, [variable for variable in wanted if variable not in varies]),
        ]
    family = FAMILIES[target.kind](target).beside([term.paired for term in terms])
    return [(Problem(family, rows, terms, given), suited) for rows, suited in ways if suited]


def _share_left(block: Block, controls: Projection) -> float:
    return sum_of_squares(freed(block, controls).left) / max(block.shape[1], 1)
