"""Least squares on a model's effects, from products that rows can be taken out of again."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
from scipy import sparse

from rfbias.inference.residual.matrices import Block, by_storage, places_of, side_by_side, sums_by
from rfbias.inference.residual.rows import are_matched
from rfbias.inference.residual.target_model import Effect
from rfbias.inference.residual.terms import Term, make_term
from rfbias.tables.dataset import Dataset

MOST_LEVELS = 2000
"""Of all the sparse blocks together. The commonest are kept."""
_RIDGE = 1e-8
"""On columns of length 1, which may be copies of each other."""


class LeastSquares:
    """Its columns are a constant, the effects' blocks and, last, the target's outputs."""

    def __init__(self, dataset: Dataset, effects: Iterable[Effect]) -> None:
        effects, target = list(dict.fromkeys(effects)), dataset.target
        terms: Mapping[int, Term] = {
            v: make_term(dataset.values[v], dataset.kinds[v])
            for v in {v for effect in effects for v in effect.variables}
        }
        blocks = {effect: effect.block(terms) for effect in effects}
        written = {e: block for e, block in blocks.items() if isinstance(block, np.ndarray)}
        room = MOST_LEVELS // max(len(blocks) - len(written), 1)
        levels = {e: _commonest(block, room) for e, block in blocks.items() if e not in written}
        self.places = places_of(written | levels)
        self.width = 1 + sum(map(len, self.places.values()))
        constant = np.full((dataset.rows, 1), dataset.rows**-0.5)
        self._written = side_by_side(constant, *written.values())
        none = sparse.csr_array((dataset.rows, 0))
        self._levels = sparse.hstack([none, *by_storage([*levels.values()])[1]], "csr")
        self.outputs = np.array(list(dataset.target.outputs())).T
        if dataset.groups is not None and are_matched(dataset.groups, self.outputs):
            # The sets were made alike, so only differences within one say anything.
            means = sums_by(dataset.groups, self._written) / np.bincount(dataset.groups)[:, None]
            self._written[:, 1:] -= means[dataset.groups, 1:]
        self._roots = np.sqrt(np.ones(dataset.rows) if target.weights is None else target.weights)

    @cached_property
    def products(self) -> np.ndarray:
        return self._products_of(slice(None))

    def without(self, rows: np.ndarray) -> np.ndarray:
        """The products of the other rows."""
        return self.products - self._products_of(rows)

    def predicted(self, products: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """Rows by outputs, from the fit to these products."""
        slopes = solved(products, np.arange(self.width), np.arange(self.width, len(products)))
        written, levels = np.split(slopes, [self._written.shape[1]])
        return self._written[rows] @ written + self._levels[rows] @ levels

    def residuals(self) -> np.ndarray:
        return self.outputs - self.predicted(self.products, slice(None))

    def _products_of(self, rows: np.ndarray | slice) -> np.ndarray:
        roots = self._roots[rows, None]
        dense = roots * np.hstack([self._written[rows], self.outputs[rows]])
        levels = sparse.csr_array(self._levels[rows] * roots)
        mixed = levels.T @ dense
        both = np.block([[dense.T @ dense, mixed.T], [mixed, (levels.T @ levels).toarray()]])
        order = np.r_[: self._written.shape[1], dense.shape[1] : len(both)]
        order = np.r_[order, self._written.shape[1] : dense.shape[1]]
        return both[np.ix_(order, order)]


def solved(products: np.ndarray, on: np.ndarray, of: np.ndarray) -> np.ndarray:
    """The slopes of some columns on others."""
    own = products[np.ix_(on, on)] + _RIDGE * np.eye(len(on))
    return np.linalg.solve(own, products[np.ix_(on, of)])


def _commonest(block: Block, most: int) -> Block:
    """A level of one row is left out too: the jackknife would not see that it fits by chance."""
    counts = np.bincount(sparse.csr_array(block).indices, minlength=block.shape[1])
    kept = np.argsort(-counts, kind="stable")[:most]
    return block[:, np.sort(kept[counts[kept] > 1])]
