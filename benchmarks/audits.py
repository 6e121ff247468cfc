"""Time the default audit. Runs take turns, and each ratio is given with its range.

python benchmarks/audits.py boruta | cores | beside | first | growth
                            [--untuned] [--only REGEX] [--table FILE TARGET] [--rounds N]

boruta   `rfbias.audit` beside Boruta, in CPU seconds on a table that each has read
cores    the command on one core and on two, and Snakemake, in wall seconds
beside   the command beside that of --checkout, in CPU seconds
first    the same with nothing compiled yet, on the README's table, in wall seconds
growth   the command on a table and on one with many more rows or classes
"""

import argparse
import json
import re
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from threadpoolctl import threadpool_limits

import rfbias
from audit_tables import GROWING, TABLES, UNTUNED
from shapes import Case, mixed, users_table
from timing import HERE, RFBIAS, SNAKEMAKE, Usage, measured, printed_seconds, ratios, save


def in_python(case: Case) -> float:
    started = time.process_time()
    with threadpool_limits(1):
        rfbias.audit(case.X, case.y)
    return time.process_time() - started


def command(file: Path, cores: int, target: str = "target", **environment: str) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        words = ["audit", file, "--target", target, "--cores", cores]
        return measured(Path(folder), *RFBIAS, *words, **environment)


def told(usages: list[Usage], clock: str) -> str:
    seconds = median(getattr(usage, clock) for usage in usages)
    return f"{seconds:.1f} s, {max(usage.megabytes for usage in usages):.0f} MB"


def compared(runs: list[tuple[Usage, Usage]], clock: str) -> list[str]:
    """The first of each pair is expected to be the slower."""
    slower, faster = ([run[side] for run in runs] for side in (0, 1))
    seconds = ([getattr(usage, clock) for usage in side] for side in (slower, faster))
    return [told(slower, clock), told(faster, clock), ratios(*seconds)]


def boruta(case: Case, file: Path, given: argparse.Namespace) -> list[str]:
    """Each run of Boruta lies between two of ours."""
    ours, theirs = [in_python(case)], []
    for _ in range(given.rounds):
        theirs.append(printed_seconds("Rscript", HERE / "boruta.R", file))
        ours.append(in_python(case))
    spread = ratios(2 * theirs, ours[:-1] + ours[1:])
    return [f"{median(ours):.1f} s", f"{median(theirs):.0f} s", spread]


def cores(_: Case, file: Path, given: argparse.Namespace) -> list[str]:
    runs = [(command(file, 1), command(file, 2)) for _ in range(given.rounds)]
    config = "audit=" + json.dumps({"file": str(file), "target": "target"})
    with tempfile.TemporaryDirectory() as folder:
        workflow = measured(Path(folder), *SNAKEMAKE, "-s", HERE.parent / "Snakefile", "-C", config)
    return [*compared(runs, "wall"), f"{workflow.wall:.1f} s"]


def beside(_: Case, file: Path, given: argparse.Namespace) -> list[str]:
    other = partial(command, PYTHONPATH=str(given.checkout.resolve() / "workflow"))
    return compared([(other(file, 1), command(file, 1)) for _ in range(given.rounds)], "cpu")


def first(given: argparse.Namespace) -> list[str]:
    def run(checkout: Path) -> Usage:
        with tempfile.TemporaryDirectory() as kernels:
            code, file = str(checkout.resolve() / "workflow"), HERE.parent / "examples/patients.csv"
            return command(file, 2, "readmitted", PYTHONPATH=code, NUMBA_CACHE_DIR=kernels)

    return compared([(run(given.checkout), run(HERE.parent)) for _ in range(given.rounds)], "wall")


def rows(given: argparse.Namespace, folder: Path) -> Iterator[list[str]]:
    is_wanted = re.compile(given.only).search
    if given.what == "first":
        yield ["the first audit", *first(given)]
        return
    for levels, classes in [(3, 0), (50, 2), (3, 3)]:  # compiles and loads the kernels
        in_python(mixed(200, (levels,), classes))
    if given.what == "growth":
        for name in filter(is_wanted, GROWING):
            large, small = (
                save(make(), folder / f"{at}.parquet") for at, make in enumerate(GROWING[name])
            )
            runs = [(command(large, 1), command(small, 1)) for _ in range(given.rounds)]
            yield [name, *compared(runs, "cpu")]
        return
    tables = UNTUNED if given.untuned else TABLES
    if given.table:
        tables = {Path(given.table[0]).name: partial(users_table, *given.table)}
    measure = {"boruta": boruta, "cores": cores, "beside": beside}[given.what]
    for name in filter(is_wanted, tables):
        case = tables[name]()
        yield [name, *measure(case, save(case, folder / "table.csv"), given)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["boruta", "cores", "beside", "first", "growth"])
    parser.add_argument("--untuned", action="store_true", help="tables not used for tuning")
    parser.add_argument("--only", default="")
    parser.add_argument("--table", nargs=2, metavar=("FILE", "TARGET"))
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--checkout", type=Path, default=HERE.parent, help="of another version")
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(parser.parse_args(), Path(folder)):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
