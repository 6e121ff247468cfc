"""Time the default audit through each interface, beside Boruta and another version of rfbias.

python benchmarks/audits.py [--untuned] [--only REGEX] [--table FILE TARGET] [--no-boruta]
                            [--beside CHECKOUT]

Boruta is timed on a table that it has read, so its ratio is to `rfbias.audit` on a data frame.
Another version's is to the command. Both are in CPU seconds on one core.
"""

import argparse
import json
import re
import tempfile
import time
from functools import partial
from pathlib import Path

import rfbias
from audit_tables import TABLES, UNTUNED
from shapes import Case, mixed, users_table
from timing import HERE, RFBIAS, SNAKEMAKE, Usage, measured, printed_seconds, save

HEADINGS = "table", "Python", "Boruta", "command", "other version", "two cores", "Snakemake"


def in_python(case: Case) -> float:
    started = time.process_time()
    rfbias.audit(case.X, case.y)
    return time.process_time() - started


def table_row(name: str, case: Case, root: Path, given: argparse.Namespace) -> list[str]:
    saved = save(case, root / "table.csv")
    file, target = given.table or (saved, "target")
    file = Path(file).resolve()

    def command(folder: str, cores: int, **environment: str) -> Usage:
        words = ["audit", file, "--target", target, "--out", "out", "--cores", cores]
        return measured(root / folder, *RFBIAS, *words, **environment)

    python, one, two = in_python(case), command("one", 1), command("two", 2)
    config = "audit=" + json.dumps({"file": str(file), "target": target})
    workflow = measured(root / "jobs", *SNAKEMAKE, "-s", HERE.parent / "Snakefile", "-C", config)
    boruta = earlier = ""
    if not given.no_boruta:
        seconds = printed_seconds("Rscript", HERE / "boruta.R", saved)
        boruta = f"{seconds:.0f} s, {seconds / python:.1f}x"
    if given.beside:
        other = command("other", 1, PYTHONPATH=str(Path(given.beside, "workflow").resolve()))
        earlier = f"{other.cpu:.1f} s, {other.cpu / one.cpu:.1f}x"
    return [
        *(name, f"{python:.1f} s", boruta, f"{one.cpu:.1f} s, {one.megabytes:.0f} MB", earlier),
        f"{two.wall:.1f} s, {two.megabytes:.0f} MB, {one.wall / two.wall:.2f}x",
        f"{workflow.wall:.1f} s",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--untuned", action="store_true", help="tables not used for tuning")
    parser.add_argument("--only", default="")
    parser.add_argument("--table", nargs=2, metavar=("FILE", "TARGET"))
    parser.add_argument("--no-boruta", action="store_true", help="it is slow on many rows")
    parser.add_argument("--beside", default="", metavar="CHECKOUT")
    given = parser.parse_args()
    tables = UNTUNED if given.untuned else TABLES
    if given.table:
        tables = {Path(given.table[0]).name: partial(users_table, *given.table)}
    for levels, classes in [(3, 0), (50, 2), (3, 3)]:  # compiles and loads the kernels
        in_python(mixed(200, (levels,), classes))
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for name in filter(re.compile(given.only).search, tables):
        with tempfile.TemporaryDirectory() as folder:
            row = table_row(name, tables[name](), Path(folder), given)
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
