"""A regression's guesses of rows that played no part in choosing or fitting it."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.target_model import Effect, Search
from rfbias.inference.shares.least_squares import LeastSquares
from rfbias.tables.blocks import dealt
from rfbias.tables.dataset import Dataset
from rfbias.tables.sampling import stratified_sample

FOLDS = 10
FEWEST_ROWS, MOST_ROWS, MOST_VARIABLES, MOST_CELLS = 40, 200_000, 500, 4_000_000
MOST_CHOOSING_ROWS = 5000


class Regressions:
    """Each half of the `units` has the effects that the other half calls for."""

    def __init__(self, dataset: Dataset, units: np.ndarray) -> None:
        self.half = dealt(units, 2)
        with threadpool_limits(1):
            self.fits = [
                LeastSquares(dataset, _chosen(dataset, self.half != half)) for half in range(2)
            ]

    @staticmethod
    def are_worthwhile(dataset: Dataset) -> bool:
        rows, variables = dataset.rows, len(dataset.names)
        is_small = rows <= MOST_ROWS and variables <= MOST_VARIABLES
        return is_small and rows >= FEWEST_ROWS and rows * variables <= MOST_CELLS

    def guesses(self, units: np.ndarray) -> np.ndarray:
        """Outputs by rows. A fold's slopes come from all the other folds."""
        fold, guesses = dealt(units, FOLDS), np.empty_like(self.fits[0].outputs)
        with threadpool_limits(1):
            for each, half in np.unique([fold, self.half], axis=1).T:
                fit, rows = self.fits[half], (fold == each) & (self.half == half)
                guesses[rows] = fit.predicted(fit.without(fold == each), rows)
        outputs = self.fits[0].outputs
        return guesses.clip(outputs.min(axis=0), outputs.max(axis=0)).T


def _chosen(dataset: Dataset, rows: np.ndarray) -> list[Effect]:
    target = dataset.target
    if not target.has_classes:
        target = target.as_numbers(target.values)
    part = replace(dataset.as_independent, target=target).take(np.flatnonzero(rows))
    problem = Problem.of(stratified_sample(part, MOST_CHOOSING_ROWS))
    given = [Effect("shape", (variable,)) for variable in problem.given]
    return [*given, *Search(problem, 1).best.effects]
