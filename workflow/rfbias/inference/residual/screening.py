"""Quick looks at all variables, or all pairs, at once. They nominate; exact tests follow."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from rfbias.forest.forest import in_order
from rfbias.inference.residual.bases import Basis
from rfbias.inference.residual.matrices import side_by_side
from rfbias.inference.residual.quadratic import Residuals

MOST_NEIGHBOURS = 40
MOST_PRODUCTS = 2e11
"""Rows x columns x columns, for each output."""
_POOL = 500
_BLOCK = 512


class Stack:
    """The columns of several variables side by side, in single precision."""

    def __init__(self, blocks: Iterable[tuple[int, np.ndarray]], rows: int) -> None:
        kept = {variable: block.astype(np.float32) for variable, block in blocks if block.size}
        self.variables = np.array(list(kept), np.intp)
        self.widths = np.array([block.shape[1] for block in kept.values()], np.intp)
        self.starts = self.widths.cumsum() - self.widths
        self.columns = side_by_side(np.empty((rows, 0)), *kept.values(), dtype=np.float32)

    def per_variable(self, values: np.ndarray, axis: int = 0) -> np.ndarray:
        if len(self.variables) == values.shape[axis]:
            return values
        return np.add.reduceat(values, self.starts, axis=axis)

    def evidence(self, residuals: Residuals) -> np.ndarray:
        """For each variable, about a normal deviate for its link to the residuals."""
        values, variances = _single(residuals)
        spread = np.stack(
            [np.einsum("ij,ij,i->j", self.columns, self.columns, v) for v in variances.T]
        )
        squares = ((values.T @ self.columns) ** 2 / (spread + 1e-30)).sum(axis=0)
        return as_deviate(self.per_variable(squares), self.widths * values.shape[1])

    def pair_evidence(self, other: Stack, residuals: Residuals) -> np.ndarray:
        """The same for the product of each of these variables with each of the other's."""
        values, variances = _single(residuals)
        squares = np.zeros((self.columns.shape[1], other.columns.shape[1]), np.float32)
        for value, variance in zip(values.T, variances.T, strict=True):
            spread = (self.squares * (len(values) * variance[:, None])).T @ other.squares
            sums = (self.columns * (len(values) ** 0.5 * value[:, None])).T @ other.columns
            squares += sums**2 / (spread + 1e-30)
        freedom = np.multiply.outer(self.widths * values.shape[1], other.widths, dtype=np.float32)
        found = as_deviate(other.per_variable(self.per_variable(squares), 1), freedom)
        if other is self:
            np.fill_diagonal(found, -np.inf)
        return found

    @cached_property
    def squares(self) -> np.ndarray:
        return self.columns**2


def as_deviate(chi_square: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Fisher's approximation, which is enough to rank by."""
    return np.sqrt(2 * chi_square) - np.sqrt(2 * freedom - 1)


def best_partners(
    paired: dict[int, np.ndarray], residuals: Residuals, relevance: np.ndarray, threads: int
) -> dict[int, tuple[int, float]]:
    """For each variable, the other whose product with it says most, and that evidence.

    Where all pairs would take minutes, only the most relevant variables look for a partner.
    """
    if len(paired) < 2:
        return {}
    order = sorted(paired, key=lambda variable: -relevance[variable])
    widths = np.array([paired[variable].shape[1] for variable in order])
    work = widths.cumsum() * float(widths.sum() * residuals.values.size)
    looking = max(work.searchsorted(MOST_PRODUCTS), 2)
    parts = [
        Stack(((variable, paired[variable]) for variable in block), len(residuals.values))
        for block in _blocks(order)
    ]

    def offers(first: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each pair of parts is looked at once, and serves both."""
        own, made = parts[first], []
        for other in parts[first:]:
            found = own.pair_evidence(other, residuals)
            made.append((own.variables, other.variables[found.argmax(axis=1)], found.max(axis=1)))
            made.append((other.variables, own.variables[found.argmax(axis=0)], found.max(axis=0)))
        return made

    partner, evidence = np.zeros(len(relevance), np.intp), np.full(len(relevance), -np.inf)
    for made in in_order(offers, range(math.ceil(looking / _BLOCK)), threads):
        for variables, partners, found in made:
            wins = found > evidence[variables]
            partner[variables[wins]], evidence[variables[wins]] = partners[wins], found[wins]
    return {
        variable: (int(partner[variable]), evidence[variable])
        for variable in sorted(order[:looking])
    }


def find_neighbours(
    bases: list[Basis], relevance: np.ndarray, threads: int
) -> list[dict[int, float]]:
    """For each variable, the others that it depends on beyond chance, and the share they explain.

    Only a variable that is related to the target can lend it to another, so the most relevant are
    the ones looked among. The strongest come first.
    """
    rows = len(bases[0].ranks)
    pool = np.sort(np.argsort(-relevance, kind="stable")[:_POOL]).tolist()
    among = Stack(((variable, bases[variable].tested) for variable in pool), rows)
    bar = ndtri(1 - 0.25 / max(len(pool), 2)) ** 2
    neighbours: list[dict[int, float]] = [{} for _ in bases]

    def link(block: list[int]) -> None:
        part = Stack(((variable, bases[variable].tested) for variable in block), rows)
        squares = (part.columns.T @ among.columns) ** 2
        whole = among.per_variable(part.per_variable(squares), 1)
        freedom = np.outer(part.widths, among.widths)
        leading = squares[part.starts].take(among.starts, axis=1)
        is_linked = (rows * leading > bar) | (
            rows * whole > freedom + 2 * np.sqrt(freedom * bar) + bar
        )
        is_linked &= part.variables[:, None] != among.variables
        share = np.maximum(leading, (whole - freedom / rows) / part.widths[:, None])
        for at in np.flatnonzero(is_linked.any(axis=1)):
            chosen, shares = np.flatnonzero(is_linked[at]), share[at]
            chosen = chosen[np.argsort(-shares[chosen], kind="stable")[:MOST_NEIGHBOURS]]
            pairs = zip(among.variables[chosen].tolist(), shares[chosen].tolist(), strict=True)
            neighbours[part.variables[at]] = dict(pairs)

    shaped = [variable for variable, basis in enumerate(bases) if basis.width]
    list(in_order(link, _blocks(shaped) if len(among.variables) else [], threads))
    return neighbours


def _blocks(variables: list[int]) -> list[list[int]]:
    return [variables[first : first + _BLOCK] for first in range(0, len(variables), _BLOCK)]


def _single(residuals: Residuals) -> tuple[np.ndarray, np.ndarray]:
    scale = np.sqrt(residuals.mixed.mean(axis=0)) + 1e-150
    values, variances = residuals.weighted / scale, residuals.mixed / scale**2
    return values.astype(np.float32), variances.astype(np.float32)
