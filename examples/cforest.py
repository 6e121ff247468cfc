"""Permutation importance in a conditional-inference forest, from R's party."""

import subprocess
from pathlib import Path

import pandas as pd


def importance(
    X: pd.DataFrame, y: pd.Series, *, seed: int, threads: int, trees: int = 500, mtry: int = 2
) -> list[float]:
    target = "class_" + y.astype(str) if pd.api.types.is_integer_dtype(y) else y
    table = pd.concat([target, X], axis=1, ignore_index=True).to_csv(index=False, na_rep="NA")
    command = ["Rscript", Path(__file__).with_name("cforest.R"), *map(str, (seed, trees, mtry))]
    run = subprocess.run(command, input=table, capture_output=True, text=True, check=False)
    if run.returncode:
        raise RuntimeError(run.stderr)
    return list(map(float, run.stdout.split()))
