"""Time one forest beside ranger, randomForest, scikit-learn, scikit-learn-intelex and fru.

python benchmarks/forests.py [--untuned] [--only REGEX] [--table FILE TARGET] [--rounds N]

Each has one thread, 100 trees, and the same mtry and node size. After one look at every peer, ours
and the fastest take turns. `Rscript` and `python3.12` are those of environment.yml.
"""

import argparse
import re
import statistics
import tempfile
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

import rfbias
from peers import best_time
from rfbias.forest.settings import ForestSettings
from shapes import SHAPES, UNTUNED, Case, dummies, users_table
from timing import HERE, printed_seconds, ratios, save

TREES, SECONDS = 100, 0.7
MANY_ROWS = 5000
"""From so many, a tenth of the trees shows which peer is fastest."""
RANDOMFOREST_CELLS, RANDOMFOREST_LEVELS = 1_000_000, 53
IN_R = ("ranger", "lean", "randomForest")
PEERS = {"gini": (*IN_R, "scikit-learn", "intelex"), "permutation": (*IN_R, "fru")}


def time_ours(case: Case, measure: str) -> float:
    run = partial(rfbias.importance, case.X, case.y, [measure], case.encoding)
    run(trees=1)  # loads the compiled kernels
    return best_time(partial(run, trees=TREES), SECONDS)


def table_row(name: str, case: Case, folder: Path, rounds: int) -> str:
    X = dummies(case).X if case.encoding == "onehot" else case.X
    mtry = ForestSettings().mtry_for(X.shape[1], not case.is_regression)
    table = save(Case(X, case.y), folder / "table.csv")
    levels = X.select_dtypes("category").nunique()
    fits = X.size <= RANDOMFOREST_CELLS and all(levels <= RANDOMFOREST_LEVELS)

    def time_peer(peer: str, measure: str, trees: int = TREES) -> float:
        script = (
            ("Rscript", HERE / "peers.R") if peer in IN_R else ("python3.12", HERE / "peers.py")
        )
        return printed_seconds(*script, table, peer, measure, mtry, trees, SECONDS)

    cells = [name]
    for measure, peers in PEERS.items():
        few = TREES if len(X) < MANY_ROWS else TREES // 10
        first = {p: time_peer(p, measure, few) for p in peers if fits or p != "randomForest"}
        fastest = min(first, key=first.__getitem__)
        ours, theirs = zip(
            *((time_ours(case, measure), time_peer(fastest, measure)) for _ in range(rounds)),
            strict=True,
        )
        cells += [f"{statistics.median(ours):.3g}", fastest, ratios(theirs, ours)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--untuned", action="store_true", help="shapes not used for tuning")
    parser.add_argument("--only", default="")
    parser.add_argument("--table", nargs=2, metavar=("FILE", "TARGET"))
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    shapes = UNTUNED if given.untuned else SHAPES
    if given.table:
        shapes = {Path(given.table[0]).name: partial(users_table, *given.table)}
    print(f"| shape |{''.join(f' {measure}, s | fastest peer | ratio |' for measure in PEERS)}")
    print("|---" * 7 + "|")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        for name in filter(re.compile(given.only).search, shapes):
            print(table_row(name, shapes[name](), Path(folder), given.rounds), flush=True)


if __name__ == "__main__":
    main()
