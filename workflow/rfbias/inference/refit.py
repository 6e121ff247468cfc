"""Shuffle each variable and refit a small forest."""

from dataclasses import replace
from functools import partial

import numpy as np

from rfbias.forest.forest import Forest
from rfbias.inference.sequential import sequential_p_values
from rfbias.inference.trial import PermutationTest, Trial, Units
from rfbias.measures.out_of_bag import confirmed_best_gains
from rfbias.measures.score import smooth_forest
from rfbias.measures.shuffling import Shuffler
from rfbias.streams import stream
from rfbias.threads import in_order

TREES, SAMPLE, EXCEEDANCES = 40, 0.5, 8


def p_values(trial: Trial, units: Units) -> np.ndarray:
    return np.fromiter(in_order(partial(_p_value, trial), units, trial.threads), float)


def _p_value(trial: Trial, unit: np.ndarray) -> float:
    """Every refit reuses the forest's seed, so that only the shuffle differs."""
    dataset, codes, info = trial.dataset, trial.columns.codes.copy(), trial.columns.info
    # The statistic is in the target's units to the sixth power, which could overflow.
    dataset = replace(dataset, target=dataset.target.near_unit_scale())
    settings = smooth_forest(dataset, len(info), max(TREES, len(codes)), SAMPLE)
    columns = trial.columns._replace(codes=codes, info=_favouring(unit, info))
    forest = Forest(dataset, len(columns.info), settings, trial.seed)
    original = codes[unit]
    shuffle = Shuffler(dataset.rows, dataset.groups).scheme_for(original)
    rng = stream(trial.seed, "refit", int(unit[0]))

    def evidence() -> np.ndarray:
        return forest.sum_of(columns, confirmed_best_gains)[unit].sum(keepdims=True)

    def draw_null(_: int, __: np.ndarray) -> np.ndarray:
        codes[unit] = original[:, shuffle(rng, 1)[0]]
        return evidence()[None]

    return sequential_p_values(evidence(), draw_null, trial.most_refits, EXCEEDANCES)[0]


def _favouring(unit: np.ndarray, info: np.ndarray) -> np.ndarray:
    """List the unit's columns several times, so that a few trees try them often enough."""
    own = info[np.isin(info["variable"], unit)]
    return np.concatenate([info, np.tile(own, int(len(info) ** 0.5 / len(own)))])


test = PermutationTest(p_values)
