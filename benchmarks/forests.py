"""Time one forest beside ranger, randomForest, scikit-learn and scikit-learn-intelex.

python benchmarks/forests.py [--untuned] [--only TEXT] [--table FILE TARGET]

Prints a Markdown table of best CPU seconds: one thread, 100 trees, the same mtry and node size.
"""

import argparse
import importlib
import math
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import rfbias
from rfbias.forest.settings import ForestSettings
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import read_table
from shapes import SHAPES, UNTUNED, Case, dummies

TREES = 100
SECONDS = 1.5
RANDOMFOREST_CELLS, RANDOMFOREST_LEVELS = 1_000_000, 53
R_PEERS = ("ranger", "lean", "randomForest")
PYTHON_PEERS = {"scikit-learn": "sklearn.ensemble", "intelex": "sklearnex.ensemble"}


def best_time(run: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS:
        started = time.process_time()
        run()
        times.append(time.process_time() - started)
    return min(times)


def time_ours(case: Case, measure: str) -> float:
    def run(trees: int = TREES) -> None:
        rfbias.importance(case.X, case.y, [measure], case.encoding, trees)

    run(trees=1)  # loads the compiled kernels
    return best_time(run)


def time_in_r(peer: str, table: Path, measure: str, mtry: int) -> float:
    script = Path(__file__).with_name("peers.R")
    words = ["Rscript", *map(str, (script, table, peer, measure, mtry, TREES, SECONDS))]
    return float(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


def time_in_python(module: str, X: pd.DataFrame, case: Case, mtry: int) -> float:
    """These have no subset splits, so factors enter as integer codes: an easier job."""
    ensemble = importlib.import_module(module)
    kind = "RandomForestRegressor" if case.is_regression else "RandomForestClassifier"
    matrix = X.apply(lambda x: x.cat.codes if x.dtype == "category" else x).to_numpy(np.float32)
    y = case.y if case.is_regression else pd.factorize(case.y)[0]
    model = getattr(ensemble, kind)(
        TREES, max_features=mtry, min_samples_split=6 if case.is_regression else 2, n_jobs=1
    )
    return best_time(lambda: model.fit(matrix, y).feature_importances_)


def time_peers(case: Case, folder: Path) -> dict[tuple[str, str], float]:
    X = dummies(case).X if case.encoding == "onehot" else case.X
    mtry = ForestSettings().mtry_for(X.shape[1], not case.is_regression)
    factors = X.select_dtypes("category").columns
    as_text = X.assign(**{name: "l" + X[name].astype(str) for name in factors})
    target = (case.y if case.is_regression else "c" + case.y.astype(str)).rename("target")
    pd.concat([as_text, target], axis=1).to_csv(folder / "table.csv", index=False)
    fits = X.size <= RANDOMFOREST_CELLS and all(X[factors].nunique() <= RANDOMFOREST_LEVELS)
    times = {
        (peer, measure): time_in_r(peer, folder / "table.csv", measure, mtry)
        for peer in R_PEERS[: 2 + fits]
        for measure in ("gini", "permutation")
    }
    for peer, module in PYTHON_PEERS.items():
        times[peer, "gini"] = time_in_python(module, X, case, mtry)
    return times


def table_row(name: str, case: Case, aim: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        peers = time_peers(case, Path(folder))
    ours = {measure: time_ours(case, measure) for measure in ("gini", "permutation")}
    cells = [name, " / ".join(f"{seconds:.3g}" for seconds in ours.values())]
    for peer in (*R_PEERS, *PYTHON_PEERS):
        cells.append(" / ".join(f"{peers[peer, m]:.3g}" for m in ours if (peer, m) in peers))
    fastest = {m: min(t for (_, kind), t in peers.items() if kind == m) for m in ours}
    cells += [" / ".join(f"{math.floor(10 * fastest[m] / ours[m]) / 10}x" for m in ours), f"{aim}x"]
    return f"| {' | '.join(cells)} |"


def users_table(file: str, target: str) -> Case:
    """Peers need complete data, so missing values become the lowest value."""
    data = read_table(file, ReadingOptions(target=target)).dataset
    X = pd.DataFrame(data.values.T).add_prefix("x")
    X = X.fillna(X.min() - 1)
    X = X.astype(
        {x: "category" for x, kind in zip(X, data.kinds, strict=True) if kind != "numeric"}
    )
    return Case(
        X, pd.Series(data.target.values, dtype="category" if data.target.has_classes else float)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--untuned", action="store_true", help="shapes not used for tuning")
    parser.add_argument("--only", default="", help="shapes whose name holds this text")
    parser.add_argument("--table", nargs=2, metavar=("FILE", "TARGET"))
    given = parser.parse_args()
    shapes = UNTUNED if given.untuned else SHAPES
    if given.table:
        shapes = {Path(given.table[0]).name: (lambda: users_table(*given.table), 2)}
    print(f"| shape | rfbias | {' | '.join([*R_PEERS, *PYTHON_PEERS])} | ratio | aim |")
    print("|---" * 9 + "|")
    with threadpool_limits(1):
        for name, (make, aim) in shapes.items():
            if given.only in name:
                print(table_row(name, make(), aim), flush=True)


if __name__ == "__main__":
    main()
