"""Best CPU seconds of one peer's forest. Not all are built for our Python, so they run apart.

python peers.py TABLE.csv PEER MEASURE MTRY TREES SECONDS
"""

import importlib
import sys
import time
from collections.abc import Callable

import pandas as pd
from threadpoolctl import threadpool_limits

MODULES = {"scikit-learn": "sklearn.ensemble", "intelex": "sklearnex.ensemble", "fru": "pyfru"}
FRU_LEVELS = 5
"""It takes a factor of more as integers, and panics past 20."""


def fitting(table: pd.DataFrame, peer: str, mtry: int, trees: int) -> Callable[[], object]:
    y = table.pop("target")
    kind = "RandomForestClassifier" if y.dtype == "category" else "RandomForestRegressor"
    forest = getattr(importlib.import_module(MODULES[peer]), kind)
    # Integer codes are an easier job than subsets of levels.
    for name, column in table.select_dtypes("category").items():
        if peer != "fru" or column.nunique() > FRU_LEVELS:
            table[name] = column.cat.codes.astype(int)
    if peer == "fru":
        model = forest(trees, mtry, save_forest=False, calculate_importance=True, threads=1)
        return lambda: (model.fit(table, y), model.importance())
    matrix = table.to_numpy("float32")
    y, least = (y.cat.codes, 2) if y.dtype == "category" else (y, 6)
    model = forest(trees, max_features=mtry, min_samples_split=least, n_jobs=1)
    return lambda: model.fit(matrix, y).feature_importances_


def best_time(run: Callable[[], object], seconds: float) -> float:
    times: list[float] = []
    while sum(times) < seconds:
        started = time.process_time()
        run()
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    file, peer, _, mtry, trees, seconds = sys.argv[1:]
    table = pd.read_csv(file)
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    fit = fitting(table, peer, int(mtry), int(trees))
    with threadpool_limits(1):
        print(best_time(fit, float(seconds)))


if __name__ == "__main__":
    main()
