"""Out-of-fold guesses of one thing from the other columns, by ridge and by boosted trees."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rfbias.forest.boosting import Boosted, Boosting, boost
from rfbias.forest.columns import Columns, make_columns
from rfbias.inference.residual.matrices import (
    Block,
    by_storage,
    conjugate_gradients,
    of_length_one,
    side_by_side,
    squares_by_column,
    weighted_sums,
)
from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.projection import NEGLIGIBLE, Projection
from rfbias.tables.dataset import Dataset, Kind
from rfbias.tables.target import Target

FOLDS, FOLDS_OF_MANY, MANY_ROWS = 5, 2, 10_000
DEEP = Boosting(depth=5, rate=0.25, most_rounds=100, patience=6, mtry=16)
STUMPS = Boosting(depth=1, rate=0.4, most_rounds=200, patience=10, mtry=16)
ON_GUESSES = Boosting(depth=4, rate=0.25, most_rounds=150, patience=8, mtry=16)
CLEARLY, SOMEWHAT = 2.5, 1.5
"""The t statistics from which a guess counts as knowing more than a fit."""
ROUGHLY, CLOSELY = 1e-5, 1e-7
"""Ridge's tolerances: for columns that are about orthogonal, and for any."""


@dataclass(frozen=True)
class Learners:
    problem: Problem
    columns: Columns
    half: int | None = None
    """If 0 or 1, each fold learns from only that half of the others' rows."""

    @cached_property
    def folds(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's fold, and folds by rows: whether the fold learns from the row."""
        rows = self.problem.rows
        hand = rows.dealt(2 * (FOLDS if rows.count < MANY_ROWS else FOLDS_OF_MANY))
        fold, is_used = hand // 2, self.half is None or hand % 2 == self.half
        return fold, (fold != np.arange(fold.max() + 1)[:, None]) & is_used

    def trees(
        self, values: np.ndarray, variables: list[int], settings: Boosting,
        further: Sequence[np.ndarray] = (), with_parts: bool = False,
    ) -> Boosted:  # fmt: skip
        """Each of `further` is folds by rows: a column that follows the variables.

        It is each fold's own guess. The other folds' would give the held-out rows' values away.
        """
        own = Columns(*(each[variables] for each in self.columns))
        own.info["variable"] = np.arange(len(variables))
        folds = range(len(self.folds[1]))
        columns = [_beside(own, [each[fold] for each in further]) for fold in folds]
        if len(values) >= MANY_ROWS:
            # The held-out error of so many rows has little noise to wait out.
            settings = settings._replace(patience=settings.patience // 2)
        return boost(columns, values, *self.folds, settings, with_parts)

    def ridge(self, values: np.ndarray, blocks: list[Block], tolerance: float) -> np.ndarray:
        """Hoerl and Kennard's (1970), on columns of length 1.

        `values` is several by rows, which share each pass. The result is those by folds by rows.
        """
        rows, count = values.shape[1], len(values)
        trains, (written, absorbed) = self.folds[1], by_storage(blocks)
        dense = side_by_side(np.empty((rows, 0)), *written, dtype=np.float32)
        levels = sparse.hstack([sparse.csr_array((rows, 0)), *absorbed], "csr", np.float32)
        values, trains = values.repeat(len(trains), axis=0).T, np.tile(trains, (count, 1)).T
        width, summing = dense.shape[1], levels.T
        # Next to none while the columns are few, so that a difference of near twins is learnt.
        penalty = ((width + levels.shape[1]) / rows) ** 2
        means = values.mean(axis=0, where=trains)

        def fitted(slopes: np.ndarray) -> np.ndarray:
            of_dense = weighted_sums(dense, slopes[:width].astype(np.float32))
            return of_dense + levels @ slopes[width:].astype(np.float32) if absorbed else of_dense

        def sums(by_fold: np.ndarray) -> np.ndarray:
            seen = np.multiply(trains, by_fold, dtype=np.float32)
            return np.vstack([dense.T @ seen, summing @ seen], dtype=float)

        right = sums(values - means)
        enough = tolerance * squares_by_column(right)
        slopes = conjugate_gradients(lambda x: sums(fitted(x)) + penalty * x, right, enough)
        return (means + fitted(slopes)).T.reshape(count, -1, rows)

    def held_out(self, by_fold: np.ndarray) -> np.ndarray:
        return by_fold[self.folds[0], np.arange(by_fold.shape[1])]

    def straight(self, barred: Collection[int]) -> list[Block]:
        """The other variables' trends, and contrasts of their few levels."""
        terms = (term for v, term in enumerate(self.problem.terms) if v not in barred)
        return [*by_storage([t.trend if t.trend.size else t.control for t in terms])[0]]


def _beside(columns: Columns, further: list[np.ndarray]) -> Columns:
    if not further:
        return columns
    kinds: tuple[Kind, ...] = tuple("numeric" for _ in further)
    more = make_columns(Dataset(kinds, kinds, np.array(further), Target.of(further[0])), "factor")
    more.info["variable"] += len(columns.info)
    return Columns(*map(np.concatenate, zip(columns, more, strict=True)))


def as_columns(*guesses: np.ndarray) -> np.ndarray:
    return of_length_one(np.array(guesses).T)


def helps(guess: np.ndarray, values: np.ndarray, fit: Projection, bar: float = CLEARLY) -> bool:
    """Whether the values rise with the guess, beyond the fit."""
    each = fit.residuals(as_columns(guess, values)).prod(axis=1)
    return bool(each.sum() > bar * np.sqrt(each @ each) + NEGLIGIBLE)
