"""Gini importance from scikit-learn's own forest, in R's units."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from rfbias.forest.columns import INDICATOR, Columns
from rfbias.forest.settings import ForestSettings
from rfbias.streams import stream
from rfbias.tables.dataset import Dataset


def as_matrix(columns: Columns) -> np.ndarray:
    """Rows by columns, with every indicator written out."""
    matrix = np.empty((columns.codes.shape[1], len(columns.info)), np.float32, order="F")
    for index, column in enumerate(columns.info):
        codes = columns.codes[column["variable"]]
        if column["kind"] == INDICATOR:
            matrix[:, index] = codes == column["level"]
        else:
            matrix[:, index] = columns.values[column["variable"], codes]
    return matrix


def gini(
    dataset: Dataset, columns: Columns, settings: ForestSettings, seed: int, threads: int
) -> np.ndarray:
    model = (RandomForestClassifier if dataset.target.has_classes else RandomForestRegressor)(
        n_estimators=settings.trees,
        max_features=settings.mtry_for(len(columns.info), dataset.target.has_classes),
        min_samples_split=settings.node_size_for(dataset.target.has_classes) + 1,
        min_samples_leaf=settings.min_leaf,
        max_depth=settings.max_depth,
        max_samples=None if settings.fraction() == 1 else settings.fraction(),
        random_state=int(stream(seed, "sklearn").integers(2**32)),
        n_jobs=threads,
    ).fit(as_matrix(columns), dataset.target.values)
    # scikit-learn divides each tree's gains by the root's weight; R does not.
    gains = sum(
        tree.compute_feature_importances(normalize=False) * tree.weighted_n_node_samples[0]
        for tree in (estimator.tree_ for estimator in model.estimators_)
    )
    return np.bincount(columns.info["variable"], gains, len(columns.codes)) / settings.trees
