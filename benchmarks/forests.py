"""Time one forest beside ranger, randomForest, scikit-learn, scikit-learn-intelex and fru.

python benchmarks/forests.py [--untuned] [--only TEXT] [--table FILE TARGET] [--fru PYTHON]

Prints a Markdown table of best CPU seconds: one thread, 100 trees, the same mtry and node size.
"""

import argparse
import importlib
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import rfbias
from rfbias.forest.settings import ForestSettings
from shapes import SHAPES, UNTUNED, Case, dummies, users_table
from timing import HERE, printed_seconds, save

TREES = 100
SECONDS = 1.5
RANDOMFOREST_CELLS, RANDOMFOREST_LEVELS = 1_000_000, 53
R_PEERS = ("ranger", "lean", "randomForest")
PYTHON_PEERS = {"scikit-learn": "sklearn.ensemble", "intelex": "sklearnex.ensemble"}
PEERS = (*R_PEERS, *PYTHON_PEERS, "fru")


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


def time_peers(case: Case, folder: Path, fru: str) -> dict[tuple[str, str], float]:
    X = dummies(case).X if case.encoding == "onehot" else case.X
    mtry = ForestSettings().mtry_for(X.shape[1], not case.is_regression)
    table = save(Case(X, case.y), folder / "table.csv")
    factors = X.select_dtypes("category").columns
    fits = X.size <= RANDOMFOREST_CELLS and all(X[factors].nunique() <= RANDOMFOREST_LEVELS)
    times = {
        (peer, measure): printed_seconds(
            "Rscript", HERE / "peers.R", table, peer, measure, mtry, TREES, SECONDS
        )
        for peer in R_PEERS[: 2 + fits]
        for measure in ("gini", "permutation")
    }
    for peer, module in PYTHON_PEERS.items():
        times[peer, "gini"] = time_in_python(module, X, case, mtry)
    if fru:
        words = [HERE / "fru_peer.py", table, mtry, TREES, SECONDS]
        times["fru", "permutation"] = printed_seconds(fru, *words)
    return times


def table_row(name: str, case: Case, aim: int, fru: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        peers = time_peers(case, Path(folder), fru)
    ours = {measure: time_ours(case, measure) for measure in ("gini", "permutation")}
    cells = [name, " / ".join(f"{seconds:.3g}" for seconds in ours.values())]
    for peer in PEERS:
        cells.append(" / ".join(f"{peers[peer, m]:.3g}" for m in ours if (peer, m) in peers))
    fastest = {m: min(t for (_, kind), t in peers.items() if kind == m) for m in ours}
    cells += [" / ".join(f"{math.floor(10 * fastest[m] / ours[m]) / 10}x" for m in ours), f"{aim}x"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--untuned", action="store_true", help="shapes not used for tuning")
    parser.add_argument("--only", default="", help="shapes whose name holds this text")
    parser.add_argument("--table", nargs=2, metavar=("FILE", "TARGET"))
    parser.add_argument("--fru", default="", metavar="PYTHON", help="one that has pyfru")
    given = parser.parse_args()
    shapes = UNTUNED if given.untuned else SHAPES
    if given.table:
        shapes = {Path(given.table[0]).name: (lambda: users_table(*given.table), 4)}
    print(f"| shape | rfbias | {' | '.join(PEERS)} | ratio | aim |")
    print("|---" * (len(PEERS) + 4) + "|")
    with threadpool_limits(1):
        for name, (make, aim) in shapes.items():
            if given.only in name:
                print(table_row(name, make(), aim, given.fru), flush=True)


if __name__ == "__main__":
    main()
