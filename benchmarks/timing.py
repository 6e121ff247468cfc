"""Time a whole process, and save a table as a user would have it."""

import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from shapes import Case

HERE = Path(__file__).resolve().parent
RFBIAS = [sys.executable, "-m", "rfbias"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """Of the largest process."""


def measured(folder: Path, *words: object, **environment: str) -> Usage:
    folder.mkdir(exist_ok=True)
    command = list(map(str, [sys.executable, HERE / "usage.py", *words]))
    run = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True)
    if run.returncode:
        sys.exit(run.stderr.decode())
    return Usage(*map(float, run.stdout.split()))


def printed_seconds(*words: object) -> float:
    """For a peer's script, which times itself."""
    return float(subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE).stdout)


def ratios(slower: Sequence[float], faster: Sequence[float]) -> str:
    """The median and the range, over runs that took turns."""
    each = sorted(a / b for a, b in zip(slower, faster, strict=True))
    middle, low, high = (
        f"{x:.0f}" if x >= 20 else f"{x:.1f}" for x in (statistics.median(each), each[0], each[-1])
    )
    return f"{middle}x ({low} to {high})" if each[1:] else f"{middle}x"


def save(case: Case, file: Path) -> Path:
    """Levels and classes as text, with `target` last."""
    factors = case.X.select_dtypes("category").columns
    as_text = case.X.assign(**{name: "l" + case.X[name].astype(str) for name in factors})
    target = (case.y if case.is_regression else "c" + case.y.astype(str)).rename("target")
    table = pd.concat([as_text, target], axis=1)
    if file.suffix == ".parquet":
        table.to_parquet(file)
    else:
        table.to_csv(file, index=False, float_format="%.8g")
    return file
