"""What a Snakemake user expects of a workflow: reports, a schema, modules and profiles."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import jsonschema
import pytest

from rfbias.audits.config import AnalysisOptions
from rfbias.audits.stages import wanted_stages
from rfbias.cli import workflow
from rfbias.errors import InputError
from rfbias.validation import read_yaml
from running import ROOT, TINY, command, jobs, plan_of, snapshot

pytestmark = pytest.mark.usefixtures("folder")

SCHEMA = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
TABLE = str(ROOT / "examples/patients.csv")
AUDIT = {"audit": {"file": TABLE, "target": "readmitted", "trees": 20, "refits": 0}}
SNAKEMAKE = (sys.executable, "-m", "snakemake", "--cores=2")
OUT = Path("results/levels")
PARENT = """
configfile: "config.yaml"

module rfbias:
    snakefile: {snakefile!r}
    config: config["study"]
    {prefix}

use rule * from rfbias as rfbias_*

module audit:
    snakefile: {snakefile!r}
    config: config["table"]

use rule * from audit as audit_*

onstart:
    rfbias.onstart()

rule mine:
    default_target: True
    input: "{folder}results/levels/summary.csv", "results/audit/variables.csv"
    output: "mine.csv"
    shell: "cat {{input}} > {{output}}"
"""


def configure(config):
    Path("config.yaml").write_text(json.dumps(config))


def snakemake(*words):
    return subprocess.run([*SNAKEMAKE, *words], capture_output=True, text=True, timeout=600)


def write_parent(prefix=""):
    configure({"study": TINY, "table": AUDIT})
    line = f"prefix: {prefix!r}" if prefix else ""
    text = PARENT.format(snakefile=str(ROOT / "Snakefile"), prefix=line, folder=prefix)
    Path("Snakefile").write_text(text)


@contextmanager
def long_run():
    """A run that is fitting, and then gets Ctrl-C."""
    words = [*SNAKEMAKE, "-s", ROOT / "Snakefile", "--config", "rows=100000", "trees=100000"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        try:
            assert any("rule fit:" in line for line in run.stderr)
            yield
        finally:
            os.killpg(run.pid, signal.SIGINT)
            run.communicate(timeout=60)


def reported():
    run = command("run", "--report", "report.zip")
    assert run.returncode == 0, run.stderr
    return {Path(name).name for name in zipfile.ZipFile("report.zip").namelist() if "/raw/" in name}


@pytest.mark.slow
def test_a_finished_study_has_its_report_summary_and_benchmarks_and_keeps_its_results():
    configure(TINY)
    assert jobs()["fit"] == 1
    plan = plan_of(TINY)
    results = [*plan.tables.results, *plan.report.results]
    assert reported() == {path.name for path in results} > {"overview.png"}
    rows = [line.split("\t") for line in command("run", "--summary").stdout.splitlines()]
    assert set(map(str, results)) <= {row[0] for row in rows if row[-2:] == ["ok", "no update"]}
    (benchmark,) = OUT.glob("logs/*/0-4.tsv")
    assert float(benchmark.read_text().splitlines()[1].split()[0]) > 0

    for unneeded in (OUT / "logs", ".snakemake"):
        shutil.rmtree(unneeded)
    assert "Nothing to be done" in command("run").stderr

    # The job that would replace the results fails, as its block is damaged within.
    before = snapshot(OUT, "*.csv")
    (block,) = plan.blocks()
    whole = block.read_bytes()
    block.write_bytes(whole[:60] + bytes(20) + whole[80:])
    assert "was damaged" in command("run", "--config", "seeds=3").stderr
    assert snapshot(OUT, "*.csv") == before

    with long_run():
        second = command("run", "--config", "seeds=5")
    assert second.returncode == 1
    assert second.stderr.count(f"Another run is using {OUT}") == 1
    assert not re.search("Traceback|LockException", second.stderr)
    assert snapshot(OUT, "*.csv") == before


@pytest.mark.slow
@pytest.mark.parametrize("config", [TINY, AUDIT], ids=["study", "audit"])
def test_lint_finds_only_the_documented_exceptions(config):
    configure(config)
    _, *sections = command("run", "--lint").stderr.split("Lints for ")
    found = {
        (section.split()[1].endswith("_files"), title)
        for section in sections
        for title in re.findall(r"^ +\* (.*):$", section, re.MULTILINE)
    }
    conda = "Specify a conda environment or container for each rule."
    assert found == {(False, conda), (True, conda), (True, "No log directive defined")}
    assert all(title in (ROOT / "docs/snakemake.md").read_text() for _, title in found)


@pytest.mark.slow
def test_an_audit_is_one_job_on_one_machine_and_the_same_stage_by_stage():
    configure(AUDIT)
    assert jobs() == {"publish": 1}
    assert jobs() == {}
    table = Path("results/audit/variables.csv").read_bytes()
    stages = wanted_stages(AnalysisOptions(refits=0))
    assert jobs("--forceall") == dict.fromkeys([*stages, "publish"], 1)
    assert Path("results/audit/variables.csv").read_bytes() == table
    assert jobs("--dry-run") == {}


@pytest.mark.slow
def test_a_study_and_an_audit_run_as_modules():
    write_parent()
    run = snakemake()
    assert run.returncode == 0, run.stderr
    assert "audit_publish" in run.stderr
    parts = (OUT / "summary.csv", Path("results/audit/variables.csv"))
    assert Path("mine.csv").read_bytes() == b"".join(part.read_bytes() for part in parts)
    assert (OUT / "provenance/rfbias.lock").exists()
    assert not (OUT / "figures").exists(), "only the parent's target was asked for"
    assert "Nothing to be done" in snakemake().stderr
    run = snakemake("results/audit/variables.csv", "--forceall")
    assert run.returncode == 0, run.stderr
    assert all(f"audit_{stage}" in run.stderr for stage in wanted_stages(AnalysisOptions(refits=0)))

    configure(AUDIT)
    assert "report.html" in reported()


@pytest.mark.slow
def test_a_modules_prefix_is_refused():
    write_parent(prefix="elsewhere/")
    run = snakemake()
    assert run.returncode == 1
    assert "A module takes no prefix" in run.stderr
    assert not Path("elsewhere").exists()


@pytest.mark.slow
def test_a_limit_on_local_jobs_is_no_cluster():
    config = TINY | {"seeds": 30_000, "rows": 1000, "trees": 100}
    configure(config)
    local, queued = (len(plan_of(config).blocks(on_cluster)) for on_cluster in (False, True))
    assert jobs("--jobs", "2", "--dry-run")["fit"] == local > queued


@pytest.mark.slow
def test_squeue_is_asked_for_hidden_partitions_too():
    """Root sees them anyway, so the test cluster cannot show this."""
    write_parent()
    with Path("Snakefile").open("a") as file:
        file.write('\nimport os\nprint("SQUEUE_ALL", os.environ["SQUEUE_ALL"])\n')
    assert "SQUEUE_ALL 1" in snakemake("--list-rules").stdout


def test_sacct_loses_who_cancelled_a_job_but_not_its_status(folder):
    Path("sacct").write_text("#!/bin/sh\necho '7|CANCELLED by 1000'; echo \"8|$1\"; exit 3\n")
    Path("sacct").chmod(0o700)
    path = ":".join([*[str(ROOT / "scripts/slurm")] * 2, str(folder), os.environ["PATH"]])
    run = subprocess.run(["sacct", "RUNNING"], env={"PATH": path}, capture_output=True, text=True)
    assert (run.stdout, run.returncode) == ("7|CANCELLED\n8|RUNNING\n", 3)


@pytest.mark.parametrize("place", ["slurm", "settings/snakemake/slurm"])
def test_a_users_own_slurm_profile_wins(folder, monkeypatch, place):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "settings"))
    monkeypatch.setattr(workflow, "find_spec", lambda _: True)
    Path(place).mkdir(parents=True)
    Path(place, "notes.yaml").touch()
    assert workflow.snakemake_command(["--profile=slurm"])[-1] == str(ROOT / "profiles/slurm")
    Path(place, "config.yaml").touch()
    assert workflow.snakemake_command(["--profile=slurm"])[-1] == "slurm"


@pytest.mark.parametrize("option", ["--profile", "--executor"])
def test_a_missing_slurm_plugin_is_explained(folder, monkeypatch, option):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))
    monkeypatch.setattr(workflow, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"rfbias\[slurm\].*pip install"):
        workflow.snakemake_command([option, "slurm"])


def test_the_schema_is_current():
    script = [sys.executable, ROOT / "scripts/write_schema.py"]
    written = subprocess.check_output(script, env=os.environ | {"PYTHONPATH": ROOT / "workflow"})
    assert json.loads(written) == SCHEMA, "Run scripts/write_schema.py as its first line says."
    jsonschema.Draft7Validator.check_schema(SCHEMA)


def test_the_schema_accepts_every_example_and_other_spellings():
    files = [ROOT / "config.yaml", *ROOT.glob("examples/*.yaml")]
    spelled = {"encodings": "factor", "tests": None, "mtry": [None, 2], "name": 2024}
    numbers = {"audit": {"file": "a.csv", "target": 3, "missing": -999, "ordered": {"a": [1, 2]}}}
    for config in (*map(read_yaml, files), plan_of(TINY).study.settings, spelled, numbers, {}):
        assert not list(jsonschema.Draft7Validator(SCHEMA).iter_errors(config))


@pytest.mark.parametrize(
    "config",
    [
        {"seed": 1},
        {"seeds": 0},
        {"seeds": [1, 2]},
        {"mtry": [1, 0]},
        {"mtry": []},
        {"encodings": ["dummy"]},
        {"plot": {"dots": 1}},
        {"copies": 2},
        {"design": "other"},
        {"design": "li2019", "max_levels": 4},
        {"design": "custom"},
        {"design": "custom", "variables": {"a": {"level": 3}}},
        {"audit": {"target": "y"}},
        {"audit": {"file": "a.csv", "fdr": 2}},
        {"audit": {"file": "a.csv", "tree": 50}},
        {"audit": {"file": "a.csv"}, "seeds": 2},
    ],
    ids=json.dumps,
)
def test_the_schema_refuses(config):
    assert not jsonschema.Draft7Validator(SCHEMA).is_valid(config)
