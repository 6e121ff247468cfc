"""Run the workflow in the working folder: as a command, or job by job in this process."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from rfbias import read_results
from rfbias.storage.job import carry_out, write_orders
from rfbias.storage.keys import r_packages
from rfbias.studies.config import parse_study
from rfbias.studies.plan import StudyPlan

ROOT = Path(__file__).parents[2]
TINY = {
    "seeds": 4,
    "trees": [5],
    "rows": 60,
    "max_levels": 5,
    "encodings": ["factor"],
    "importances": ["gini"],
    "plot": {"dpi": 30},
}


def command(*words, root=ROOT):
    return subprocess.run(
        [sys.executable, "-m", "rfbias", *words],
        env=os.environ | {"PYTHONPATH": str(root / "workflow")},
        capture_output=True,
        text=True,
        timeout=600,
    )


def jobs(*words, root=ROOT):
    """Call `rfbias run`, and count its jobs by rule."""
    run = command("run", "--cores", "2", *words, root=root)
    assert run.returncode == 0, run.stdout + run.stderr
    counts = dict(re.findall(r"^(\w+) +(\d+)$", run.stdout + run.stderr, re.MULTILINE))
    idle = ("all", "total", "tables_files", "report_files")
    return {rule: int(count) for rule, count in counts.items() if rule not in idle}


def need_r(*packages):
    if not shutil.which("Rscript") or not r_packages().keys() >= set(packages):
        stop = pytest.fail if "REQUIRE_R" in os.environ else pytest.skip
        stop(f"needs Rscript on the path, with {', '.join(['base', *packages])}")


def plan_of(config):
    return StudyPlan(parse_study({}, config))


def run_step(orders, output, threads=1):
    carry_out(write_orders(**orders), output, threads)


def fit(config):
    plan = plan_of(config)
    for block in plan.blocks():
        if not block.exists():
            run_step(plan.fit_orders(block.parent.name), block, plan.study.threads)
    return plan


def tabulate(config):
    plan = fit(config)
    run_step(plan.tables.orders, plan.tables.marker)
    return read_results(plan.tables.results[0])


def report(config):
    tabulate(config)
    plan = plan_of(config)
    for block in plan.root_gains:
        run_step(plan.explain_orders, block)
    run_step(plan.report.orders, plan.report.marker)
    return plan


def snapshot(folder, pattern="*"):
    """Changes whenever one of these files is added, removed or written again."""
    return {path: path.stat().st_mtime_ns for path in folder.rglob(pattern) if path.is_file()}


def blocks_in(page, language):
    """The code of a page of the manual."""
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def table_of(name, study="levels"):
    return pd.read_csv(f"results/{study}/{name}.csv")
