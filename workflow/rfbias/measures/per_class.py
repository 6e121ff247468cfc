"""Permutation importance within each class, as randomForest gives it."""

from dataclasses import replace

import numpy as np

from rfbias.forest.forest import Batch
from rfbias.measures.compute import TreeMeasure
from rfbias.measures.permutation import error_rises, free_donors, leaf_predictions


def _rises_and_squares(batch: Batch) -> np.ndarray:
    """Two by classes by variables."""
    target, unseen = batch.forest.dataset.target, batch.out_of_bag
    trees, shared = range(len(unseen)), (leaf_predictions(batch), *free_donors(batch))
    rises = []
    for own in target.labels == np.arange(target.classes)[:, None]:
        # Another class's row is wrong before and after, so it adds nothing.
        of_all = error_rises(batch, trees, *shared, truth=np.where(own, target.values, -1.0))
        share = (unseen * own).sum(axis=1) / np.maximum(unseen.sum(axis=1), 1e-12)
        rises.append(of_all / np.maximum(share, 1e-12)[:, None])
    return np.stack([np.sum(rises, axis=1), np.sum(np.square(rises), axis=1)])


def by_class(measure: TreeMeasure) -> TreeMeasure:
    """`permutation.raw` or `permutation.scaled`, giving classes by variables."""
    return replace(measure, collect=_rises_and_squares)
