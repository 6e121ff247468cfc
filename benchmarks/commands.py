"""Time whole commands on two cores, start-up included, beside ranger doing the same job.

python benchmarks/commands.py study | altmann | examples
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from shapes import Case, continuous, levels
from timing import HERE, RFBIAS, SNAKEMAKE, measured, save

RUN = [*RFBIAS, "run", "--cores", "2"]


def timed(label: str, folder: Path, *words: object, **environment: str) -> None:
    usage = measured(folder, *words, **environment)
    print(f"| {label} | {usage.wall:.1f} s | {usage.megabytes:.0f} MB |", flush=True)


def study(root: Path) -> None:
    grid = [
        *SNAKEMAKE,
        "--snakefile",
        HERE.parent / "Snakefile",
        "--config",
        "importances=[gini,permutation]",
    ]
    kernels = str(root / "kernels")
    timed("first run, compiling", root / "first", *grid, NUMBA_CACHE_DIR=kernels)
    for repeat in "abc":
        timed("later run", root / repeat, *grid, NUMBA_CACHE_DIR=kernels)
    timed("nothing to do", root / "a", *grid, NUMBA_CACHE_DIR=kernels)
    (root / "Snakefile").write_text("rule all:\n    input: 'Snakefile'\n")
    timed("Snakemake on an empty workflow", root, *SNAKEMAKE)
    timed("planning 10,000 seeds", root / "plan", *RUN, "--dry-run", "--config", "seeds=10000")
    timed("ranger", root, "Rscript", HERE / "grid.R")


def altmann(root: Path) -> None:
    X = levels(1000, "integer").X
    y = pd.Series((X["x2"] + X["x8"] % 2 + X["x32"] / 16 + continuous(1000, 3, 0).y) > 2)
    file = save(Case(X.astype("category"), y.astype("category")), root / "table.csv")
    timed("audit", root, *RFBIAS, "audit", file, "--target", "target", "--cores", 2)
    for importance in ("permutation", "impurity_corrected"):
        timed(f"ranger, {importance}", root, "Rscript", HERE / "altmann.R", file, importance)


def examples(root: Path) -> None:
    for config in sorted((HERE.parent / "examples").glob("*.yaml")):
        if config.stem != "audit":
            timed(config.stem, root, *RUN, "--configfile", config)


def main() -> None:
    suites = {"study": study, "altmann": altmann, "examples": examples}
    if " ".join(sys.argv[1:]) not in suites:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        suites[sys.argv[1]](Path(folder))


if __name__ == "__main__":
    main()
