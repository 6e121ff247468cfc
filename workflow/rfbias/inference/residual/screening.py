"""Quick looks at all variables, or all pairs, at once. They nominate; exact tests follow."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from rfbias.inference.residual.bases import Basis
from rfbias.inference.residual.quadratic import Residuals

MOST_NEIGHBOURS = 40
MOST_PRODUCTS = 2e11
"""Rows x columns x columns, for each output."""
_POOL = 500
_BLOCK = 512


class Stack:
    """The columns of several variables side by side, in single precision."""

    def __init__(self, blocks: dict[int, np.ndarray], rows: int) -> None:
        kept = {variable: block for variable, block in blocks.items() if block.size}
        self.variables = np.array(list(kept), np.intp)
        self.widths = np.array([block.shape[1] for block in kept.values()], np.intp)
        self.starts = self.widths.cumsum() - self.widths
        self.columns = np.hstack([np.empty((rows, 0)), *kept.values()], dtype=np.float32)

    def per_variable(self, values: np.ndarray, axis: int = 0) -> np.ndarray:
        if len(self.variables) == values.shape[axis]:
            return values
        return np.add.reduceat(values, self.starts, axis=axis)

    def parts(self, places: np.ndarray) -> Iterator["Stack"]:
        """These of its variables, a block at a time."""
        for first in range(0, len(places), _BLOCK):
            blocks = {
                int(self.variables[at]): self.columns[:, self.starts[at] :][:, : self.widths[at]]
                for at in places[first : first + _BLOCK]
            }
            yield Stack(blocks, len(self.columns))

    def evidence(self, residuals: Residuals) -> np.ndarray:
        """For each variable, about a normal deviate for its link to the residuals."""
        values, variances = _single(residuals)
        spread = np.stack(
            [np.einsum("ij,ij,i->j", self.columns, self.columns, v) for v in variances.T]
        )
        squares = ((values.T @ self.columns) ** 2 / (spread + 1e-30)).sum(axis=0)
        return as_deviate(self.per_variable(squares), self.widths * values.shape[1])

    def pair_evidence(self, other: "Stack", residuals: Residuals) -> np.ndarray:
        """The same for the product of each of these variables with each of the other's."""
        values, variances = _single(residuals)
        own, theirs = self.columns * len(values) ** 0.5, other.columns
        squares = np.zeros((own.shape[1], theirs.shape[1]), np.float32)
        for value, variance in zip(values.T, variances.T, strict=True):
            spread = (own**2 * variance[:, None]).T @ other.squares
            squares += ((own * value[:, None]).T @ theirs) ** 2 / (spread + 1e-30)
        freedom = np.outer(self.widths, other.widths).astype(np.float32) * values.shape[1]
        found = as_deviate(other.per_variable(self.per_variable(squares), 1), freedom)
        found[self.variables[:, None] == other.variables] = -np.inf
        return found

    @cached_property
    def squares(self) -> np.ndarray:
        return self.columns**2


def as_deviate(chi_square: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Fisher's approximation, which is enough to rank by."""
    return np.sqrt(2 * chi_square) - np.sqrt(2 * freedom - 1)


def best_partners(
    paired: Stack, residuals: Residuals, relevance: np.ndarray
) -> dict[int, tuple[int, float]]:
    """For each variable, the other whose product with it says most, and that evidence.

    Where all pairs would take minutes, only the most relevant variables look for a partner.
    """
    best: dict[int, tuple[int, float]] = {}
    if len(paired.variables) < 2:
        return best
    order = np.argsort(-relevance[paired.variables], kind="stable")
    work = paired.widths[order].cumsum() * float(paired.columns.size * residuals.values.shape[1])
    for part in paired.parts(np.sort(order[: max(work.searchsorted(MOST_PRODUCTS), 2)])):
        found = part.pair_evidence(paired, residuals)
        partners = zip(
            paired.variables[found.argmax(axis=1)].tolist(), found.max(axis=1), strict=True
        )
        best |= dict(zip(part.variables.tolist(), partners, strict=True))
    return best


def find_neighbours(bases: list[Basis], relevance: np.ndarray) -> list[dict[int, float]]:
    """For each variable, the others that it depends on beyond chance, and the share they explain.

    Only a variable that is related to the target can lend it to another, so the most relevant are
    the ones looked among. The strongest come first.
    """
    rows = len(bases[0].control)
    pool = np.sort(np.argsort(-relevance, kind="stable")[:_POOL]).tolist()
    among = Stack({variable: bases[variable].tested for variable in pool}, rows)
    every = Stack({variable: basis.tested for variable, basis in enumerate(bases)}, rows)
    bar = ndtri(1 - 0.25 / max(len(pool), 2)) ** 2
    neighbours: list[dict[int, float]] = [{} for _ in bases]
    for part in every.parts(np.arange(len(every.variables) * bool(len(among.variables)))):
        squares = (part.columns.T @ among.columns) ** 2
        whole = among.per_variable(part.per_variable(squares), 1)
        freedom = np.outer(part.widths, among.widths)
        leading = squares[np.ix_(part.starts, among.starts)]
        is_linked = (rows * leading > bar) | (
            rows * whole > freedom + 2 * np.sqrt(freedom * bar) + bar
        )
        is_linked &= part.variables[:, None] != among.variables
        share = np.maximum(leading, (whole - freedom / rows) / part.widths[:, None])
        for variable, linked, shares in zip(part.variables, is_linked, share, strict=True):
            chosen = np.flatnonzero(linked)
            chosen = chosen[np.argsort(-shares[chosen], kind="stable")[:MOST_NEIGHBOURS]]
            pairs = zip(among.variables[chosen].tolist(), shares[chosen].tolist(), strict=True)
            neighbours[variable] = dict(pairs)
    return neighbours


def _single(residuals: Residuals) -> tuple[np.ndarray, np.ndarray]:
    scale = np.sqrt(residuals.mixed.mean(axis=0)) + 1e-150
    values, variances = residuals.values / scale, residuals.mixed / scale**2
    return values.astype(np.float32), variances.astype(np.float32)
