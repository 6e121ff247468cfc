"""Quick looks at all variables, or all pairs, at once. They nominate; the score test follows."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from rfbias.inference.residual.matrices import Block, scaled_rows, side_by_side
from rfbias.inference.residual.score_test import OBSERVED_SHARE, Residuals
from rfbias.inference.residual.terms import Term
from rfbias.threads import in_order

MOST_NEIGHBOURS, NEIGHBOUR_POOL = 40, 500
STRAY_NEIGHBOURS = 0.5
"""How many a variable may be expected to get by chance."""
MOST_PRODUCTS = 2e11
"""Rows x columns x columns, for each output."""
_STACK_WIDTH = 1024
_TINY = 1e-30


class Pairs(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    strengths: np.ndarray
    """The first variables by the second. A variable with itself has minus infinity."""
    as_deviates: Callable[[np.ndarray], np.ndarray]
    """It keeps their order, and is too slow to spend on all of them."""

    def evidence(self, at: tuple[np.ndarray, ...]) -> np.ndarray:
        strengths = self.strengths[at]
        is_pair = strengths > -np.inf
        return np.where(is_pair, self.as_deviates(np.where(is_pair, strengths, 0)), -np.inf)

    def best(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each side: its variables, their best partners, and the evidence."""
        across = np.arange(len(self.first)), self.strengths.argmax(axis=1)
        # NumPy would copy the table to search its columns.
        down = (
            (self.strengths == self.strengths.max(axis=0)).argmax(axis=0),
            np.arange(len(self.second)),
        )
        return [
            (self.first, self.second[across[1]], self.evidence(across)),
            (self.second, self.first[down[0]], self.evidence(down)),
        ]

    def strongest(self, count: int) -> dict[tuple[int, ...], float]:
        best = np.argsort(-self.strengths, axis=None, kind="stable")[:count]
        at = np.unravel_index(best, self.strengths.shape)
        pairs = np.sort([self.first[at[0]], self.second[at[1]]], axis=0).T.tolist()
        return dict(zip(map(tuple, pairs), self.evidence(at).tolist(), strict=True))


class Stack:
    """The blocks of several variables side by side, in single precision. All are stored alike."""

    def __init__(self, blocks: dict[int, Block]) -> None:
        self.variables = np.array(list(blocks), np.intp)
        self.widths = np.array([block.shape[1] for block in blocks.values()], np.intp)
        self.starts = self.widths.cumsum() - self.widths
        self.is_sparse = sparse.issparse(next(iter(blocks.values())))
        self.columns: sparse.csr_array = (
            sparse.hstack(list(blocks.values()), format="csr", dtype=np.float32)
            if self.is_sparse
            else side_by_side(*blocks.values(), dtype=np.float32)
        )
        self.freedom = self.widths - self.is_sparse

    def per_variable(self, values: Block) -> Block:
        """Sum the rows that belong to each variable's columns."""
        if len(self.variables) == values.shape[0]:
            return values
        return self._summing @ values

    @cached_property
    def _summing(self) -> sparse.csr_array:
        width = self.columns.shape[1]
        return sparse.csr_array(
            (np.ones(width, np.float32), np.arange(width), np.r_[self.starts, width])
        )

    def per_pair(self, other: Stack, values: Block) -> np.ndarray:
        return _written_out(other.per_variable(self.per_variable(values).T).T)

    def evidence(
        self, values: np.ndarray, variances: np.ndarray, draws: np.ndarray | None
    ) -> np.ndarray:
        """For each variable, about a normal deviate for its link to the residuals.

        Where rows depend on each other, the spread is that among `draws` like the residuals.
        """
        if draws is None:
            spread = (self.columns**2).T @ variances
        else:
            spread = ((self.columns.T @ draws) ** 2).sum(axis=1, keepdims=True)
        squares = ((self.columns.T @ values) ** 2 / (spread + _TINY)).sum(axis=1)
        return as_deviate(self.per_variable(squares), self.widths * values.shape[1])

    def pair_evidence(self, other: Stack, values: np.ndarray, variances: np.ndarray) -> Pairs:
        """The same for the product of each of these variables with each of the other's."""
        squares = np.zeros((self.columns.shape[1], other.columns.shape[1]), np.float32)
        for value, variance in zip(values.T, variances.T, strict=True):
            spread = _written_out(scaled_rows(self.squares, variance).T @ other.squares)
            sums = _written_out(scaled_rows(self.columns, value).T @ other.columns)
            sums *= sums
            sums /= spread + _TINY
            squares += sums
        freedom = np.array(values.shape[1], np.float32)
        deviates: Callable[[np.ndarray], np.ndarray] = np.asarray
        if self.widths.max() == other.widths.max() == 1:
            strengths, deviates = squares, partial(as_deviate, freedom=freedom)
        else:
            # Two factors may have empty cells.
            cells = self.per_pair(other, (spread > 0).astype(np.float32)).clip(1)
            strengths = as_deviate(self.per_pair(other, squares), cells * freedom)
        if other is self:
            np.fill_diagonal(strengths, -np.inf)
        return Pairs(self.variables, other.variables, strengths, deviates)

    @cached_property
    def squares(self) -> Block:
        return self.columns**2


