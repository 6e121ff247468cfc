"""Encodings that replace each level by the target's mean in it."""

from dataclasses import replace

import numpy as np

from rfbias.errors import InputError
from rfbias.tables.blocks import dealt
from rfbias.tables.dataset import TARGET_ENCODINGS, Dataset, Kind
from rfbias.tables.ranks import dense

FOLDS = 5


def encoded(dataset: Dataset, encoding: str, seed: int) -> Dataset:
    """Other encodings leave the values as they are."""
    if encoding not in TARGET_ENCODINGS:
        return dataset
    if dataset.target.classes > 2:
        raise InputError(f"The {encoding} encoding needs a target of two classes, or of numbers.")
    every = np.ones(dataset.rows, bool)
    splits = [(every, every)]
    if encoding == "target_crossfit":
        units = np.arange(dataset.rows) if dataset.groups is None else dataset.groups
        folds = dealt(units, FOLDS, seed)
        splits = [(folds != fold, folds == fold) for fold in np.unique(folds)]
    values = dataset.values.copy()
    for variable in np.flatnonzero(np.array(dataset.kinds) == "categorical"):
        codes = dense(dataset.values[variable])
        for seen, unseen in splits:
            means = _level_means(codes[seen], dataset.target.values[seen], codes.max() + 1)
            values[variable, unseen] = means[codes[unseen]]
    kinds: list[Kind] = ["numeric"] * len(values)
    return replace(dataset, values=values, kinds=tuple(kinds))


def _level_means(codes: np.ndarray, target: np.ndarray, levels: int) -> np.ndarray:
    """Shrunk towards the overall mean by Micci-Barreca's empirical Bayes rule."""
    counts = np.bincount(codes, minlength=levels)
    means = np.bincount(codes, target, levels) / np.maximum(counts, 1)
    variances = np.bincount(codes, (target - means[codes]) ** 2, levels) / np.maximum(counts, 1)
    trust = counts * target.var() / np.maximum(counts * target.var() + variances, 1e-300)
    return trust * means + (1 - trust) * target.mean()
