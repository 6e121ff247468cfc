"""`share` against exact Shapley shares, and beside mean absolute SHAP and SAGE.

python benchmarks/shares.py [--rows 1000] [--sets 100]          the audit's shares and intervals
python benchmarks/shares.py --peers [--rows 1000] [--sets 10]   all three measures, on one thread
"""

import argparse
import time
from collections.abc import Callable

import lightgbm
import numpy as np
import pandas as pd
import sage
from threadpoolctl import threadpool_limits

import rfbias
from share_designs import DESIGNS

Measure = Callable[[pd.DataFrame, np.ndarray], np.ndarray]
BACKGROUND_ROWS = 128
"""SAGE's time grows in proportion to them."""


def misallocated(values: np.ndarray, truth: np.ndarray) -> float:
    """The part of the total that goes to the wrong columns."""
    values = values.clip(0)
    return np.abs(values / values.sum() - truth / truth.sum()).sum() / 2


def _boosted(X: pd.DataFrame, y: np.ndarray) -> tuple[lightgbm.Booster, np.ndarray, np.ndarray]:
    """Stopped early on a fifth of the rows. Also the columns as codes, and that fifth."""
    factors = np.flatnonzero(X.dtypes == "category").tolist()
    codes, is_held = X.astype(float).to_numpy(), np.arange(len(y)) % 5 == 0
    train, held = (
        lightgbm.Dataset(codes[rows], y[rows], categorical_feature=factors)
        for rows in (~is_held, is_held)
    )
    settings = {"learning_rate": 0.05, "num_leaves": 8, "num_threads": 1, "verbose": -1}
    stop = lightgbm.early_stopping(30, verbose=False)
    return lightgbm.train(settings, train, 2000, [held], callbacks=[stop]), codes, is_held


def mean_absolute_shap(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    model, codes, _ = _boosted(X, y)
    return np.abs(model.predict(codes, pred_contrib=True, num_threads=1))[:, :-1].mean(axis=0)


def sage_values(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """On the rows that the trees did not learn from, to the package's default convergence."""
    model, codes, is_held = _boosted(X, y)
    background = codes[~is_held][:BACKGROUND_ROWS]
    imputer = sage.MarginalImputer(lambda x: model.predict(x, num_threads=1), background)
    estimator = sage.PermutationEstimator(imputer, "mse", random_state=0)
    return estimator(codes[is_held], y[is_held], bar=False).values


MEASURES: dict[str, Measure] = {
    "share": lambda X, y: rfbias.importance(X, y, "share")["share"].to_numpy(),
    "SHAP": mean_absolute_shap,
    "SAGE": sage_values,
}


def beside_peers(design: str, rows: int, sets: int) -> str:
    found = []
    for seed in range(sets):
        X, y, truth = DESIGNS[design](np.random.default_rng(1000 + seed), rows)
        for name, measure in MEASURES.items():
            start = time.process_time()
            found.append((name, misallocated(measure(X, y), truth), time.process_time() - start))
    means = pd.DataFrame(found).groupby(0, sort=False).mean()
    return ", ".join(f"{name} {wrong:.3f} in {s:.2f} s" for name, wrong, s in means.itertuples())


def audited(design: str, rows: int, sets: int) -> str:
    found = []
    for seed in range(sets):
        X, y, truth = DESIGNS[design](np.random.default_rng(1000 + seed), rows)
        table = rfbias.audit(X, y, trees=20, independent=True).variables
        covers = ((table["share_low"] <= truth) & (truth <= table["share_high"])).to_numpy()
        total = table["share"].sum() / truth.sum()
        found.append([misallocated(table["share"].to_numpy(), truth), total, *covers])
    wrong, total, *coverage = np.mean(found, axis=0)
    real = np.compress(truth > 0, coverage)
    return (
        f"misallocated {wrong:.3f}, total {total:.2f} of the truth, coverage {real.mean():.3f} "
        f"(least {real.min():.2f}; with noise {np.mean(coverage):.3f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--sets", type=int, default=100)
    parser.add_argument("--peers", action="store_true")
    given = parser.parse_args()
    MEASURES["share"](*DESIGNS["levels"](np.random.default_rng(0), 1000)[:2])  # compiles
    with threadpool_limits(1):
        for design in given.designs:
            run = beside_peers if given.peers else audited
            print(f"{design}, {given.rows} rows: {run(design, given.rows, given.sets)}", flush=True)


if __name__ == "__main__":
    main()