def stacked(blocks: Iterable[tuple[int, Block]]) -> Iterator[Stack]:
    """In stacks narrow enough to be multiplied with each other."""
    waiting: dict[bool, dict[int, Block]] = {False: {}, True: {}}
    widths = dict.fromkeys(waiting, 0)
    for variable, block in blocks:
        if block.shape[1]:
            storage = sparse.issparse(block)
            waiting[storage][variable] = block
            widths[storage] += block.shape[1]
            if widths[storage] >= _STACK_WIDTH:
                yield Stack(waiting[storage])
                waiting[storage], widths[storage] = {}, 0
    yield from map(Stack, filter(None, waiting.values()))


def evidence(stacks: list[Stack], residuals: Residuals, variables: int) -> np.ndarray:
    found, single = np.full(variables, -np.inf), _single(residuals)
    covariance, draws = residuals.rows.covariance, None
    if covariance is not None:
        draws = np.sqrt(covariance.precision) * covariance.null_draws[: residuals.rows.count]
    for stack in stacks:
        found[stack.variables] = stack.evidence(*single, draws)
    return found


def as_deviate(chi_square: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Wallace's (1959) approximation. Far out, a cube root would favour more degrees of freedom."""
    ratio = chi_square / freedom + _TINY
    deviance = freedom * np.maximum(ratio - 1 - np.log(ratio), 0)
    return np.sign(ratio - 1) * np.sqrt(deviance) + np.sqrt(2 / freedom) / 3


class Partner(NamedTuple):
    variable: int
    evidence: float


def pair_evidence[Result](
    stacks: list[Stack], residuals: Residuals, read: Callable[[Pairs], Result],
    looking: int | None = None, threads: int = 1,
) -> Iterator[Result]:  # fmt: skip
    """What is `read` off each of the first stacks with each from it on."""
    single = _single(residuals)
    pairs = ((own, other) for at, own in enumerate(stacks[:looking]) for other in stacks[at:])
    return in_order(lambda pair: read(pair[0].pair_evidence(pair[1], *single)), pairs, threads)


def best_partners(
    paired: dict[int, Block], residuals: Residuals, relevance: np.ndarray, threads: int
) -> dict[int, Partner]:
    """For each variable, the other whose product with it says most.

    Where all pairs would take minutes, a pair needs one of the most relevant variables.
    """
    stacks = list(stacked(sorted(paired.items(), key=lambda entry: -relevance[entry[0]])))
    sizes = np.array([stack.columns.size for stack in stacks], float)
    work = sizes.cumsum() * sizes.sum() * residuals.values.shape[1] / residuals.rows.count
    looking = max(int(work.searchsorted(MOST_PRODUCTS)), 1)
    partner, best = np.zeros(len(relevance), np.intp), np.full(len(relevance), -np.inf)
    for sides in pair_evidence(stacks, residuals, Pairs.best, looking, threads):
        for own, others, found in sides:
            wins = found > best[own]
            partner[own[wins]], best[own[wins]] = others[wins], found[wins]
    return {v: Partner(int(partner[v]), best[v]) for v in np.flatnonzero(best > -np.inf).tolist()}


def find_neighbours(
    terms: list[Term], relevance: np.ndarray, threads: int
) -> list[dict[int, float]]:
    """For each variable, the others that it depends on beyond chance, and the share they explain.

    Only a variable that is related to the target can lend it to another, so the most relevant are
    the ones looked among. The strongest come first.
    """
    rows = len(terms[0].trend)
    pool = np.sort(np.argsort(-relevance, kind="stable")[:NEIGHBOUR_POOL]).tolist()
    among = list(stacked((variable, terms[variable].tested) for variable in pool))
    bar = -ndtri(STRAY_NEIGHBOURS / 2 / max(len(pool), 2))
    has_trend = np.array([term.trend.size > 0 for term in terms])
    neighbours: list[dict[int, float]] = [{} for _ in terms]

    def shares(own: Stack, other: Stack) -> np.ndarray:
        """Of the trend, or of all shapes (Pillai's trace), beyond chance. 0 if not linked."""
        squares = (own.columns.T @ other.columns) ** 2
        # Indicators span the constant, which any two factors have in common.
        whole = own.per_pair(other, squares) - (own.is_sparse and other.is_sparse)
        freedom = np.outer(own.freedom, other.freedom)
        # Laurent and Massart's (2000) bound on a chi-square's tail.
        is_linked = rows * whole > freedom + 2 * bar * np.sqrt(freedom) + bar**2
        share = (whole - freedom / rows) / own.freedom[:, None]
        if len(numbers := np.flatnonzero(has_trend[own.variables])):
            trends = squares[own.starts[numbers]]
            linear = trends[:, other.starts] * has_trend[other.variables]
            is_linked[numbers] |= rows * linear > bar**2
            share[numbers] = np.maximum.reduce(
                [share[numbers], linear, other.per_variable(trends.T).T - other.freedom / rows]
            )
        return np.where(is_linked & (own.variables[:, None] != other.variables), share, 0)

    def link(own: Stack) -> None:
        table = np.hstack([shares(own, other) for other in among])
        others = np.concatenate([other.variables for other in among])
        for at in np.flatnonzero((table > 0).any(axis=1)):
            chosen, row = np.flatnonzero(table[at] > 0), table[at]
            chosen = chosen[np.argsort(-row[chosen], kind="stable")[:MOST_NEIGHBOURS]]
            pairs = zip(others[chosen].tolist(), row[chosen].tolist(), strict=True)
            neighbours[own.variables[at]] = dict(pairs)

    if among:
        list(in_order(link, stacked(enumerate(term.tested for term in terms)), threads))
    return neighbours


def _written_out(block: Block) -> np.ndarray:
    return block if isinstance(block, np.ndarray) else block.toarray()


def _single(residuals: Residuals) -> tuple[np.ndarray, np.ndarray]:
    weighted = residuals.weighted
    variances = residuals.mixed if residuals.rows.covariance is None else residuals.expected
    scale = np.sqrt(variances.mean(axis=0)) + _TINY
    if residuals.rows.covariance is not None:
        variances = (1 - OBSERVED_SHARE) * (weighted**2).mean(axis=0) + OBSERVED_SHARE * weighted**2
    values, variances = weighted / scale, variances / scale**2
    return values.astype(np.float32), variances.astype(np.float32)
