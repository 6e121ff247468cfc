"""Altmann et al.: shuffle the target and refit. Exact only when nothing at all matters."""

from dataclasses import replace

import numpy as np

from rfbias.forest.settings import ForestSettings
from rfbias.inference.sequential import sequential_p_values
from rfbias.inference.trial import PermutationTest, Trial, Units
from rfbias.measures import permutation
from rfbias.measures.shuffling import Shuffler
from rfbias.streams import stream

EXCEEDANCES = 8


def p_values(trial: Trial, units: Units) -> np.ndarray:
    dataset, settings = trial.dataset, ForestSettings(trees=trial.trees)
    shuffle = Shuffler(dataset.rows, dataset.groups).scheme_for(dataset.target.values[None])

    def importances(order: np.ndarray) -> np.ndarray:
        data = replace(dataset, target=dataset.target.take(order))
        found = permutation.raw(data, trial.columns, settings, trial.seed, trial.threads)
        return np.array([found[unit].sum() for unit in units])

    def draw_null(step: int, still_open: np.ndarray) -> np.ndarray:
        return importances(shuffle(stream(trial.seed, "pimp", step), 1)[0])[None, still_open]

    observed = importances(np.arange(dataset.rows))
    return sequential_p_values(observed, draw_null, trial.most_refits, EXCEEDANCES)


test = PermutationTest(p_values, study_refits=100)
