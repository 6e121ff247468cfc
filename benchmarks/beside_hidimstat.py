"""The test of adding beside hidimstat's conditional feature importance, on the same data sets.

python benchmarks/beside_hidimstat.py [--seeds 100] [--only REGEX]
"""

import argparse
import re
import time

import numpy as np
import pandas as pd
from hidimstat import CFICV
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from calibration import adds, audited, hits
from designs import DESIGNS
from rfbias.tables.dataset import Dataset

FOLDS, TREES, SHUFFLES = 5, 100, 10


def hidimstat(dataset: Dataset) -> pd.DataFrame:
    """Its default test. Two classes are regressed on as 0 and 1, so the loss is Brier's."""
    method = CFICV(
        RandomForestRegressor(TREES, max_features=1 / 3, min_samples_leaf=5, random_state=0),
        KFold(FOLDS, shuffle=True, random_state=0),
        n_permutations=SHUFFLES,
        imputation_model_categorical=LogisticRegression(max_iter=1000),
        feature_types=[
            "categorical" if k == "categorical" else "continuous" for k in dataset.kinds
        ],
        random_state=0,
    )
    method.fit_importance(dataset.values.T, dataset.target.values)
    return pd.DataFrame({"adds_p_value": np.ravel(method.pvalues_)}, dataset.names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--only", default="Blesch|Chamma|weak")
    given = parser.parse_args()
    for name in filter(re.compile(given.only).search, DESIGNS):
        for tester in (audited, hidimstat):
            start = time.process_time()
            found = hits(DESIGNS[name], given.seeds, tester)
            seconds = (time.process_time() - start) / given.seeds
            print(f"{name}, {tester.__name__}, {seconds:.3f} s: {adds(found)}", flush=True)


if __name__ == "__main__":
    main()
