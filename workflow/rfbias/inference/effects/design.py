"""The columns of a regression: the variables', their products, and what stands for the rest."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rfbias.inference.effects.bases import Basis
from rfbias.inference.residual.matrices import of_length_one, places_of, side_by_side, sums_by
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.terms import MOST_WRITTEN_LEVELS
from rfbias.tables.ranks import dense

FEWEST_GAPS = 5


class Design(NamedTuple):
    columns: np.ndarray
    places: dict[tuple[int, ...], np.ndarray]
    """Of each variable's columns, and each pair's."""
    weights: np.ndarray

    @classmethod
    def of(
        cls, terms: dict[int, Basis], lines: dict[int, Basis], pairs: Iterable[tuple[int, ...]],
        in_model: Collection[int], weights: np.ndarray,
    ) -> Design:  # fmt: skip
        """`lines` has every variable without its bends. One that is not in `terms` is absorbed."""
        rows, relative = len(weights), weights / weights.mean()
        blocks: dict[tuple[int, ...], np.ndarray] = {
            (variable,): basis.at(basis.values) for variable, basis in terms.items()
        }
        plain = {v: lines[v].at(lines[v].values) for v in terms}
        for pair in pairs:
            # Freed of their two variables, products leave those with their average effects.
            both = Projection.of(rows, relative).extended(
                *(of_length_one(blocks[v,]) for v in pair)
            )
            cells = (plain[pair[0]][:, :, None] * plain[pair[1]][:, None]).reshape(rows, -1)
            blocks[pair] = both.orthonormal(both.residuals(of_length_one(cells))) * rows**0.5
        gaps = {v: np.isnan(terms[v].values) for v in terms if v in in_model}
        whole = own = side_by_side(np.ones((rows, 1)), *blocks.values(), *_in_gaps(plain, gaps))
        for codes in (dense(basis.values) for v, basis in lines.items() if v not in terms):
            means = (
                sums_by(codes, relative[:, None] * own[:, 1:])
                / np.bincount(codes, relative)[:, None]
            )
            whole = side_by_side(whole, means[codes])
        return cls(whole, places_of(blocks), weights)

    def averaging(self, slopes: np.ndarray) -> dict[int, np.ndarray]:
        """By slope: each row's influence on an average effect through its value of the partner."""
        found: dict[int, np.ndarray] = {}
        for pair, at in self.places.items():
            if len(pair) == 2:
                own = np.r_[0, self.places[pair[:1]], self.places[pair[1:]]]
                both = self.columns[:, own]
                inverse = np.linalg.pinv(both.T @ (self.weights[:, None] * both), hermitian=True)
                by_slope = inverse @ both.T * (self.columns[:, at] @ slopes[at])
                for place, influence in zip(own.tolist(), by_slope, strict=True):
                    found[place] = found.get(place, 0) + influence
        return found


def _in_gaps(plain: dict[int, np.ndarray], gaps: dict[int, np.ndarray]) -> Iterator[np.ndarray]:
    """Where a variable is missing: its guess from the others, with a slope of its own.

    Otherwise those others would take over its effect there (Jones 1996).
    """
    narrow = {v: block for v, block in plain.items() if block.shape[1] <= MOST_WRITTEN_LEVELS}
    for variable, is_missing in gaps.items():
        others = [block for v, block in narrow.items() if v != variable]
        if (
            variable in narrow
            and others
            and is_missing.sum() >= FEWEST_GAPS * narrow[variable].shape[1]
        ):
            known = side_by_side(np.ones((len(is_missing), 1)), *others)
            present = known[~is_missing]
            inverse = np.linalg.pinv(present.T @ present, hermitian=True)
            guesses = known[is_missing] @ inverse @ (present.T @ narrow[variable][~is_missing])
            columns = np.zeros_like(narrow[variable])
            columns[is_missing] = guesses - guesses.mean(axis=0)
            yield columns[:, columns.any(axis=0)]
